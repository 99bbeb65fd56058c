"""Keep our kernels in torchair's GE mode.

GE mode replaces an operator that has no converter with any CANN operator of the same name. So each
of ours gets a converter, which emits torchair's callback into our kernel or else raises. Nearly all
that this uses of torchair is private.
"""

import importlib
import subprocess
from collections.abc import Callable
from typing import Any

import torch

from ._torch_private import (
    after_import,
    disable_fake_tensor_cache,
    has_meta_kernel,
    is_mutating,
    overloads_in,
    parameters_of,
)

_NAMESPACE = "torch_ascend_ops"
_GE = "torchair._ge_concrete_graph"
_LEAVE_GE = 'compile with backend="npugraph_ex", or keep the call out of the compiled graph'

# For each operator whose callback is built, torchair's function that emits the node.
_emitters: dict[Any, Callable[..., Any]] = {}


def _private(module: str) -> Any:
    return importlib.import_module(f"{_GE}.{module}")


def _refusal(name: str, problem: str, remedy: str = _LEAVE_GE) -> RuntimeError:
    return RuntimeError(
        f"{name}: cannot run in torchair's GE mode, because {problem}. To fix that, {remedy}."
    )


def _name_of(op: Any) -> str:
    return str(op.name()).removeprefix(f"{_NAMESPACE}::").lstrip("_")


def _check_operator(op: Any) -> None:
    if op is torch.ops.torch_ascend_ops._bincount_bins.default:
        raise _refusal("bincount", "its number of bins depends on data", "pass size as an int")
    # Tracing decomposes these, so only a graph that was built by hand can hold one.
    if is_mutating(op) or not has_meta_kernel(op):
        raise _refusal(_name_of(op), "it has no kernel that returns a new tensor")


def _survives_float32(number: float, dtype: torch.dtype) -> bool:
    """Whether `number` rounds to the same `dtype` value if it is first rounded to float32."""
    import numpy as np  # torchair needs it, but this package does not.

    # torch rounds to bfloat16 through float32 anyway. On aarch64 it rounds to float16 directly.
    types: dict[torch.dtype, Any] = {torch.float16: np.float16, torch.float64: np.float64}
    rounded = types.get(dtype, np.float32)
    with np.errstate(over="ignore"):
        return bool(np.array_equal(rounded(np.float32(number)), rounded(number), equal_nan=True))


def _check_arguments(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """The callback gets what is not a tensor as a constant, and a float as float32."""
    graph_value = importlib.import_module("torchair.ge").Tensor
    given = dict(zip((parameter.name for parameter in parameters_of(op)), args, strict=False))
    given |= kwargs
    metas = {key: x.meta for key, x in given.items() if isinstance(x, graph_value)}
    dtypes = {meta.dtype for meta in metas.values() if isinstance(meta, torch.Tensor)}
    for key, value in given.items():
        if key in metas and not isinstance(metas[key], torch.Tensor):
            remedy = "pass a constant, or compile with dynamic=False"
            raise _refusal(_name_of(op), f"its argument {key} is symbolic", remedy)
        if isinstance(value, float) and not all(_survives_float32(value, x) for x in dtypes):
            problem = f"{key}={value} would be rounded to float32"
            raise _refusal(_name_of(op), problem, "pass a number that float32 holds exactly")


def _emit(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    result = _emitters[op](*args, **kwargs)
    first = result[0] if isinstance(result, tuple) else result
    # In a static graph CANN 9.1 runs a callback once and replays its launches. That would skip a
    # fallback to the CPU, and use temporaries that torch has freed.
    _private("utils").force_op_unknown_shape(first)
    # torchair derives the result's shape from new symbols, which the fake tensor cache confuses
    # with those of earlier nodes. It then only warns, and leaves GE without a shape.
    disable_fake_tensor_cache()
    infer = _private("infer_symbol_shape").infer_and_gen_sym_shape_silent
    infer(op, args, kwargs, result, [first.node])
    if "_inference_rule" not in first.node.attr:
        raise _refusal(_name_of(op), "torchair cannot derive the shape of its result")
    return result


def _converter_for(op: Any) -> Callable[..., Any]:
    def convert(*args: Any, **kwargs: Any) -> Any:
        _check_operator(op)
        if op not in _emitters:
            problem = "this torchair made no callback into our kernel"
            raise _refusal(_name_of(op), problem, f"upgrade torch_npu, {_LEAVE_GE}")
        _check_arguments(op, args, kwargs)
        return _emit(op, args, kwargs)

    return convert


def _register_converters() -> None:
    register = _private("fx2ge_converter").register_fx_node_ge_converter
    for op in overloads_in(_NAMESPACE):
        register(op)(_converter_for(op))


def _needs_callback(target: Any) -> bool:
    if getattr(target, "namespace", None) != _NAMESPACE or target in _emitters:
        return False
    # A converter that the user has registered replaces ours.
    return hasattr(target, "_ge_converter") and target._ge_converter.__module__ == __name__


def _build_callbacks(graph: torch.fx.Graph, graph_id: int) -> None:
    ops = list(dict.fromkeys(node.target for node in graph.nodes if _needs_callback(node.target)))
    if not ops:
        return
    for op in ops:
        _check_operator(op)
    codegen = _private("custom_op_codegen_common")
    schemas = [codegen.extract_schema_info(op) for op in ops]
    names = [codegen.make_ge_op_name(schema) for schema in schemas]
    source = _private("custom_op_codegen_cpp").generate_cpp_source(
        schemas, names, cpp_op_indices=set(range(len(ops)))
    )
    try:
        _private("custom_op_compiler").compile_and_load(source, f"{_NAMESPACE}_graph{graph_id}")
    except (RuntimeError, OSError, subprocess.TimeoutExpired) as error:
        problem = "torchair's callback, which needs g++ and CANN 9 or later, did not build"
        raise _refusal(", ".join(map(_name_of, ops)), problem) from error
    for op, schema, name in zip(ops, schemas, names, strict=True):
        _emitters[op] = codegen.build_common_converter(schema, name)


def _extend_prescan() -> None:
    """torchair builds a graph's callbacks in one go, but skips operators that have a converter."""
    module = _private("custom_op_pre_scan")
    build_others = module.prescan_and_compile_custom_ops

    def prescan(graph: torch.fx.Graph, graph_id: int) -> None:
        _build_callbacks(graph, graph_id)
        build_others(graph, graph_id)

    module.prescan_and_compile_custom_ops = prescan


# torchair imports its modules by these names, whichever name it was imported by itself.
after_import(f"{_GE}.fx2ge_converter", _register_converters)
after_import(f"{_GE}.custom_op_pre_scan", _extend_prescan)
