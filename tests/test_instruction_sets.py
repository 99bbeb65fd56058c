import platform
import re

import pytest
import torch
from support import ROOT, run, run_python

from torch_ascend_ops._loader import extension

if platform.machine() != "x86_64":
    pytest.skip("only x86-64 has more than one instruction set", allow_module_level=True)


# Our name for each of torch's, from the narrowest to the one that the other tests run on.
NAMES = {"DEFAULT": "portable", "AVX2": "avx2", "AVX512": "avx512"}
CHOSEN = torch.backends.cpu.get_cpu_capability()
NAMED = ["add_n", "bincount", "ndtri", "population_count", "every_operator"]
NARROWER = list(NAMES)[: list(NAMES).index(CHOSEN)]


def test_the_choice_follows_torch():
    assert extension.instruction_set() == NAMES[CHOSEN]
    for capability in NARROWER:
        report = run_python("-m", "torch_ascend_ops", ATEN_CPU_CAPABILITY=capability.lower())
        assert re.search(f"instruction set: +{NAMES[capability]}\n", report)


@pytest.mark.parametrize("speed", ["not slow", pytest.param("slow", marks=pytest.mark.slow)])
@pytest.mark.parametrize("capability", NARROWER)
def test_the_narrower_kernels_pass_the_operator_tests(capability, speed):
    files = [ROOT / f"tests/test_{name}.py" for name in NAMED]
    selection = ["-m", f"{speed} and not npu", "-k", "not opcheck"]
    output = run_python(
        "-m", "pytest", "-qs", *selection, *files, ATEN_CPU_CAPABILITY=capability.lower()
    )
    print(f"\nWith the {NAMES[capability]} kernels:", *re.findall(".* ulp", output), sep="\n")


def test_avx_instructions_stay_in_their_namespaces():
    """An inline function that is shared with a narrower object would crash older processors."""
    listing = run("objdump", "-d", "--no-show-raw-insn", extension.__file__)
    functions = re.findall(r"^\w+ <(.+)>:\n((?:.+\n)+)", listing, re.MULTILINE)
    for registers, namespaces in ("[xy]mm", "4AVX2|6AVX512"), ("zmm", "6AVX512"):
        users = [name for name, body in functions if re.search(rf":\tv\w+ .*%{registers}", body)]
        assert users
        assert [name for name in users if not re.search(namespaces, name)] == []
