"""What is timed, and how each library would compute it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import scipy.special
import torch
from libraries import jax, tf
from torch import Tensor

import torch_ascend_ops as ops
from torch_ascend_ops._selftest.special import SPECIAL

N = 2**20


@dataclass
class Case:
    inputs: list[Tensor]
    ours: Callable[..., Any]
    peers: dict[str, Callable[..., Any]]
    tolerance: float = 0  # Relative and absolute. Peers are often the less accurate side.


# A name, and a function that makes the case: all the inputs together would not fit in memory.
Cases = Iterator[tuple[str, Callable[[], Case]]]


def ndtri(p: Tensor) -> Case:
    # No peer has a kernel for the half types, so they go through float32.
    wide = torch.promote_types(p.dtype, torch.float32)
    name = str(wide).removeprefix("torch.")

    def stock(p: Tensor) -> Tensor:
        return torch.special.ndtri(p.to(wide)).to(p.dtype)

    peers = {
        "torch": torch.special.ndtri if wide == p.dtype else stock,
        "Inductor": stock,
        "SciPy": lambda p: scipy.special.ndtri(np.asarray(p, name)).astype(p.dtype, copy=False),
        "JAX": lambda p: jax.scipy.special.ndtri(p.astype(name)).astype(p.dtype),
        "TensorFlow": lambda p: tf.cast(tf.math.ndtri(tf.cast(p, name)), p.dtype),
    }
    return Case([p], ops.ndtri, peers, 16 * torch.finfo(p.dtype).eps)


def population_count(dtype: torch.dtype, length: int) -> Case:
    def by_shifts(x: Tensor) -> Tensor:  # torch has no such operator.
        bits = 8 * dtype.itemsize
        x = x - ((x >> 1) & (2**bits // 3))
        x = (x & (2**bits // 5)) + ((x >> 2) & (2**bits // 5))
        x = (x + (x >> 4)) & (2**bits // 17)
        return ((x * (2**bits // 255)) >> (bits - 8)).to(torch.uint8)

    peers = {
        "torch": by_shifts,
        "Inductor": by_shifts,
        "NumPy": np.bitwise_count,
        "JAX": lambda x: jax.lax.population_count(x).astype("uint8"),
        "TensorFlow": lambda x: tf.raw_ops.PopulationCount(x=x),
    }
    # Not negative, because NumPy counts the bits of the absolute value.
    words = torch.randint(torch.iinfo(dtype).max, (length,), dtype=dtype)
    return Case([words], ops.population_count, peers)


def add_n(tensors: list[Tensor]) -> Case:
    def in_place(first: Any, second: Any, *rest: Any) -> Any:
        total = first + second
        for tensor in rest:
            total += tensor
        return total

    peers = dict.fromkeys(["torch", "Inductor", "NumPy", "JAX"], in_place)
    peers["TensorFlow"] = lambda *tensors: tf.math.add_n(tensors)
    tolerance = len(tensors) * torch.finfo(tensors[0].dtype).eps
    return Case(tensors, lambda *tensors: ops.add_n(tensors), peers, tolerance)


def random_tensors(count: int, length: int, dtype: torch.dtype = torch.float32) -> list[Tensor]:
    return [torch.rand(length).to(dtype) for _ in range(count)]


def bincount(ids: Tensor, bins: int, weighted: bool = False, sized: bool = True) -> Case:
    def scatter(ids: Tensor, weights: Tensor | None = None) -> Tensor:
        addends = torch.ones_like(ids, dtype=torch.int64) if weights is None else weights
        return addends.new_zeros(bins).index_add_(0, ids, addends)

    peers = {
        "torch": partial(torch.bincount, minlength=bins),
        "Inductor": scatter,
        "NumPy": partial(np.bincount, minlength=bins),
        "JAX": partial(jax.numpy.bincount, length=bins),
        "TensorFlow": lambda ids, weights=(): tf.raw_ops.DenseBincount(
            input=ids, size=tf.constant(bins, ids.dtype), weights=weights
        ),
    }
    inputs = [ids, torch.rand(len(ids))] if weighted else [ids]
    ours = partial(ops.bincount, size=bins) if sized else ops.bincount
    return Case(inputs, ours, peers, 1e-3 if weighted else 0)


def random_ids(bins: int, *shape: int, dtype: torch.dtype = torch.int32) -> Tensor:
    return torch.randint(bins, shape, dtype=dtype)


def gates(tokens: int, chosen: int, experts: int, dtype: torch.dtype) -> Case:
    """Spread each token's top gates over all the experts."""
    weights, ids = torch.rand(tokens, experts).topk(chosen)

    def scatter(ids: Tensor, weights: Tensor) -> Tensor:
        return weights.new_zeros(tokens, experts).scatter_add_(-1, ids, weights)

    peers = {
        "torch": scatter,
        "Inductor": scatter,
        "JAX": jax.vmap(partial(jax.numpy.bincount, length=experts)),
        "TensorFlow": lambda ids, weights: tf.raw_ops.DenseBincount(
            input=ids, size=tf.constant(experts, ids.dtype), weights=weights
        ),
    }
    return Case([ids.to(dtype), weights], partial(ops.bincount, size=experts, dim=-1), peers)


