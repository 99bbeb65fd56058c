"""The limit that memory sets: a plain pass over the same bytes, into an output that exists."""

import ctypes
import functools
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import torch


@functools.cache
def _library() -> ctypes.CDLL:
    source = Path(__file__).with_name("plain_pass.c")
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-O3", "-march=native", "-fopenmp", "-shared", "-fPIC"]
        subprocess.run(["gcc", *flags, source, "-o", f"{folder}/pass.so"], check=True)
        return ctypes.CDLL(f"{folder}/pass.so")


def plain_pass(inputs: Sequence[torch.Tensor], out: torch.Tensor) -> Callable[[], object]:
    """The inputs must be dense and of one size."""
    length, out_length = min(tensor.nbytes for tensor in inputs) // 32, out.nbytes // 32
    # A result that is a little smaller than its input is written in step with the reading.
    ratio = length // out_length if out_length and 1 <= length / out_length <= 8 else 1
    addresses = (ctypes.c_size_t * len(inputs))(*(tensor.data_ptr() for tensor in inputs))
    numbers = len(inputs), length // ratio, ratio, out.data_ptr(), out_length
    return functools.partial(_library().plain_pass, addresses, *map(ctypes.c_size_t, numbers))
