"""Gives torch_npu the simulator's stock operators, and the package its simulated NPU module."""

import atexit
import ctypes
import gc
import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader

import _autograd_threads


class _TorchNpuLoader(SourceFileLoader):
    def exec_module(self, module):
        super().exec_module(module)
        ctypes.PyDLL("libsim_stock.so").sim_serve_stock_operators()
        atexit.register(_autograd_threads.wait_until_idle)


class _TorchNpuFinder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        spec = PathFinder.find_spec(name, path, target) if name == "torch_npu" else None
        if spec is not None and spec.origin is not None:
            spec.loader = _TorchNpuLoader(name, spec.origin)
        return spec


class _NpuModuleFinder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        folder = os.environ.get("ASCEND_SIM_NPU_MODULE")
        if folder and name.startswith("torch_ascend_ops._npu_"):
            return PathFinder.find_spec(name, [folder])
        return None


sys.meta_path[:0] = [_TorchNpuFinder, _NpuModuleFinder]

# Many tests start a short program, which would spend a third of its time scanning torch's modules
# for garbage: as they are imported, and again at exit.
gc.set_threshold(100_000)
atexit.register(gc.freeze)
