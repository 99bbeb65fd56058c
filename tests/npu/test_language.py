"""Every kernel keeps to the constructs that bisheng is known to accept."""

import re
import shutil
from collections import Counter, defaultdict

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


def test_no_kernel_breaks_a_rule(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    plan = Plan(tmp_path)
    sources = aclnn_library.add_sources(plan)
    plan.run()
    assert sources.keys() == set(build.kernels)

    # Sources that start with the same header consist mostly of it, so they are checked as one unit.
    families = defaultdict(list)
    for source in (ROOT / source for source in sources.values()):
        families[re.search("#include .*", source.read_text())[0]].append(source)
    unit = tmp_path / "unit.cpp"
    for family in families.values():
        unit.write_text("".join(f'#include "{source}"\n' for source in family))
        assert rules.violations_in_source(unit) == {}
        functions = rules.device_functions(unit)
        sections = Counter(section for section, _ in functions.values())
        assert sections["kernel"] >= len(family)
        assert sections["simd"] + sections["simt"] >= len(family)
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
