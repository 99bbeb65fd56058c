"""Timing several implementations fairly."""

import statistics
import time
from collections.abc import Callable

ROUNDS = 7
ROUND_SECONDS = 0.04
# Long enough for the last library's thread pool to stop spinning.
PAUSE_SECONDS = 0.06


def _seconds_per_call(function: Callable[[], object]) -> float:
    time.sleep(PAUSE_SECONDS)
    start = time.perf_counter()
    function()
    first = time.perf_counter() - start
    if first > ROUND_SECONDS:
        return first
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < ROUND_SECONDS:
        function()
        calls += 1
    return elapsed / calls


def microseconds(functions: dict[str, Callable[[], object]]) -> dict[str, float]:
    """Return the median of several rounds, in each of which every function has a turn."""
    rounds = [[_seconds_per_call(f) for f in functions.values()] for _ in range(ROUNDS)]
    medians = (1e6 * statistics.median(times) for times in zip(*rounds, strict=True))
    return dict(zip(functions, medians, strict=True))
