"""Time the CPU kernels beside other libraries. Writes a Markdown table and a plot.

Run it on an idle machine: one busy core can skew the results tenfold.
"""

import argparse
import re
from importlib.metadata import version
from pathlib import Path

import bit_cases
import cases
import libraries
import numpy as np
import torch
from limit import plain_pass
from matplotlib.figure import Figure
from timing import microseconds

from torch_ascend_ops._loader import extension

Times = dict[str, float]


def measure(name: str, case: cases.Case) -> Times:
    calls = {"Ours": libraries.bind("Ours", case.ours, case.inputs)}
    result = calls["Ours"]()
    ours = libraries.as_float64(result)
    for library, function in case.peers.items():
        calls[library] = libraries.bind(library, function, case.inputs)
        theirs = libraries.as_float64(calls[library]())
        tolerance = case.tolerance
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance, err_msg=f"{name}: {library}")
    if case.has_limit:
        calls["Limit"] = case.limit or plain_pass(case.inputs, result)
    return microseconds(calls)


def speed_up(times: Times) -> float:
    return min(t for name, t in times.items() if name not in ("Ours", "Limit")) / times["Ours"]


def table(results: dict[str, Times]) -> str:
    columns = list(dict.fromkeys(name for times in results.values() for name in times))
    columns.sort(key=lambda name: name == "Limit")
    rows = [["Case", *columns, "Speed-up"], ["---"] + ["---:"] * (len(columns) + 1)]
    for name, times in results.items():
        cells = (f"{times[c]:,.{int(times[c] < 100)}f}" if c in times else "" for c in columns)
        rows.append([name, *cells, f"{speed_up(times):.2f}x"])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def plot(results: dict[str, Times], path: Path) -> None:
    figure = Figure(figsize=(8, 1 + 0.25 * len(results)), layout="constrained")
    axes = figure.subplots()
    gains = np.array([speed_up(times) for times in results.values()])
    bars = axes.barh(list(results), gains - 1, left=1, color=np.where(gains < 1, "C3", "C0"))
    axes.bar_label(bars, [f" {gain:.1f}x " for gain in gains])
    axes.set(xscale="log", xlabel="fastest peer's time over ours", ylim=(len(gains), -1))
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--only", default="", help="run the cases that match this pattern")
    parser.add_argument("--output", type=Path, default="build/bench", help="a folder")
    args = parser.parse_args()
    libraries.set_threads(args.threads)
    torch.manual_seed(0)

    names = ["torch", "numpy", "scipy", "jax", "tensorflow-cpu", "faiss-cpu", "xgrammar"]
    report = ", ".join(f"{name} {version(name)}" for name in names)
    report += f"; {extension.instruction_set()}, {args.threads} threads; microseconds\n"
    everything: dict[str, Times] = {}
    bits = bit_cases.binary_codes, bit_cases.filters, bit_cases.token_masks
    special = cases.special_functions, cases.several_arguments
    for suite in cases.headline, *special, *bits, cases.corners:
        results = {}
        for name, make in suite():
            if re.search(args.only, name):
                results[name] = measure(name, make())
                print(f"{name}: {speed_up(results[name]):.2f}x", flush=True)
        report += f"\n{table(results)}" if results else ""
        everything |= results
    args.output.mkdir(parents=True, exist_ok=True)
    (args.output / "cpu.md").write_text(report)
    plot(everything, args.output / "cpu.png")
    print(f"\n{report}\nThe table and a plot are in {args.output}")


if __name__ == "__main__":
    main()
