"""Builds and calls plain_atomics.cpp. It runs only on the simulator."""

import ctypes
import os
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import Tensor

SOURCE = Path(__file__).with_suffix(".cpp")


@cache
def library() -> ctypes.CDLL:
    includes = f"-I{SOURCE.parents[1]}/csrc", f"-I{os.environ['ASCEND_HOME_PATH']}/include"
    with TemporaryDirectory() as folder:
        built = f"{folder}/peer.so"
        flags = "-std=c++17", "-O2", "-fPIC", "-shared"
        subprocess.run(["bisheng", *flags, *includes, SOURCE, "-o", built], check=True)
        return ctypes.CDLL(built)


def bincount(bins: int, ids: Tensor, weights: Tensor | None = None) -> Tensor:
    """Takes int32 ids and float32 weights on the CPU, and returns float32 there."""
    out = torch.zeros(bins)
    arrays = [None if x is None else ctypes.c_void_p(x.data_ptr()) for x in (out, ids, weights)]
    if library().add_counts(*arrays, len(ids), bins):
        raise RuntimeError("The peer's kernel failed")
    return out
