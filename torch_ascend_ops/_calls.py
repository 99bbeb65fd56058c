"""The way from a Python function to its operator."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.compiler import is_dynamo_compiling

from ._arguments import as_dtype, as_int, as_tensor, as_tensors
from ._loader import direct_call

_CHECKS = {
    "Tensor": as_tensor,
    "List[Tensor]": as_tensors,
    "int": as_int,
    "Optional[ScalarType]": as_dtype,
}


def make_call(name: str) -> Callable[..., Any]:
    """Return call(out, *arguments), which checks each argument against its type in the schema."""
    op = getattr(torch.ops.torch_ascend_ops, name)
    parameters = op.default._schema.arguments
    checks = [(_CHECKS[str(given.real_type)], given.name) for given in parameters]
    keywords = [given.name for given in parameters if given.kwarg_only]
    split = len(parameters) - len(keywords)
    direct = direct_call(name)
    direct_out = direct_call(f"{name}.out") if hasattr(op, "out") else direct

    def call(out: Tensor | None, *arguments: Any) -> Any:
        if not is_dynamo_compiling():
            if out is None:
                done = direct(*arguments)
            else:
                done = direct_out(*arguments[:split], out, *arguments[split:])
            if done is not None:
                return done
        values = [check(name, key, x) for (check, key), x in zip(checks, arguments, strict=True)]
        options = {key: x for key, x in zip(keywords, values[split:], strict=True) if x is not None}
        if out is None:
            return op.default(*values[:split], **options)
        return op.out(*values[:split], out=as_tensor(name, "out", out), **options)

    return call
