"""The options and the plot that the training scripts share."""

import argparse
from collections.abc import Sequence

import torch

import torch_ascend_ops  # noqa: F401  It imports torch_npu if there are NPU kernels.


def default_device() -> str:
    return "npu" if hasattr(torch, "npu") and torch.npu.is_available() else "cpu"


def make_parser(description: str | None, steps: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--device", type=torch.device, default=default_device())
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--plot", metavar="FILE", help="save a plot, such as plot.png")
    return parser


def save_plot(path: str, label: str, curves: dict[str, Sequence[float]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    for name, values in curves.items():
        axes.plot(values, label=name)
    axes.set(xlabel="step", ylabel=label)
    axes.legend()
    figure.savefig(path)
