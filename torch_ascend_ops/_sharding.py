"""Register DTensor rules lazily, because importing DTensor takes as long as importing torch."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

from ._torch_private import after_import

# A rule takes the module torch.distributed.tensor and an operator's arguments. It yields each way
# to run without communication: the placements of the results, and those of the tensor arguments.
Placements = Iterator[tuple[list[Any], list[Any]]]
Rule = Callable[..., Placements]

_DTENSOR = "torch.distributed.tensor"
_waiting: list[tuple[Any, Rule]] = []


def mask_placement(dt: Any, bitmask: Any, input: Any, dim: int) -> Any:
    """Return the placement of a bitmask that broadcasts to an `input` sharded along `dim`."""
    own = dim - input.ndim + bitmask.ndim
    spans = own >= 0 and bitmask.shape[own] == input.shape[dim]
    return dt.Shard(own) if spans else dt.Replicate()


def register_sharding(op: Any, rule: Rule) -> None:
    _waiting.append((op, rule))
    if _DTENSOR in sys.modules:
        _register_waiting()


def _register_waiting() -> None:
    from torch.distributed import tensor as dt
    from torch.distributed.tensor.experimental import register_sharding as register

    while _waiting:
        op, rule = _waiting.pop()
        register(op)(lambda *args, rule=rule, **options: list(rule(dt, *args, **options)))


after_import(_DTENSOR, _register_waiting)
