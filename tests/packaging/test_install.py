"""Installing the package in each way, and what a binary for the wrong torch says."""

import os
import sysconfig
import tarfile
import venv
from pathlib import Path

import pytest
import torch
from support import copy_of_source, run, run_python

from torch_ascend_ops._loader import extension

CHECK = """if True:
    import pathlib, torch, torch_ascend_ops as ops
    assert ops.population_count(torch.tensor([7])).item() == 3
    assert pathlib.Path(ops.__file__).with_name("py.typed").exists()
    print(ops.__file__, torch.__file__)
"""


@pytest.fixture
def source(tmp_path):
    return copy_of_source(tmp_path)


def site_packages(python):
    return Path(sysconfig.get_path("purelib", "venv", {"base": python.parent.parent}))


@pytest.fixture
def python(tmp_path, monkeypatch):
    """A new environment that sees the installed torch, but not this checkout."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create(tmp_path / "venv", with_pip=True)
    python = tmp_path / "venv/bin/python"
    (site_packages(python) / "torch.pth").write_text(str(Path(torch.__file__).parent.parent))
    return python


def from_sdist(source, python):
    run_python("-m", "build", "--sdist", "--no-isolation", source)
    return [*source.glob("dist/*.tar.gz")]


def from_wheel(source, python):
    run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", source / "dist", source)
    return [*source.glob("dist/*.whl")]


def from_git(source, python):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in ["init"], ["add", "."], [*identity, "commit", "-m", "Snapshot"]:
        run("git", *command, cwd=source)
    return [f"git+{source.as_uri()}"]


def from_folder(source, python):
    return [source]


def editable(source, python):
    return ["--editable", source]


def without_isolation(source, python):
    run(python, "-m", "pip", "install", "setuptools>=77")
    return ["--no-build-isolation", source]


def test_the_sdist_holds_all_that_is_needed_to_build_and_test(source):
    tops = ["csrc", "tests", "tools", "torch_ascend_ops"]
    needed = {
        p.relative_to(source) for top in tops for p in (source / top).rglob("*") if p.is_file()
    }
    with tarfile.open(*from_sdist(source, None)) as archive:
        assert needed <= {Path(*Path(name).parts[1:]) for name in archive.getnames()}


@pytest.mark.slow
@pytest.mark.parametrize(
    "route", [from_sdist, from_folder, from_git, from_wheel, editable, without_isolation]
)
def test_installs_for_the_torch_that_is_there(route, source, python, tmp_path):
    run(python, "-m", "pip", "install", "--no-cache-dir", *route(source, python))
    package, used_torch = run(python, "-c", CHECK, cwd=tmp_path).split()[-2:]
    assert Path(package).is_relative_to(source if route is editable else site_packages(python))
    assert used_torch == torch.__file__
    assert "instruction set" in run(python, "-m", "torch_ascend_ops", cwd=tmp_path)


@pytest.fixture
def simulated_path():
    """Ask for it before `python`, which clears it."""
    return os.environ["PYTHONPATH"]


def add_torch_npu(python):
    (site_packages(python) / "npu.pth").write_text(str(Path(torch.npu.__file__).parents[2]))


@pytest.mark.sim
@pytest.mark.slow
def test_an_install_beside_cann_holds_the_npu_module(simulated_path, source, python, tmp_path):
    add_torch_npu(python)
    run(python, "-m", "pip", "install", "--no-cache-dir", *from_sdist(source, python))
    headers = site_packages(python) / "torch_ascend_ops/include/torch_ascend_ops"
    assert (headers / "special/aclnn.h").exists()
    # With its own module, and with the one that the simulator builds.
    for module in "", os.environ["ASCEND_SIM_NPU_MODULE"]:
        environment = {"PYTHONPATH": simulated_path, "ASCEND_SIM_NPU_MODULE": module}
        output = run(python, "-m", "torch_ascend_ops", "--selftest", cwd=tmp_path, **environment)
        assert " passed, 0 failed" in output


@pytest.mark.sim
@pytest.mark.slow
def test_pip_installs_without_a_kernel_that_fails(simulated_path, source, python, tmp_path):
    add_torch_npu(python)
    (source / "csrc/ops/add_n/ascend/kernel.h").write_text("#error planted")
    run(python, "-m", "pip", "install", "--no-cache-dir", *from_git(source, python))
    environment = {"PYTHONPATH": simulated_path, "ASCEND_SIM_NPU_MODULE": ""}
    selftest = ["-m", "torch_ascend_ops", "--selftest", "add_n", "ndtri"]
    output = run(python, *selftest, cwd=tmp_path, **environment)
    log = site_packages(python) / "torch_ascend_ops/build_logs/add_n.log"
    assert f"failed to build:  add_n (see {log.parent}/<name>.log)" in output
    assert "by composed form: add_n\n" in output
    assert "2 passed, 0 failed, 0 not run" in output
    assert "planted" in log.read_text()
    assert run("git", "rev-parse", "--short", "HEAD", cwd=source).strip() in output


def test_an_unsupported_torch_is_refused_and_not_replaced(source, python):
    stand_in = site_packages(python) / "torch"
    stand_in.mkdir()
    (stand_in / "__init__.py").write_text("__version__ = '2.9.1'")
    output = run(python, "-m", "pip", "install", source, succeeds=False)
    assert "needs torch>=2.10,<2.17, but 2.9.1 is installed" in output


@pytest.mark.parametrize(
    ("binary", "problem"),
    [
        ("_C_torch2_9.so", "it was built for torch 2.9"),
        (Path(extension.__file__).name, "its compiled module does not load"),
    ],
)
def test_a_binary_that_does_not_fit_gives_one_clear_error(source, binary, problem):
    # Renamed, or an editable install would supply its own binary.
    ((source / "torch_ascend_ops").rename(source / "renamed") / binary).touch()
    output = run_python("-c", "import renamed", cwd=source, succeeds=False)
    assert output.count("Traceback") == 1
    assert f"ImportError: torch_ascend_ops cannot run with torch {torch.__version__}" in output
    assert problem in output
    assert "pip install --force-reinstall" in output


def test_an_import_from_the_source_folder_advises_another_folder(source):
    (source / "torch_ascend_ops").rename(source / "renamed")
    output = run_python("-c", "import renamed", cwd=source, succeeds=False)
    assert output.count("Traceback") == 1
    assert "start Python in another folder" in output
    assert "reinstall" not in output
