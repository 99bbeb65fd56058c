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
        flags = ["-O2", "-march=native", "-fopenmp", "-shared", "-fPIC"]
        subprocess.run(["gcc", *flags, source, "-o", f"{folder}/pass.so"], check=True)
        return ctypes.CDLL(f"{folder}/pass.so")


def plain_pass(inputs: Sequence[torch.Tensor], out: torch.Tensor) -> Callable[[], object]:
    array = ctypes.c_size_t * len(inputs)
    addresses = array(*(tensor.untyped_storage().data_ptr() for tensor in inputs))
    lines = array(*(tensor.untyped_storage().nbytes() // 64 for tensor in inputs))
    sizes = [ctypes.c_size_t(n) for n in (len(inputs), out.data_ptr(), out.nbytes // 64)]
    return functools.partial(_library().plain_pass, addresses, lines, *sizes)
