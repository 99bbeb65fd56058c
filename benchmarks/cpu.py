"""Time the CPU kernels beside other libraries. Writes Markdown tables, in microseconds, and a plot.

Run it on an idle machine: one busy core can skew the results tenfold.
"""

import argparse
import platform
import re
from importlib.metadata import version
from pathlib import Path

import bit_cases
import cases
import libraries
import numpy as np
import torch
from matplotlib.figure import Figure
from pages import publish, table
from timing import microseconds

from torch_ascend_ops._loader import extension
from torch_ascend_ops._selftest.special import SPECIAL

Times = dict[str, float]

IN_README = [
    *(f"{name} float32" for name in ("ndtri", "gammaln", "gammainc", "betainc")),
    "population_count int16",
    "add_n 8 x 2^18 bfloat16",
    "add_n 8 x 2^22 float32",
    "bincount 256 bins",
    "hamming_topk 256 x 100,000, 1,024 bits, k = 10",
    "apply_bitmask float32 in place, 50% allowed",
]
# Beside the special functions, which have a table of their own.
IN_DOCS = {
    *IN_README[4:],
    *("ndtri bfloat16", "ndtri 2^3", "ndtri backward", "add_n 2 x 2^20", "add_n 1,000 x 2^12"),
    *("bincount 65,536 bins", "bincount 256 bins, float32 weights", "bincount 2^20 bins"),
    *("bincount 256 bins, no size", "bincount 2^17 rows of 8, 8 bins"),
    *(
        f"bincount {gates} bins, int64 ids"
        for gates in ("30,000 x 2 gates, 8", "8,192 x 6 gates, 160")
    ),
    "log_ndtr float32, N(0, 3)",
    *("pack_bits 4,096 x 1,024", "pack_bits float32 4,096 x 1,024", "unpack_bits 4,096 x 1,024"),
    *("hamming_distance 256 x 4,096, 256 bits", "hamming_topk 1 x 500,000, 256 bits, k = 10"),
    "hamming_topk 16 x 1,000,000, 64 bits, 10% kept",
    *("apply_bitmask float32", "apply_bitmask float32 in place, 99% allowed"),
}


def measure(name: str, case: cases.Case) -> Times:
    calls = {"Ours": libraries.bind("Ours", case.ours, case.inputs)}
    ours = libraries.as_float64(calls["Ours"]())
    for library, function in case.peers.items():
        calls[library] = libraries.bind(library, function, case.inputs)
        theirs = libraries.as_float64(calls[library]())
        tolerance = case.tolerance
        np.testing.assert_allclose(ours, theirs, tolerance, tolerance, err_msg=f"{name}: {library}")
    return microseconds(calls)


def fastest_peer(times: Times) -> str:
    return min(times.keys() - {"Ours"}, key=times.get)


def speed_up(times: Times) -> float:
    return times[fastest_peer(times)] / times["Ours"]


def as_time(time: float) -> str:
    return f"{time:,.{int(time < 100)}f}"


def as_gain(times: Times) -> str:
    return f"{speed_up(times):.{int(speed_up(times) < 10)}f}x"


def full_table(results: dict[str, Times]) -> str:
    columns = list(dict.fromkeys(name for times in results.values() for name in times))
    rows = (
        [name, *(as_time(times[c]) if c in times else "" for c in columns), as_gain(times)]
        for name, times in results.items()
    )
    return table(["Case", *columns, "Speed-up"], rows)


def describe_machine(threads: int) -> str:
    cpu = dict(re.findall(r"(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    names = ["torch", "numpy", "scipy", "jax", "tensorflow-cpu", "faiss-cpu", "xgrammar"]
    return (
        f"{cpu.get('model name', platform.machine())} (family {cpu.get('cpu family')}, model "
        f"{cpu.get('model')}), {threads} threads, {extension.instruction_set()} kernels.\n"
        f"{', '.join(f'{name} {version(name)}' for name in names)}.\n"
    )


def publish_tables(machine: str, results: dict[str, Times]) -> None:
    def row(label: str, name: str) -> list[str]:
        times, peer = results[name], fastest_peer(results[name])
        return [label, as_time(times["Ours"]), peer, as_time(times[peer]), as_gain(times)]

    header = ["Case", "Ours", "Fastest peer", "Its time", "Speed-up"]
    special = [[*row(f"`{n}`", f"{n} float32"), as_gain(results[f"{n} float64"])] for n in SPECIAL]
    # No case that we lose is left out.
    others = [name for name, times in results.items() if name in IN_DOCS or speed_up(times) < 0.95]
    publish("machine", machine)
    publish("special", table([*header, "In float64"], special))
    publish("others", table(header, (row(name, name) for name in others)))
    headline = ([name, fastest_peer(results[name]), as_gain(results[name])] for name in IN_README)
    publish("speed", table(["Case", "Fastest peer", "Our speed-up"], headline), "README.md")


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
    parser.add_argument("--output", type=Path, default="build/bench", help="a folder")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--only", default="", help="run the cases that match this pattern")
    mode.add_argument("--publish", action="store_true", help="rewrite the tables in the docs")
    args = parser.parse_args()
    libraries.set_threads(args.threads)
    torch.manual_seed(0)

    report = machine = describe_machine(args.threads)
    everything: dict[str, Times] = {}
    bits = bit_cases.binary_codes, bit_cases.filters, bit_cases.token_masks
    for suite in cases.headline, cases.special_functions, *bits, cases.corners:
        results = {}
        for name, make in suite():
            if re.search(args.only, name):
                results[name] = measure(name, make())
                print(f"{name}: {speed_up(results[name]):.2f}x", flush=True)
        report += f"\n{full_table(results)}" if results else ""
        everything |= results
    args.output.mkdir(parents=True, exist_ok=True)
    (args.output / "cpu.md").write_text(report)
    plot(everything, args.output / "cpu.png")
    if args.publish:
        publish_tables(machine, everything)
    print(f"\n{report}\nThe table and a plot are in {args.output}")


if __name__ == "__main__":
    main()
