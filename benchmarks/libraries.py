"""Gives each library's function its own arrays, so that only the call is timed."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"

import faiss
import jax
import tensorflow as tf
import xgrammar as xgrammar

jax.config.update("jax_enable_x64", True)


def set_threads(count: int) -> None:
    # JAX has no setting: it counts the cores that it may use.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:count])
    torch.set_num_threads(count)
    faiss.omp_set_num_threads(count)
    tf.config.threading.set_intra_op_parallelism_threads(count)


def _array(tensor: torch.Tensor) -> np.ndarray:
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(jax.numpy.bfloat16)
    return tensor.numpy()


def bind(
    library: str, function: Callable[..., Any], inputs: Sequence[torch.Tensor]
) -> Callable[[], Any]:
    if library == "Inductor":
        torch.compiler.reset()
        return functools.partial(torch.compile(function, fullgraph=True), *inputs)
    if library == "JAX":
        jitted, arrays = jax.jit(function), [jax.numpy.array(_array(x)) for x in inputs]
        return lambda: jitted(*arrays).block_until_ready()
    if library == "TensorFlow":
        return functools.partial(function, *(tf.constant(_array(x)) for x in inputs))
    if library in ("NumPy", "SciPy", "faiss"):
        return functools.partial(function, *map(_array, inputs))
    return functools.partial(function, *inputs)


def as_float64(result: Any) -> np.ndarray:
    if isinstance(result, torch.Tensor):
        result = _array(result.detach())
    return np.asarray(result).astype(np.float64)