def zipf_ids() -> Tensor:
    return torch.multinomial(1 / torch.arange(1, 257) ** 1.2, N, replacement=True).int()


def headline() -> Cases:
    """The common cases, against every library."""
    yield "ndtri float32", lambda: ndtri(torch.rand(N))
    yield "ndtri float32, log-uniform to 1e-35", lambda: ndtri(10 ** (-35 * torch.rand(N)))
    yield "ndtri float64", lambda: ndtri(torch.rand(N, dtype=torch.float64))
    yield "ndtri bfloat16", lambda: ndtri(torch.rand(N).bfloat16())
    yield "ndtri float16", lambda: ndtri(torch.rand(N).half())
    yield "population_count int16", partial(population_count, torch.int16, N)
    yield "population_count int64", partial(population_count, torch.int64, N)
    yield "population_count int16, 2^24", partial(population_count, torch.int16, 2**24)
    yield "add_n 8 x 2^18 float32", lambda: add_n(random_tensors(8, 2**18))
    yield "add_n 8 x 2^18 bfloat16", lambda: add_n(random_tensors(8, 2**18, torch.bfloat16))
    yield "add_n 8 x 2^22 float32", lambda: add_n(random_tensors(8, 2**22))
    yield "bincount 256 bins", lambda: bincount(random_ids(256, N), 256)
    yield "bincount 256 bins, Zipf", lambda: bincount(zipf_ids(), 256)
    yield "bincount 256 bins, one id", lambda: bincount(random_ids(1, N), 256)
    yield "bincount 256 bins, int64 ids", lambda: bincount(random_ids(256, N).long(), 256)
    yield "bincount 65,536 bins", lambda: bincount(random_ids(2**16, N), 2**16)
    yield "bincount 256 bins, float32 weights", lambda: bincount(random_ids(256, N), 256, True)
    for tokens, chosen, experts in (30_000, 2, 8), (8192, 6, 160):
        for dtype in torch.int64, torch.int32:
            name = f"bincount {tokens:,} x {chosen} gates, {experts} bins, {dtype} ids"
            yield name.replace("torch.", ""), partial(gates, tokens, chosen, experts, dtype)


def special(name: str, *x: Tensor) -> Case:
    """Against each library that has the function."""
    case = SPECIAL[name]
    modules = {"SciPy": scipy.special, "torch": torch.special, "JAX": jax.scipy.special}
    peers = {peer: getattr(has, name) for peer, has in modules.items() if hasattr(has, name)}
    peers = {peer: partial(function, *case.ints) for peer, function in peers.items()}
    renamed = {"gammaln": "lgamma", "gammainc": "igamma", "gammaincc": "igammac"}.get(name, name)
    if function := getattr(tf.math, renamed, getattr(tf.math, f"bessel_{name}", None)):
        peers["TensorFlow"] = lambda *x: function(*(tf.cast(n, x[0].dtype) for n in case.ints), *x)
    return Case(list(x), case.op, peers, 1e-5 if case.has_one_argument else 1e-3)


