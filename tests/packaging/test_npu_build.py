"""How `pip install .` decides on the NPU module, with the simulator standing in for CANN."""

import os
import runpy
import shutil
import sys

import aclnn_library
import pytest
import setuptools
from ninja_plan import Plan
from support import ROOT, copy_of_source

pytestmark = pytest.mark.sim


@pytest.fixture
def source(tmp_path):
    return copy_of_source(tmp_path)


@pytest.fixture
def set_up(monkeypatch, capsys):
    """Runs setup.py with these variables, and returns what it prints and would build."""

    def run(**environment):
        monkeypatch.setattr(
            setuptools,
            "setup",
            lambda cmdclass, **_: print(cmdclass["build_ext"].__name__),
        )
        monkeypatch.setattr(os, "environ", os.environ | environment)
        monkeypatch.setattr(sys, "path", sys.path.copy())
        monkeypatch.chdir(ROOT)
        runpy.run_path("setup.py")
        return "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("environment", "reason"),
    [
        ({"TORCH_ASCEND_OPS_BUILD_NPU": "0"}, "TORCH_ASCEND_OPS_BUILD_NPU is 0"),
        ({"ASCEND_HOME_PATH": ""}, "these are missing: a CANN toolkit"),
    ],
)
def test_a_build_for_the_cpu_alone_says_why(set_up, environment, reason):
    output = set_up(**environment)
    assert f"Building for the CPU alone, because {reason}" in output
    assert "BuildWithNpu" not in output


@pytest.mark.parametrize(
    ("version", "message"),
    [
        ("9.0.1", "missing: CANN 9.1 or later ({} has CANN 9.0.1)"),
        ("8.3.RC1", "missing: CANN 9.1 or later ({} has CANN 8.3.RC1)"),
        (None, "missing: CANN 9.1 or later ({} has no version in share/info/runtime/version.info)"),
        ("9.1.0-beta.1", "NPU module with CANN 9.1.0-beta.1 in {}"),
        ("10.0.0", "NPU module with CANN 10.0.0 in {}"),
    ],
)
def test_the_build_says_which_cann_it_found(set_up, tmp_path, version, message):
    if version:
        (tmp_path / "share/info/runtime").mkdir(parents=True)
        (tmp_path / "share/info/runtime/version.info").write_text(f"Version={version}\n")
    output = set_up(ASCEND_HOME_PATH=str(tmp_path))
    assert message.format(tmp_path) in output
    assert ("BuildWithNpu" in output) == ("missing" not in message)


def test_bisheng_is_called_as_in_the_vendors_examples_and_only_for_what_changed(source, tmp_path):
    """The stand-in compiler logs its arguments, and runs only the preprocessor, for the depfile."""
    log, stand_in = tmp_path / "log", tmp_path / "bisheng"
    stand_in.write_text(f"""#!/bin/sh
        echo "$@" >> {log}
        case "$1" in -shared) ;; *) exec {shutil.which("bisheng")} -E "$@" ;; esac
    """)
    stand_in.chmod(0o755)

    def build(edited, old="", new=""):
        (source / edited).write_text((source / edited).read_text().replace(old, new))
        log.write_text("")
        plan = Plan(source / "build")
        library = aclnn_library.Library(plan)
        plan.run()
        assert library.link(source)[0]
        *compiles, link = (line.split() for line in log.read_text().splitlines())
        assert {"-shared", "-fPIC", "--npu-arch=dav-3510"} <= set(link)
        return {os.path.basename(command[-3]): command for command in compiles}

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(source)
        patch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
        compiles = build("setup.py")
        assert not build("csrc/ops/add_n/cpu/kernel.h")
        assert list(build("csrc/ops/add_n/ascend/kernel.h")) == ["aclnn_add_n.cpp"]
        rebuilt = build("csrc/special/math/entr.h", "(-1 - logarithm", "(-2 - logarithm")
        assert "aclnn_entr.cpp" in rebuilt
        assert "aclnn_ndtri.cpp" not in rebuilt
    for file, command in compiles.items():
        assert ("asc" in command) == ("--npu-arch=dav-3510" in command) == (file != "aclnn.cpp")
    assert {"asc" in command for command in compiles.values()} == {False, True}


@pytest.mark.parametrize(
    ("choice", "message"), [("1", "these are missing: a CANN toolkit"), ("yes", "must be 0, 1")]
)
def test_a_demand_that_cannot_be_met_is_an_error(set_up, choice, message):
    with pytest.raises(SystemExit, match=message):
        set_up(TORCH_ASCEND_OPS_BUILD_NPU=choice, ASCEND_HOME_PATH="")
