"""Checks what our operators ask of the simulated device, against the table in docs/composed.md."""

import re
from collections import Counter
from contextlib import contextmanager

import torch

from support import ROOT

_TABLE = (ROOT / "docs/composed.md").read_text().partition("| aten operators |")[2]
ON_AI_CORE = {
    f"{name} {dtype}"
    for names, dtypes in re.findall(r"^\| (`.*?) \| (.*?) \|", _TABLE, re.MULTILINE)
    for name in re.findall("`(.*?)`", names)
    for dtype in dtypes.split(", ")
}


@contextmanager
def checked(sim):
    """Yields a counter, which receives what the block adds to the simulator's."""
    sim.record_stock_calls()
    torch.npu.synchronize()
    before, spent = Counter(sim.counters()), Counter()
    yield spent
    torch.npu.synchronize()
    spent += Counter(sim.counters()) - before
    used = {key.removeprefix("stock ") for key in spent if key.startswith("stock ")}
    assert not used - ON_AI_CORE, f"not in the table of docs/composed.md: {used - ON_AI_CORE}"
    assert not spent["waits_in_operators"], "an operator waited for the device"