def typical(name: str, dtype: torch.dtype, uniform_parameters: bool = False) -> Case:
    uniform = 1 - torch.rand(3, N // 16 if "inc" in name or "stdtr" in name else N, dtype=dtype)
    x = [make(u) for make, u in zip(SPECIAL[name].typical, uniform, strict=False)]
    if name == "stdtrit":  # In float32, SciPy's stops near 3e18, which a df of 0.1 passes.
        x[1].clamp_(0.02, 0.98)
    if uniform_parameters:
        x[:2] = (torch.empty_like(each).uniform_(0.1, 100) for each in x[:2])
    return special(name, *x)


def special_functions() -> Cases:
    """All but ndtri, which is among the headline cases."""
    for name in SPECIAL:
        for dtype in [] if name == "ndtri" else [torch.float32, torch.float64]:
            yield f"{name} {dtype}".replace("torch.", ""), partial(typical, name, dtype)
        if name.startswith(("beta", "gamma", "digamma")):
            yield f"{name} float32, uniform", partial(typical, name, torch.float32, True)
    yield "log_ndtr float32, N(0, 3)", lambda: special("log_ndtr", 3 * torch.randn(N))
    yield (
        "ndtri_exp float32, -1e-6 to -1e6",
        lambda: special("ndtri_exp", -(1e6 ** (2 * torch.rand(N) - 1))),
    )


def rows(shape: tuple[int, int], bins: int, dim: int) -> Case:
    ones = torch.ones((), dtype=torch.int64).expand(shape)
    result_shape = (bins, shape[1]) if dim == 0 else (shape[0], bins)
    return Case(
        [random_ids(bins, *shape, dtype=torch.int64)],
        partial(ops.bincount, size=bins, dim=dim),
        {"torch": lambda ids: ones.new_zeros(result_shape).scatter_add_(dim, ids, ones)},
    )


def backward(ours: Callable[..., Tensor], stock: Callable[..., Tensor], x: Tensor) -> Case:
    """Time only the backward pass."""
    leaf = x.detach().requires_grad_()

    def gradient_of(result: Tensor) -> Callable[..., Tensor]:
        return lambda _, grad: torch.autograd.grad(result, leaf, grad, retain_graph=True)[0]

    inputs = [x, torch.rand_like(ours(x))]
    return Case(inputs, gradient_of(ours(leaf)), {"torch": gradient_of(stock(leaf))}, 1e-4)


def bincount_backward() -> Case:
    ids = random_ids(256, N, dtype=torch.int64)
    ours = partial(ops.bincount, ids, size=256)
    return backward(ours, lambda x: x.new_zeros(256).index_add(0, ids, x), torch.rand(N))


def channels_last() -> Tensor:
    return torch.rand(4, 64, 64, 64).contiguous(memory_format=torch.channels_last)


def _corners() -> Cases:
    for power in 3, 10, 15, 23, 26:
        n = 2**power
        yield f"ndtri 2^{power}", lambda n=n: ndtri(torch.rand(n))
        yield f"add_n 2 x 2^{power}", lambda n=n: add_n(random_tensors(2, n))
        yield (
            f"bincount 2^{power}, 4 bins, no size",
            lambda n=n: bincount(torch.randperm(n) % 4, 4, sized=False),
        )
    yield "population_count 2^3", partial(population_count, torch.int64, 8)
    yield "population_count 2^26", partial(population_count, torch.int16, 2**26)
    yield "ndtri transposed", lambda: ndtri(torch.rand(1024, 1024).t())
    yield "ndtri channels-last", lambda: ndtri(channels_last())
    yield "ndtri backward", lambda: backward(ops.ndtri, torch.special.ndtri, torch.rand(N) + 1e-9)
    yield "add_n 2 x 2^20", lambda: add_n(random_tensors(2, N))
    yield "add_n 100 x 2^16", lambda: add_n(random_tensors(100, 2**16))
    yield "add_n 1,000 x 2^3", lambda: add_n(random_tensors(1000, 8))
    yield "add_n 1,000 x 2^12", lambda: add_n(random_tensors(1000, 2**12))
    yield "add_n 4 channels-last", lambda: add_n([channels_last() for _ in range(4)])
    yield (
        "add_n 2, one transposed",
        lambda: add_n([torch.rand(1024, 1024), torch.rand(1024, 1024).t()]),
    )
    yield (
        "add_n 8 x 2^18, backward",
        lambda: backward(lambda x: ops.add_n([x] * 8), lambda x: sum([x] * 8), torch.rand(2**18)),
    )
    yield (
        "bincount 256 bins, no size",
        lambda: bincount(random_ids(256, N).long(), 256, sized=False),
    )
    yield "bincount 2^24 bins, 1,000 ids", lambda: bincount(random_ids(2**24, 1000), 2**24)
    yield "bincount 2^20 bins", lambda: bincount(random_ids(N, N), N)
    yield "bincount 2^17 rows of 8, 8 bins", partial(rows, (2**17, 8), 8, 1)
    yield "bincount 2^17 rows of 2, 64 bins", partial(rows, (2**17, 2), 64, 1)
    yield "bincount 1,024 columns of 1,024, 16 bins", partial(rows, (1024, 1024), 16, 0)
    yield "bincount backward", bincount_backward


def corners() -> Cases:
    """The rest of the space, against stock torch alone."""

    def only_torch(make: Callable[[], Case]) -> Case:
        case = make()
        return replace(case, peers={"torch": case.peers["torch"]})

    return ((name, partial(only_torch, make)) for name, make in _corners())
