"""Tensors on a device without kernels go to the CPU and back."""

import pytest
import torch
import torch._lazy.ts_backend
from support import assert_identical, run_python
from support.calls import BY_NAME

import torch_ascend_ops as ops

pytestmark = pytest.mark.filterwarnings("ignore:.*runs on the CPU")

CALLS = BY_NAME | {"bincount": ops.bincount}  # Finding the size goes to the CPU too.


@pytest.fixture(scope="session")
def other_device():
    """The lazy device is part of every build of torch. It has no views, so no composed forms."""
    torch._lazy.ts_backend.init()
    return torch.device("lazy", 0)


def inputs(device):
    p = torch.tensor([0.1, 0.5, 0.7]).to(device).requires_grad_()
    return torch.tensor([3, 0, 3]).to(device), p


@pytest.mark.parametrize("name", CALLS)
def test_results_and_gradients_are_those_of_the_cpu(other_device, name):
    (ids, p), (cpu_ids, cpu_p) = inputs(other_device), inputs("cpu")
    result, expected = CALLS[name](ids, p), CALLS[name](cpu_ids, cpu_p)
    assert result.device == other_device
    assert_identical(result, expected)
    if expected.requires_grad:
        result.sum().backward()
        expected.sum().backward()
        assert_identical(p.grad, cpu_p.grad)


@pytest.mark.parametrize("name", CALLS)
def test_strict_mode_raises_instead(other_device, name, monkeypatch):
    monkeypatch.setenv("TORCH_ASCEND_OPS_STRICT", "1")
    with pytest.raises(RuntimeError, match=f"{name}: there is no kernel for {other_device.type}"):
        CALLS[name](*inputs(other_device))
    CALLS[name](*inputs("cpu"))


def test_a_mix_of_devices_is_refused(other_device):
    (ids, p), (_, cpu_p) = inputs(other_device), inputs("cpu")
    with pytest.raises(ValueError, match=r"tensors\[1\] is on cpu"):
        ops.add_n([p, cpu_p])
    with pytest.raises(ValueError, match="weights is on cpu"):
        ops.bincount(ids, cpu_p)
    with pytest.raises(ValueError, match="database is on cpu"):
        ops.hamming_topk(ids[:, None], ids.cpu()[:, None], 1)


def test_each_operator_warns_once_at_the_callers_line():
    program = """if True:
        import warnings, torch, torch._lazy.ts_backend, torch_ascend_ops as ops
        torch._lazy.ts_backend.init()
        ids = torch.tensor([0, 1]).to("lazy")
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for _ in range(3):
                ops.ndtri(ids), ops.bincount(ids), torch.ops.torch_ascend_ops.entr(ids)
        for warning in caught:
            print(f"{warning.filename}:{warning.lineno}", warning.message)
    """
    output = run_python("-c", program)
    for name in "ndtri", "bincount", "entr":
        assert output.count(f"<string>:8 {name}: there is no kernel for lazy tensors") == 1


@pytest.mark.parametrize(
    ("arguments", "disabled"),
    [
        (["-c", "import torch_ascend_ops"], "ndtri,nope"),
        (["-m", "torch_ascend_ops", "--selftest", "nope"], ""),
    ],
)
def test_an_unknown_kernel_is_an_error_that_lists_the_names(arguments, disabled):
    output = run_python(*arguments, succeeds=False, TORCH_ASCEND_OPS_DISABLE=disabled)
    assert "there is no operator 'nope'. The names are add_n, apply_bitmask, " in output
