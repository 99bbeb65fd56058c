"""The way from a Python function to its operator."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ._arguments import as_int, as_tensor, as_tensors
from ._loader import direct_call

_CHECKS = {"Tensor": as_tensor, "List[Tensor]": as_tensors, "int": as_int}


def make_call(name: str) -> Callable[..., Any]:
    """Return call(out, *arguments), which checks each argument against its type in the schema."""
    op = getattr(torch.ops.torch_ascend_ops, name)
    checks = [(_CHECKS[str(given.type)], given.name) for given in op.default._schema.arguments]
    direct = direct_call(name)
    direct_out = direct_call(f"{name}.out") if hasattr(op, "out") else direct

    def call(out: Tensor | None, *arguments: Any) -> Any:
        if not is_dynamo_compiling():
            done = direct(*arguments) if out is None else direct_out(*arguments, out)
            if done is not None:
                return done
        values = [check(name, key, x) for (check, key), x in zip(checks, arguments, strict=True)]
        if out is None:
            return op.default(*values)
        return op.out(*values, out=as_tensor(name, "out", out))

    return call
