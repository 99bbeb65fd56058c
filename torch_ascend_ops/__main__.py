"""``python -m torch_ascend_ops``: print diagnostics, and optionally check the NPU kernels."""

import argparse
import sys
from functools import partial

from ._diagnostics import has_npu, report
from ._loader import build
from ._selftest.cases import checks_of
from ._selftest.runner import selftest


def _main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m torch_ascend_ops",
        description="Print versions, the state of the NPU, and where each operator runs.",
    )
    parser.add_argument(
        "--selftest",
        nargs="*",
        metavar="NAME",
        help="compare these operators, or all, on the NPU and on the CPU",
    )
    names = parser.parse_args().selftest
    try:
        build.check_names(names or [], "--selftest")
    except ValueError as error:
        parser.error(str(error))
    print(report(), flush=True)
    if names is not None:
        if not has_npu():
            sys.exit("The self-test needs an NPU.")
        wanted = {name: partial(checks_of, name) for name in names or build.kernels}
        sys.exit(0 if selftest(wanted) else 1)


if __name__ == "__main__":
    _main()
