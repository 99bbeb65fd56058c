from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ._batching import batch_first, batch_mask
from ._calls import Calls, make_calls
from ._sharding import Placements, mask_placement, register_sharding
from ._torch_private import register_named_tuple

_call: Calls[tuple[Tensor, Tensor]] = make_calls("token_logprobs")
_ops: Any = torch.ops.torch_ascend_ops


class TokenLogprobs(NamedTuple):
    logprobs: Tensor
    entropy: Tensor


def token_logprobs(
    logits: Tensor, ids: Tensor, *, temperature: float = 1.0, bitmask: Tensor | None = None
) -> TokenLogprobs:
    """Give each token's log-probability and each row's entropy, in one pass over the logits.

    Both are of ``softmax(logits / temperature)``, and have a gradient by ``logits``.

    Args:
        logits: A float16, bfloat16, float32 or float64 tensor of shape ``[..., V]``. A logit of
            -inf has probability 0.
        ids: The token of each row, as int32 or int64 of shape ``[...]``. A negative id marks
            padding, and gives a log-probability of 0. An id of ``V`` or more gives NaN.
        temperature: A finite number above 0.
        bitmask: The allowed tokens, as for :func:`apply_bitmask`. The others count as -inf.

    Returns:
        The named tuple ``(logprobs, entropy)``, in nats. Each has the shape of ``ids``, and is
        float32, or float64 for float64 logits.

    Example:
        >>> ops.token_logprobs(torch.tensor([[1000.0, 1001.0]]), torch.tensor([1]))
        TokenLogprobs(logprobs=tensor([-0.3133]), entropy=tensor([0.5822]))
    """
    results = _call[is_dynamo_compiling()](None, logits, ids, temperature, bitmask)
    return TokenLogprobs(results[0], results[1])


def _map_batch(op: Any, info: Any, in_dims: tuple[Any, ...], *arguments: Any) -> tuple[Any, int]:
    """Both operators end in logits, ids, temperature and bitmask."""
    *tensors, temperature, bitmask = arguments
    batches = [batch_first(info.batch_size, *pair) for pair in zip(tensors, in_dims, strict=False)]
    if in_dims[-1] is not None:
        bitmask = batch_mask(bitmask.movedim(in_dims[-1], 0), batches[-2])
    return op(*batches, temperature, bitmask), 0


def _placements(results: int, dt: Any, *arguments: Any) -> Placements:
    *tensors, _, bitmask = arguments
    masks = [] if bitmask is None else [bitmask]
    yield [dt.Replicate()] * results, [dt.Replicate()] * (len(tensors) + len(masks))
    logits = tensors[-2]
    for dim in range(logits.ndim - 1):
        of_masks = [mask_placement(dt, mask, logits, dim) for mask in masks]
        yield [dt.Shard(dim)] * results, [dt.Shard(dim)] * len(tensors) + of_masks


for _op, _results in (_ops._token_logprobs.default, 3), (_ops._token_logprobs_backward.default, 1):
    torch.library.register_vmap(_op, partial(_map_batch, _op))
    register_sharding(_op, partial(_placements, _results))
register_named_tuple(TokenLogprobs, "torch_ascend_ops.TokenLogprobs")
