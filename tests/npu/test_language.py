"""Every kernel keeps to the constructs that bisheng is known to accept."""

import re
import shutil
from collections import defaultdict

import aclnn_library
import pytest
from language import rules
from ninja_plan import Plan
from support import ROOT

from torch_ascend_ops._loader import build

pytestmark = pytest.mark.sim


@pytest.fixture(scope="module", autouse=True)
def _needs_clang(request):
    if not (shutil.which(rules.COMPILER) and shutil.which(rules.QUERY)):
        give_up = pytest.fail if request.config.getoption("--require-npu") else pytest.skip
        give_up("needs Debian's clang-15 and clang-tools-15")


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        plan = Plan(tmp_path_factory.mktemp("generated"))
        found = aclnn_library.add_sources(plan)
        plan.run()
    return {name: ROOT / source for name, source in found.items()}


@pytest.mark.parametrize("kernel", build.kernels)
def test_a_kernel_breaks_no_rule(kernel, sources):
    assert rules.violations_in_source(sources[kernel]) == {}
    functions = rules.device_functions(sources[kernel])
    sections = {section for section, _ in functions.values()}
    assert "kernel" in sections
    assert sections & {"simd", "simt"}
    assert rules.violations_in_code(functions) == {}


def test_each_rule_finds_its_planted_violations_and_no_others():
    source = rules.HERE / "violations.cpp"
    lines = source.read_text().splitlines()
    places, names = defaultdict(set), defaultdict(set)
    for number, line in enumerate(lines, 1):
        rule = line.strip().removeprefix("// ")
        if rule in rules.SOURCE_RULES:
            places[rule].add(f"{source}:{number + 1}")
        elif rule in rules.CODE_RULES:
            names[rule].add(re.search(r"(\w+)\(", lines[number])[1])
    assert places.keys() == rules.SOURCE_RULES.keys()
    assert names.keys() == rules.CODE_RULES.keys()

    assert rules.violations_in_source(source) == places
    found = rules.violations_in_code(rules.device_functions(source))
    unmangled = {
        rule: {re.sub(r"_Z\d+([a-z_]+?)(?:[PI].*|[ft])$", r"\1", symbol) for symbol in symbols}
        for rule, symbols in found.items()
    }
    assert unmangled == names
