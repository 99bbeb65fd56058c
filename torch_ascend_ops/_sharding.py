"""Register rules for DTensor when it is imported, which takes as long as importing torch."""

import sys
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, TypeGuard

import torch

# A rule takes the module torch.distributed.tensor and an operator's arguments. It yields each way
# to run without communication: the placements of the results, and those of the tensor arguments.
Placements = Iterator[tuple[list[Any], list[Any]]]
Rule = Callable[..., Placements]

_DTENSOR = "torch.distributed.tensor"
_waiting: list[tuple[torch._ops.OpOverload, Rule]] = []


def register_sharding(op: torch._ops.OpOverload, rule: Rule) -> None:
    _waiting.append((op, rule))
    if _DTENSOR in sys.modules:
        _register_waiting()


def is_dtensor(value: object) -> TypeGuard[Any]:
    return isinstance(value, torch.Tensor) and hasattr(value, "full_tensor")


def _register_waiting() -> None:
    from torch.distributed import tensor as dt
    from torch.distributed.tensor.experimental import register_sharding as register

    while _waiting:
        op, rule = _waiting.pop()
        register(op)(lambda *args, rule=rule, **options: list(rule(dt, *args, **options)))


class _ImportWatcher:
    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == _DTENSOR else None
        if spec is not None:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_register(module: Any) -> None:
                execute(module)
                _register_waiting()

            loader.exec_module = execute_and_register
        return spec


sys.meta_path.insert(0, _ImportWatcher)
