"""The private torch interfaces that this package's Python code uses."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

import torch


def parameters_of(op: Any) -> list[Any]:
    """Return the parameters of an overload. No public API exposes its schema."""
    return list(op._schema.arguments)


def overloads_in(namespace: str) -> list[Any]:
    """Return every overload that the dispatcher knows in `namespace`."""
    found = []
    for full_name in torch._C._dispatch_get_all_op_names():
        if full_name.startswith(f"{namespace}::"):
            name, _, overload = full_name.removeprefix(f"{namespace}::").partition(".")
            packet = getattr(getattr(torch.ops, namespace), name)
            found.append(getattr(packet, overload or "default"))
    return found


def is_mutating(op: Any) -> bool:
    return bool(op._schema.is_mutable)


def has_meta_kernel(op: Any) -> bool:
    return torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), "Meta")


def disable_fake_tensor_cache() -> None:
    """Only for the graph that is being compiled."""
    if (mode := torch._guards.detect_fake_mode()) is not None:
        mode.cache_enabled = False


def mark_as_random(op: Any) -> None:
    """Stop torch.compile from merging two calls of `op` that have the same arguments."""
    from torch._functorch.compile_utils import rand_ops

    if op not in rand_ops:
        rand_ops.append(op)


def register_named_tuple(kind: Any, name: str) -> None:
    """Let torch.export save a program that returns a `kind`."""
    torch.utils._pytree._register_namedtuple(kind, serialized_type_name=name)


_after_import: dict[str, Callable[[], None]] = {}


def after_import(module_name: str, callback: Callable[[], None]) -> None:
    """Run `callback` once a module is imported, or now if it is. Torch offers no hook for that."""
    if module_name in sys.modules:
        callback()
    else:
        _after_import[module_name] = callback


class _Watcher:
    """A finder that ignores every module but those in `_after_import`."""

    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _after_import else None
        if spec is not None:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_call_back(module: Any) -> None:
                execute(module)
                _after_import[name]()

            loader.exec_module = execute_and_call_back
        return spec


sys.meta_path.insert(0, _Watcher)
