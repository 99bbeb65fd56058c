import math
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ._batching import batch_first, batch_mask, one_by_one
from ._calls import Calls, make_calls
from ._sharding import Placements, mask_placement, register_sharding

_call: Calls[Tensor] = make_calls("apply_bitmask")
_op = torch.ops.torch_ascend_ops.apply_bitmask.default


def apply_bitmask(
    input: Tensor,
    bitmask: Tensor,
    value: float = -math.inf,
    *,
    rows: Tensor | None = None,
    compact: bool | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """Keep ``input[..., j]`` where bit ``j`` of its mask is set; the rest become ``value``.

    Args:
        input: A float16, bfloat16, float32 or float64 tensor, such as logits.
        bitmask: Any integer dtype, low bit first, as xgrammar, vLLM and SGLang pack a token mask.
            Its leading dimensions broadcast to those of ``input``. Positions past its end get
            ``value`` too.
        value: The fill value where a bit is clear.
        rows: For a 2-D ``input`` and ``bitmask``, the only rows to mask, as int32 or int64. An
            out-of-range entry is skipped, so -1 can mark padding.
        compact: With ``rows``, whether row ``i`` of the mask belongs to ``input[rows[i]]``, as in
            vLLM, or to ``input[i]``, as in xgrammar. The default is False, but a mask with fewer
            rows than ``input`` and as many as ``rows`` is ambiguous, and raises ``ValueError``.
        out: A tensor to write the result into, under torch's rules for ``out``. Pass ``input`` to
            work in place.

    Returns:
        A tensor like ``input``.

    Example:
        >>> ops.apply_bitmask(torch.tensor([1.0, 2, 3]), torch.tensor([0b101], dtype=torch.int32))
        tensor([1., -inf, 3.])
    """
    # None is the schema's default. AOTInductor cannot load a package with an infinite argument.
    given = None if isinstance(value, float) and value == -math.inf else value
    if compact is None:
        compact = False if rows is None else _default_compact(input, bitmask, rows)
    return _call[is_dynamo_compiling()](out, input, bitmask, given, rows, compact)


@torch.fx.wrap
def _default_compact(input: Any, bitmask: Any, rows: Any) -> bool:
    ranks = [x.dim() if isinstance(x, Tensor) else None for x in (input, bitmask, rows)]
    if ranks == [2, 2, 1]:  # The operator rejects other ranks.
        torch._check_value(
            (bitmask.shape[0] >= input.shape[0]) | (bitmask.shape[0] != rows.shape[0]),
            lambda: (
                "apply_bitmask: bitmask has fewer rows than input, and as many as rows has "
                "entries. Pass compact=True if its row i belongs to input[rows[i]], as in vLLM, "
                "or compact=False if to input[i], as in xgrammar"
            ),
        )
    return False


def _mask_batch(
    info: Any,
    in_dims: tuple[Any, ...],
    input: Tensor,
    bitmask: Tensor,
    value: float | None = None,
    rows: Tensor | None = None,
    compact: bool = False,
) -> tuple[Tensor, int]:
    x = batch_first(info.batch_size, input, in_dims[0])
    mask = batch_first(info.batch_size, bitmask, in_dims[1])
    if rows is not None or x.ndim < max(mask.ndim, 2):
        op = partial(_op, compact=compact)
        return one_by_one(op, info.batch_size, in_dims, input, bitmask, value, rows), 0
    return _op(x, batch_mask(mask, x), value), 0


def _placements(
    dt: Any,
    input: Any,
    bitmask: Any,
    value: float | None = None,
    rows: Any = None,
    compact: bool = False,
) -> Placements:
    yield [dt.Replicate()], [dt.Replicate()] * (2 if rows is None else 3)
    for dim in range(input.ndim - 1) if rows is None else []:
        yield [dt.Shard(dim)], [dt.Shard(dim), mask_placement(dt, bitmask, input, dim)]


torch.library.register_vmap(_op, _mask_batch)
register_sharding(_op, _placements)
