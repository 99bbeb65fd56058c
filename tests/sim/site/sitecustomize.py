"""Puts the simulator's stock operators in place as soon as torch_npu has been imported."""

import ctypes
import sys
from importlib.machinery import PathFinder, SourceFileLoader


class _TorchNpuLoader(SourceFileLoader):
    def exec_module(self, module):
        super().exec_module(module)
        ctypes.PyDLL("libsim_stock.so").sim_serve_stock_operators()


class _TorchNpuFinder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        spec = PathFinder.find_spec(name, path, target) if name == "torch_npu" else None
        if spec is not None and spec.origin is not None:
            spec.loader = _TorchNpuLoader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _TorchNpuFinder)
