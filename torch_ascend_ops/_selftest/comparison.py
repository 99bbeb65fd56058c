"""The self-test's worker: compares one operator's NPU kernel with the CPU's, for every dtype."""

import os
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection

import torch

from .checks import Check


def _compare(check: Check) -> None:
    expected = check.function(*check.inputs)
    rtol = atol = 0.0
    if expected.is_floating_point():
        info = torch.finfo(expected.dtype)
        rtol = check.ulp * info.eps
        atol = info.tiny * (1 if check.may_flush else rtol)
    actual = check.function(*(tensor.to("npu") for tensor in check.inputs)).cpu()
    if expected.is_floating_point():  # The tolerance itself would be rounded to a half type.
        actual, expected = actual.double(), expected.double()
        actual = expected.where((actual - expected).abs() <= rtol * check.floor, actual)
    torch.testing.assert_close(actual, expected, rtol=rtol, atol=atol, equal_nan=True)


def run_checks(checks: Callable[[], Iterator[Check]], parent: Connection) -> None:
    """For each, send ("start", label), then ("ok", "") or ("failed", why). Last, ("end", "")."""
    os.environ["TORCH_ASCEND_OPS_STRICT"] = "1"  # A call that went to the CPU would prove nothing.
    torch.manual_seed(0)
    for check in checks():
        parent.send(("start", check.label))
        try:
            _compare(check)
        except Exception as error:
            parent.send(("failed", str(error)))
            if not isinstance(error, AssertionError):
                break  # After a failed launch, every call fails.
        else:
            parent.send(("ok", ""))
    parent.send(("end", ""))
