"""Time token_logprobs beside eager torch and Inductor, and measure the peak memory of each.

Prints Markdown tables. It needs Linux, and an idle machine.
"""

import argparse
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from pages import publish, table
from timing import microseconds
from torch import Tensor

import torch_ascend_ops as ops

VOCABULARY = 151_936
# The shape of the logits. Of three dimensions, the last position is cut off.
SHAPES = {
    "256 x 151,936": (256, VOCABULARY),
    "1 x 151,936": (1, VOCABULARY),
    "4,096 x 1,000": (4096, 1000),
    "131,072 x 8": (2**17, 8),
    "`[:, :-1]` of 4 x 33 x 151,936": (4, 33, VOCABULARY),
}

Function = Callable[[Tensor, Tensor], Any]


def stock(logits: Tensor, ids: Tensor) -> tuple[Tensor, Tensor]:
    log_p = logits.float().log_softmax(-1)
    return log_p.gather(-1, ids[..., None])[..., 0], -(log_p.exp() * log_p).sum(-1)


def make_inputs(shape: tuple[int, ...], dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    logits = torch.empty(shape, dtype=dtype).normal_(0, 3)
    logits = logits[:, :-1] if logits.ndim == 3 else logits
    return logits, torch.randint(shape[-1], logits.shape[:-1])


def with_gradient(function: Function, logits: Tensor, ids: Tensor) -> tuple[Tensor, ...]:
    leaf = logits.detach().requires_grad_()
    results = function(leaf, ids)
    return torch.autograd.grad(results, leaf, [torch.ones_like(x) for x in results])


def make_calls(inputs: tuple[Tensor, Tensor], backward: bool) -> dict[str, Callable[[], Any]]:
    torch.compiler.reset()
    functions: dict[str, Function] = {
        "Ours": ops.token_logprobs,
        "torch": stock,
        "Inductor": torch.compile(stock, fullgraph=True),
    }
    return {
        name: partial(with_gradient, function, *inputs) if backward else partial(function, *inputs)
        for name, function in functions.items()
    }


def speed_cells(inputs: tuple[Tensor, Tensor], backward: bool) -> list[str]:
    calls = make_calls(inputs, backward)
    for call in calls.values():
        torch.testing.assert_close(tuple(calls["Ours"]()), call(), rtol=0.02, atol=1e-3)
    ours, *theirs = microseconds(calls).values()
    return [f"{ours / 1e3:,.2f}", f"{min(theirs) / 1e3:,.2f}", f"{min(theirs) / ours:.1f}x"]


def peak_megabytes(call: Callable[[], Any]) -> float:
    """Beyond what the process held before, so the results count and the inputs do not."""

    def peak() -> float:
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6

    call()  # It compiles, and starts the threads.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = peak()
    call()
    return peak() - before


def memory_row(rows: int, backward: bool) -> list[str]:
    inputs = make_inputs((rows, VOCABULARY), torch.bfloat16)
    peaks = [peak_megabytes(call) for call in make_calls(inputs, backward).values()]
    label = f"{rows:,} rows, {'forward and backward' if backward else 'forward'}"
    return [label, *(f"{x:,.0f}" for x in (inputs[0].nbytes / 1e6, *peaks))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--only", default="", help='the cases that match this pattern, or "memory"')
    mode.add_argument("--publish", action="store_true", help="rewrite the tables in the docs")
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    torch.manual_seed(0)

    speeds = []
    for label, shape in SHAPES.items():
        for dtype in "bfloat16", "float32":
            if re.search(args.only, name := f"{label}, {dtype}"):
                inputs = make_inputs(shape, getattr(torch, dtype))
                speeds.append([name, *speed_cells(inputs, False), *speed_cells(inputs, True)])
    columns = ["Theirs", "Speed-up"]
    text = table(["Logits", "Forward (ms)", *columns, "With backward (ms)", *columns], speeds)
    if re.search(args.only, "memory"):
        peaks = [memory_row(rows, backward) for rows in (256, 2560) for backward in (False, True)]
        text += "\n" + table(["Peak MB, bfloat16", "Logits", "Ours", "torch", "Inductor"], peaks)
    print(text)
    if args.publish:
        publish("logprobs", text)


if __name__ == "__main__":
    main()
