"""Stands in for CANN's graph engine (GE), below torchair's real front end.

GE graphs are built but never run: a compiled function runs the FX graph that each was made from.
"""

import importlib
import importlib.util
import re

# The inputs, outputs and attributes of some of CANN's operators that share a name with ours.
_registered = {
    "AddN": ({"x": "dynamic"}, {"y": "required"}, {"N": "VT_INT"}),
    "Ndtri": ({"x": "required"}, {"y": "required"}, {}),
    "PopulationCount": ({"x": "required"}, {"y": "required"}, {}),
    "Xlog1py": ({"x": "required", "y": "required"}, {"z": "required"}, {}),
}

graphs = []  # Each GE graph that has been called, once for each call.
callback_sources = []  # The C++ that torchair would have compiled.


def _get_registered_ir_def(name):
    if name not in _registered:
        return "ERROR", [], [], []
    return "SUCCESS", *(list(part.items()) for part in _registered[name])


def _compile_and_load(source, name, has_cpp_ops=True):
    callback_sources.append(source)
    for op in re.findall(r"^REG_AUTO_MAPPING_OP\((\w+)\);$", source, re.MULTILINE):
        assert op not in _registered, f"{op} is registered twice"
        _registered[op] = {}, {}, {}


def _call(self, *arguments):
    graphs.append(self.graph)
    return self.fx_graph(*arguments)


def install() -> None:
    """Imports torchair, and replaces what it needs from GE."""
    from torchair._ge_concrete_graph.fx2ge_converter import GeConcreteGraph
    from torchair.core import _torchair

    _torchair.InitializeGraphEngine = lambda options: None
    _torchair.check_cann_compat = lambda *operator: ""
    _torchair.get_registered_ir_def = _get_registered_ir_def
    GeConcreteGraph.__call__ = _call
    compiler = "torchair._ge_concrete_graph.custom_op_compiler"
    if importlib.util.find_spec(compiler):  # Older releases have no callback.
        importlib.import_module(compiler).compile_and_load = _compile_and_load
