import platform
import re

import pytest
import torch
from support import ROOT, run, run_python

from torch_ascend_ops._loader import extension

if platform.machine() != "x86_64":
    pytest.skip("only x86-64 has more than one instruction set", allow_module_level=True)


def test_the_choice_follows_torch():
    wide = torch.backends.cpu.get_cpu_capability() != "DEFAULT"
    assert extension.instruction_set() == ("avx2" if wide else "portable")
    report = run_python("-m", "torch_ascend_ops", ATEN_CPU_CAPABILITY="default")
    assert re.search("instruction set: +portable\n", report)


@pytest.mark.parametrize("speed", ["not slow", pytest.param("slow", marks=pytest.mark.slow)])
def test_the_portable_kernels_pass_the_operator_tests(speed):
    selection = [
        "-m",
        f"operator and {speed} and not npu",
        "-k",
        "not scratch_memory",
        ROOT / "tests",
    ]
    output = run_python("-m", "pytest", "-qs", *selection, ATEN_CPU_CAPABILITY="default")
    print("\nWith the portable kernels:", *re.findall(".* ulp", output), sep="\n")


def test_avx_instructions_stay_in_their_namespace():
    """An inline function that is shared with a portable object would crash older processors."""
    listing = run("objdump", "-d", "--no-show-raw-insn", extension.__file__)
    functions = re.findall(r"^\w+ <(.+)>:\n((?:.+\n)+)", listing, re.MULTILINE)
    users = [name for name, body in functions if re.search(r":\tv\w+ .*%[xy]mm", body)]
    assert users
    assert [name for name in users if "4AVX2" not in name] == []
