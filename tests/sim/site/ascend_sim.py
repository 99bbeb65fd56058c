"""Lets a test look inside the simulated device. Importable only under tests/sim/run.py."""

import ctypes

_runtime = ctypes.CDLL("libascendcl.so")
_runtime.sim_any_device_initialised.restype = ctypes.c_bool
_CounterVisitor = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int64)


def counters() -> dict[str, int]:
    """Every counter so far. Work that is still queued is not in them, so synchronise first."""
    values = {}
    _runtime.sim_visit_counters(_CounterVisitor(values.__setitem__))
    return {name.decode(): value for name, value in values.items()}


def set_setting(name: str, value: int) -> None:
    """Changes what `sim::setting(name)` returns, also to work that is already queued."""
    _runtime.sim_set_setting(name.encode(), ctypes.c_int64(value))


def any_device_initialised() -> bool:
    return _runtime.sim_any_device_initialised()


def record_stock_calls() -> None:
    """From now on, counts the stock calls and the waits inside our operators."""
    ctypes.CDLL("libsim_stock.so").sim_record_stock_calls()
