"""Random calls of each operator, with the plain way to do the same in torch or NumPy."""

import math
import random
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import scipy.special
import torch
from torch import Tensor

import torch_ascend_ops as ops
from torch_ascend_ops._selftest.special import SPECIAL, Special

# Ours, the stock way, and the tolerance between them. None where stock is too inexact to compare.
Case = tuple[Callable[[], Any], Callable[[], Any], float | None]

FLOATS = [torch.float32, torch.float32, torch.float64, torch.bfloat16, torch.float16]
LAYOUTS: dict[str, Callable[[Tensor], Tensor]] = {
    "contiguous": lambda x: x,
    "transposed": lambda x: x.t().contiguous().t(),
    "every 2nd": lambda x: x.repeat_interleave(2, 1)[:, ::2],
    "every 3rd": lambda x: x.repeat_interleave(3, 1)[:, ::3],
    "padded rows": lambda x: torch.cat([x, x[:, :1]], 1)[:, :-1],
    "one row expanded": lambda x: x[:1].clone().expand_as(x),
    "one column expanded": lambda x: x[:, :1].clone().expand_as(x),
    "one element expanded": lambda x: x[:1, :1].clone().expand_as(x),
}


class Draw:
    """Makes the choices of one case, and remembers them for its name."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.choices: list[str] = []
        torch.manual_seed(seed)

    def one(self, options: Sequence[Any], label: str = "{}") -> Any:
        choice = self.random.choice(options)
        self.choices.append(label.format(choice).replace("torch.", ""))
        return choice

    def size(self, most: int, label: str) -> int:
        return self.one([round(max(most, 1) ** self.random.random())], label)

    def shape(self, most: int) -> tuple[int, int]:
        count = round(most ** self.random.random() ** 0.5)
        rows = self.random.choice([1, *[round(count ** self.random.random())] * 3])
        return self.one([(rows, count // rows)])

    def layout(self, matrix: Tensor) -> Tensor:
        return LAYOUTS[self.one(["contiguous"] * 4 + list(LAYOUTS))](matrix)


def by_numpy(function: Callable[..., np.ndarray], *tensors: Tensor) -> Callable[[], Tensor]:
    """For what torch lacks."""
    return lambda: torch.from_numpy(function(*[tensor.numpy() for tensor in tensors]))


def population_count(draw: Draw) -> Case:
    dtype = draw.one([torch.uint8, torch.int16, torch.int32, torch.int64])
    words = draw.layout(torch.randint(128, draw.shape(2**22), dtype=dtype))
    return partial(ops.population_count, words), by_numpy(np.bitwise_count, words), 0


def probabilities(draw: Draw) -> Tensor:
    p = torch.rand(draw.shape(2**20), dtype=torch.float64)
    kinds = {
        "uniform": p,
        "zeros": p * 0,
        "halves": p * 0 + 0.5,
        "99% zeros": p * (torch.rand(p.shape) < 0.01),
        "out of range": p + 2,
        "NaN": p * math.nan,
        "tiny": 1e-30**p,
        "subnormal": p * 1e-40,
    }
    return kinds[draw.one(list(kinds))]


def in_float32(function: Callable[[Tensor], Tensor], x: Tensor) -> Callable[[], Tensor]:
    """torch has no kernel for the half types."""
    return partial(function, x) if x.itemsize > 2 else lambda: function(x.float()).to(x.dtype)


def one_argument(case: Special, draw: Draw) -> Tensor:
    p = probabilities(draw)
    (x,) = case.inputs(p)
    if case.domain == (-math.inf, math.inf):
        x = {"typical": x, "as drawn": p, "wide": 50 * x}[draw.one(["typical", "as drawn", "wide"])]
    return x


def several_arguments(case: Special, draw: Draw, scale: float) -> list[Tensor]:
    shape = draw.shape(2**16 if "inc" in case.name or "stdtr" in case.name else 2**19)
    x = [each.view(shape) for each in case.draw(math.prod(shape), torch.float64)]
    scaled = len(x) - 1 if case.name.endswith(("inv", "stdtrit")) else 2  # Not a probability.
    x[:scaled] = (each * scale for each in x[:scaled])
    if case.name.endswith(("inc", "incc")) and draw.one(["apart", "near the mean"]) != "apart":
        mean = x[0] / (x[0] + x[1]) if "beta" in case.name else x[0]
        x[-1] = mean * (1 - torch.rand(shape) / (2 + x[0].sqrt()))
    return x


def special(case: Special, draw: Draw) -> Case:
    name, scale = case.name, 1
    if case.has_one_argument:
        x = [one_argument(case, draw)]
    else:
        scale = draw.one([1, 1, 1, 1e-4, 100, 1e5], "times {:g}")
        x = several_arguments(case, draw, scale)
    in_torch = hasattr(torch.special, name) or name == "ndtri_exp"
    dtype = draw.one(FLOATS if in_torch else FLOATS[:3])
    x = [draw.layout(each.to(dtype)) for each in x]
    ours = partial(case.op, *x)
    if not in_torch:
        # SciPy's quantiles go wrong at extreme parameters, and its stdtrit in far tails.
        is_unsure = name == "stdtrit" or (name.endswith("inv") and scale != 1)
        return ours, by_numpy(getattr(scipy.special, name), *x), None if is_unsure else 1e-2
    if name == "ndtri_exp":
        return ours, in_float32(lambda x: torch.special.ndtri(x.exp()), *x), None
    function = partial(getattr(torch.special, name), *case.ints)
    if name in ("erfcx", "log_ndtr", "ndtr", "ndtri"):
        return ours, in_float32(function, *x), 1e-2
    if case.has_one_argument and name not in ("i0", "i1"):  # Torch's own overflow too early.
        return ours, partial(function, *x), 2e-2
    return ours, partial(function, *x), 1e-2 if dtype == torch.float64 and scale <= 1 else None


def add_n(draw: Draw) -> Case:
    dtype = draw.one([*FLOATS, torch.int32, torch.int64, torch.uint8])
    shape = draw.shape(2**21)
    count = draw.random.choice([2, 2, 2, 3, 9])
    tensors = [draw.layout(torch.randint(4, shape).to(dtype)) for _ in range(count)]
    return lambda: ops.add_n(tensors), lambda: reduce(torch.add, tensors), 0


def ids_and_weights(draw: Draw, shape: tuple[int, int], bins: int) -> tuple[Tensor, Tensor | None]:
    uniform = torch.randint(bins, shape)
    kinds = {
        "uniform": uniform,
        "sorted": uniform.flatten().sort().values.view(shape),
        "Zipf": (bins ** torch.rand(shape)).long() - 1,
        "one id": uniform * 0,
    }
    ids = draw.layout(kinds[draw.one(list(kinds))])
    dtype = draw.one([None, None, None, *FLOATS, torch.int64], "{} weights")
    return ids, dtype and draw.layout(torch.randint(2, shape).to(dtype))


def tolerance_for(weights: Tensor | None) -> float | None:
    return None if weights is not None and weights.itemsize == 2 else 0


def bincount(draw: Draw) -> Case:
    bins = draw.size(2**23, "{} bins")
    ids, weights = ids_and_weights(draw, draw.shape(2**22), bins)

    def stock() -> Tensor:
        return torch.bincount(
            ids.flatten(), weights if weights is None else weights.flatten(), bins
        )

    options = {draw.one(["size", "minlength"]): bins}
    return lambda: ops.bincount(ids, weights, **options), stock, tolerance_for(weights)


def bincount_along(draw: Draw) -> Case:
    shape, dim = draw.shape(2**21), draw.one([0, 1], "dim {}")
    bins = draw.size(2**23 // shape[1 - dim], "{} bins")
    ids, weights = ids_and_weights(draw, shape, bins)
    addends = torch.ones((), dtype=torch.int64).expand(shape) if weights is None else weights
    result = (bins, shape[1]) if dim == 0 else (shape[0], bins)
    return (
        lambda: ops.bincount(ids, weights, size=bins, dim=dim),
        lambda: addends.new_zeros(result).scatter_add_(dim, ids, addends),
        tolerance_for(weights),
    )


def pack_bits(draw: Draw) -> Case:
    dtype, order = draw.one([torch.bool] * 4 + FLOATS), draw.one(["big", "little"])
    x, pack = torch.randn(draw.shape(2**23)), partial(np.packbits, axis=-1, bitorder=order)
    if dtype == torch.bool:
        bools = draw.layout(x > 0)
        return partial(ops.pack_bits, bools, bitorder=order), by_numpy(pack, bools), 0
    x = draw.layout(x.to(dtype))
    ours = partial(ops.pack_bits, x, threshold=0, bitorder=order)
    return (
        ours,
        by_numpy(lambda x: pack(x > 0), x) if x.itemsize > 2 else lambda: by_numpy(pack, x > 0)(),
        0,
    )


def unpack_bits(draw: Draw) -> Case:
    octets = draw.layout(torch.randint(256, draw.shape(2**20), dtype=torch.uint8))
    bits, order = 8 * octets.shape[1], draw.one(["big", "little"])
    count = draw.one([bits, bits, bits - 3, bits // 8], "count {}")
    stock = by_numpy(partial(np.unpackbits, axis=-1, count=count, bitorder=order), octets)
    return partial(ops.unpack_bits, octets, count, bitorder=order), stock, 0


def apply_bitmask(draw: Draw) -> Case:
    count, length = draw.shape(2**22)
    logits = draw.layout(torch.randn(count, length).to(draw.one(FLOATS)))
    allowed = torch.rand(count, length) < draw.one([0.001, 0.5, 0.999], "{} allowed")
    bitmask = draw.layout(ops.pack_bits(allowed, bitorder="little", dtype=torch.int32))
    rows = (
        torch.randperm(count)[: count // 2 + 1]
        if draw.one(["all rows"] * 2 + ["rows"]) == "rows"
        else None
    )
    in_place = 0 not in logits.stride() and draw.one(["in place", "new"]) == "in place"
    places = torch.arange(min(length, 32), dtype=torch.int32)

    def stock() -> Tensor:
        mask = bitmask if rows is None else bitmask[rows]
        forbidden = (mask[..., None] >> places & 1).flatten(1)[:, :length] == 0
        out = logits if in_place else logits.clone()
        if rows is None:
            return out.masked_fill_(forbidden, -math.inf)
        return out.index_put_((rows,), out[rows].masked_fill_(forbidden, -math.inf))

    ours = partial(ops.apply_bitmask, logits, bitmask, rows=rows, out=logits if in_place else None)
    return ours, stock, 0


def token_logprobs(draw: Draw) -> Case:
    rows, length = draw.shape(2**22)
    noise = torch.randn(rows, length)
    kinds = {
        "normal": lambda: 3 * noise,
        "wide": lambda: 40 * noise,
        "rising": lambda: noise.sort().values * 10,
        "all -inf but one": lambda: noise.index_fill(1, torch.arange(1, length), -math.inf),
    }
    logits = draw.layout(kinds[draw.one(list(kinds))]().to(draw.one(FLOATS)))
    logits.requires_grad_(draw.one(["forward", "with backward"]) != "forward")
    ids = torch.zeros(rows, dtype=torch.int64)

    def stock(logits: Tensor, ids: Tensor) -> tuple[Tensor, Tensor]:
        log_p = logits.log_softmax(-1, dtype=torch.promote_types(logits.dtype, torch.float32))
        return log_p.gather(1, ids[:, None])[:, 0], -(log_p.exp() * log_p.clamp(min=-1e4)).sum(1)

    def call(function: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]) -> Tensor:
        total = torch.add(*function(logits, ids))
        return torch.autograd.grad(total, logits, total)[0] if logits.requires_grad else total

    return partial(call, ops.token_logprobs), partial(call, stock), 0.02


def codes(draw: Draw) -> tuple[Tensor, Tensor]:
    width = draw.one([1, 2, 3, 4, 8, 8, 12, 16, 32, 32, 96, 128, 500], "{} bytes")
    rows, queries = draw.shape(2**23 // max(width, 8))[::-1]
    a, b = (torch.randint(256, (count, width), dtype=torch.uint8) for count in (queries, rows))
    order = draw.one(["random", "random", "falling", "rising"])
    if order != "random":
        a = a[:1].repeat(queries, 1)
        b = b[ops.hamming_distance(a[:1], b)[0].argsort(descending=order == "falling")]
    return a, draw.layout(b)


def stock_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    word = f"u{math.gcd(a.shape[1], 8)}" if b.strides[1] == 1 else "u1"
    x, y = a.view(word), b.view(word)
    if x.shape[1] == 1:
        return np.bitwise_count(x ^ y[:, 0]).astype(np.int32)
    return np.bitwise_count(x[:, None] ^ y).sum(2, dtype=np.int32)


def hamming_distance(draw: Draw) -> Case:
    a, b = codes(draw)
    return partial(ops.hamming_distance, a, b), by_numpy(stock_distances, a, b), 0


def hamming_topk(draw: Draw) -> Case:
    a, b = codes(draw)
    k = draw.size(len(b), "k = {}")

    def stock(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        every = stock_distances(a, b).astype(np.uint16)  # Which NumPy sorts by counting.
        order = every.argmin(1)[:, None] if k == 1 else every.argsort(1, kind="stable")[:, :k]
        np.take_along_axis(every, order, 1)
        return order

    return lambda: ops.hamming_topk(a, b, k)[1], by_numpy(stock, a, b), 0


def filtered_topk(draw: Draw) -> Case:
    a, b = codes(draw)
    k, share = draw.size(len(b), "k = {}"), draw.one([0, 0.01, 0.1, 0.5, 0.99], "{} kept")
    is_shared = draw.one(["shared", "for each query"]) == "shared"
    mask = draw.layout(torch.rand(1 if is_shared else len(a), len(b)) < share)

    def stock(a: np.ndarray, b: np.ndarray, mask: np.ndarray) -> np.ndarray:
        every = np.where(mask, stock_distances(a, b).astype(np.uint16), 65535)
        order = every.argmin(1)[:, None] if k == 1 else every.argsort(1, kind="stable")[:, :k]
        return np.where(np.take_along_axis(every, order, 1) < 65535, order, -1)

    ours = partial(ops.hamming_topk, a, b, k, mask=mask[0] if is_shared else mask)
    return lambda: ours()[1], by_numpy(stock, a, b, mask), 0


OPERATORS = {
    make.__name__: make
    for make in [
        *(population_count, add_n, bincount, bincount_along),
        *(pack_bits, unpack_bits, apply_bitmask, hamming_distance, hamming_topk, filtered_topk),
        token_logprobs,
    ]
}
OPERATORS |= {name: partial(special, case) for name, case in SPECIAL.items()}
