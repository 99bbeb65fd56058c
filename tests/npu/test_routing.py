"""Where a call on NPU tensors runs, for each chip and build. Each case needs a new process."""

import os
import sys
from pathlib import Path

import pytest
import torch
from support import ROOT, run, run_python
from support.calls import BY_NAME

import torch_ascend_ops as ops
from torch_ascend_ops._selftest.special import SPECIAL

pytestmark = pytest.mark.sim

COMPOSED = [name for name in BY_NAME if name not in SPECIAL]

# Prints what ran each operator, and checks results and gradients against the CPU.
PROGRAM = """if True:
    import warnings, ascend_sim, torch, torch_ascend_ops as ops
    from support.calls import BY_NAME
    torch.npu.set_compile_mode(jit_compile=False)  # The Ascend310P's default is not simulated.
    def run(call, device, dtype):
        p = torch.tensor([0.125, 0.5, 0.75], dtype=dtype, device=device, requires_grad=True)
        result = call(torch.tensor([3, 0, 3], device=device), p)
        assert result.device == p.device
        if result.requires_grad:
            result.backward(torch.ones(result.shape, dtype=dtype).to(device))
        return result, p.grad
    for dtype in torch.float32, torch.float64:
        for name, call in BY_NAME.items():
            bound = {"rtol": 1e-3, "atol": 0} if "gammainc" in name else {}  # Of its gradient.
            before = ascend_sim.counters()
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                for _ in range(2):
                    actual, expected = run(call, "npu", dtype), run(call, "cpu", dtype)
                    torch.testing.assert_close(actual, expected, check_device=False, **bound)
            after = ascend_sim.counters()
            assert after["live_descriptors"] == 0
            ran = [key for key in ("launches", "stock_add_n") if after[key] != before[key]]
            said = [w.message for w in caught if str(w.message).startswith(name + ":")]
            print(f"{name} {dtype}: {ran}, {len(said)} warnings", *said)
"""


def route(*launcher, **environment):
    return run_python(*launcher, "-c", PROGRAM, cwd=ROOT / "tests", **environment)


def falls_back(name, dtype, reason):
    return f"{name} torch.{dtype}: [], 1 warnings {name}: {reason}"


def assert_no_kernel(output, names, reason):
    for name in names:
        composed = f"{name} torch.float32: [], 0 warnings"
        assert (composed if name in COMPOSED else falls_back(name, "float32", reason)) in output


def test_an_ascend950_runs_our_kernels_for_the_listed_dtypes():
    output = route()
    for name in BY_NAME:
        assert f"{name} torch.float32: ['launches'], 0 warnings" in output
    for name in "ndtri", "ndtri_exp", "add_n", "bincount":
        assert falls_back(name, "float64", "there is no NPU kernel for float64") in output


@pytest.mark.parametrize(
    "soc", ["Ascend910B1", pytest.param("Ascend910_9391", marks=pytest.mark.slow), "Ascend310P3"]
)
def test_other_chips_use_composed_forms_the_stock_add_n_or_the_cpu(soc):
    output = route(ROOT / "tests/sim/run.py", "--soc", soc, "--", sys.executable)
    has_add_n = soc != "Ascend310P3"
    assert ("add_n torch.float32: ['stock_add_n'], 0 warnings" in output) == has_add_n
    others = [name for name in BY_NAME if name != "add_n" or not has_add_n]
    assert_no_kernel(output, others, f"the NPU kernel needs an Ascend950, but this is {soc}")
    for name in "add_n", "bincount", "apply_bitmask":
        assert falls_back(name, "float64", "there is no NPU kernel for float64") in output


@pytest.mark.parametrize("has_custom_package", [False, True])
def test_the_stock_add_n_is_found_in_the_order_of_torch_npu(tmp_path, has_custom_package):
    """A custom package comes before libopapi_math.so, and that before libopapi.so, which works."""

    def plant_failing(library, status):
        library.parent.mkdir(parents=True, exist_ok=True)
        source = library.with_suffix(".c")
        phases = "aclnnAddNGetWorkspaceSize", "aclnnAddN"
        source.write_text("".join(f"int {name}() {{ return {status}; }}" for name in phases))
        run("gcc", "-shared", "-fPIC", source, "-o", library)

    toolkit, custom = tmp_path / "toolkit", tmp_path / "custom"
    plant_failing(toolkit / "lib64/libopapi_math.so", 1)
    if has_custom_package:
        plant_failing(custom / "op_api/lib/libcust_opapi.so", 2)
    for folder in Path(os.environ["ASCEND_HOME_PATH"]).iterdir():
        if folder.name != "lib64":
            (toolkit / folder.name).symlink_to(folder)
    output = run_python(
        *("-c", "import torch, torch_ascend_ops as ops; ops.add_n([torch.ones(2).npu()] * 2)"),
        succeeds=False,
        ASCEND_SIM_CHIP="Ascend910B1 2201 48 196352",
        ASCEND_HOME_PATH=str(toolkit),
        ASCEND_CUSTOM_OPP_PATH=str(custom),
        LD_LIBRARY_PATH=f"{toolkit / 'lib64'}:{os.environ['LD_LIBRARY_PATH']}",
    )
    assert (
        f"aclnnAddNGetWorkspaceSize failed with status {2 if has_custom_package else 1}" in output
    )


def test_a_chip_that_sorts_in_float16_searches_on_the_cpu():
    program = """if True:
        import torch, torch_ascend_ops as ops
        codes = torch.tensor([[1], [7]]).npu()
        print(ops.hamming_topk(codes, codes, 2)[0].tolist())
    """
    output = run_python("-c", program, ASCEND_SIM_CHIP="Ascend910ProA 1001 32 262144")
    assert "hamming_topk: the Ascend910ProA sorts in float16, so this runs on the CPU" in output
    assert "[[0, 2], [0, 2]]" in output


def test_the_architecture_decides_and_not_the_name():
    # torch_npu 2.13 does not start on the Ascend350, so this borrows a name that it knows.
    output = route(ASCEND_SIM_CHIP="Ascend910B1 3510 8 253952")
    for name in BY_NAME:
        assert f"{name} torch.float32: ['launches'], 0 warnings" in output


def test_a_build_without_the_npu_module_uses_composed_forms_or_the_cpu():
    assert_no_kernel(route(ASCEND_SIM_NPU_MODULE=""), BY_NAME, "this build has no NPU module")


def test_the_cause_is_kept_when_the_npu_module_does_not_load(tmp_path):
    (module,) = (name for name in sys.modules if name.startswith("torch_ascend_ops._npu_"))
    (tmp_path / f"{module.partition('.')[2]}.so").touch()
    output = route(ASCEND_SIM_NPU_MODULE=str(tmp_path))
    assert falls_back("ndtri", "float32", "the NPU module does not load (ImportError:") in output


@pytest.mark.parametrize(
    ("autoload", "imports"),
    [
        ("1", "torch_ascend_ops"),
        pytest.param("0", "torch_ascend_ops, torch_npu", marks=pytest.mark.slow),
        ("0", "torch_npu"),
    ],
)
def test_importing_initialises_no_device(autoload, imports):
    program = f"""if True:
        import {imports}, torch_ascend_ops as ops, torch, ascend_sim
        ops.ndtri(torch.rand(3))
        assert ops.accelerate_torch()
        assert not ascend_sim.any_device_initialised()
        print(ops.ndtri(torch.tensor([0.5], device="npu")).tolist())
        assert ascend_sim.any_device_initialised()
    """
    environment = {"TORCH_DEVICE_BACKEND_AUTOLOAD": autoload, "TORCH_ASCEND_OPS_STRICT": "1"}
    assert "[0.0]" in run_python("-c", program, **environment)


def test_disabled_kernels_are_not_used_and_the_others_are():
    output = route(TORCH_ASCEND_OPS_DISABLE="hamming_topk, ndtri,bincount")
    disabled = {"hamming_topk", "ndtri", "bincount"}
    assert_no_kernel(output, disabled, "TORCH_ASCEND_OPS_DISABLE turns its NPU kernel off")
    for name in BY_NAME.keys() - disabled:
        assert f"{name} torch.float32: ['launches'], 0 warnings" in output


@pytest.mark.parametrize(
    ("disabled", "served"),
    [("gammaln,sample_gamma", "[False, True, False, True]"), ("all", str([False] * 4))],
)
def test_accelerate_torch_skips_disabled_kernels(disabled, served):
    program = """if True:
        import ascend_sim, torch, torch_ascend_ops as ops
        names = ops.accelerate_torch()
        assert "lgamma" not in names and "_standard_gamma_grad" not in names
        def launches(op):
            before = ascend_sim.counters()["launches"]
            assert op(torch.ones(3).npu()).cpu().isfinite().all()
            return ascend_sim.counters()["launches"] > before
        print([*map(launches, [torch.lgamma, torch.digamma, torch._standard_gamma, torch.poisson])])
    """
    environment = {"TORCH_ASCEND_OPS_DISABLE": disabled, "TORCH_ASCEND_OPS_STRICT": "1"}
    output = run_python("-c", program, **environment)
    assert served in output
    assert ("served, because its kernels are disabled" in output) == (disabled == "all")


def test_the_switch_of_torch_npu_forbids_the_cpu_too(monkeypatch):
    monkeypatch.setenv("TORCH_NPU_FALLBACK_CPU_DISABLE", "1")
    with pytest.raises(RuntimeError, match=r"ndtri: .*TORCH_NPU_FALLBACK_CPU_DISABLE=1 forbids"):
        ops.ndtri(torch.rand(3, dtype=torch.float64).npu())
    assert ops.add_n([torch.ones(1, dtype=torch.int8).npu()] * 2).item() == 2


def test_the_report_and_the_selftest_on_another_chip():
    launcher = [ROOT / "tests/sim/run.py", "--soc", "Ascend910B1", "--", sys.executable]
    output = run_python(*launcher, "-m", "torch_ascend_ops", "--selftest", "unpack_bits", "ndtri")
    assert f"by composed form: {', '.join(sorted(COMPOSED))}" in " ".join(output.split())
    assert "by CPU:           betainc, betaincc," in output
    assert "by our kernel" not in output
    assert "skip   ndtri: the NPU kernel needs an Ascend950" in output
    assert "Operators: 1 passed, 0 failed, 1 not run" in output
