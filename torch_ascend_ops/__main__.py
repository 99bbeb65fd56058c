"""``python -m torch_ascend_ops``: print diagnostics, and optionally check the NPU kernels."""

import argparse
import sys
from functools import partial

from ._diagnostics import report, why_no_ascend950
from ._loader import build
from ._selftest.cases import checks_of
from ._selftest.runner import selftest


def _main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m torch_ascend_ops",
        description="Print versions, the instruction set, threads and the state of the NPU.",
    )
    parser.add_argument(
        "--selftest",
        nargs="*",
        metavar="NAME",
        help="compare the NPU kernels of these operators, or of all, with the CPU's",
    )
    names = parser.parse_args().selftest
    try:
        build.check_names(names or [], "--selftest")
    except ValueError as error:
        parser.error(str(error))
    print(report(), flush=True)
    if names is not None:
        if why_no_ascend950():
            sys.exit("The self-test needs an Ascend950.")
        wanted = {name: partial(checks_of, name) for name in names or build.kernels}
        sys.exit(0 if selftest(wanted) else 1)


if __name__ == "__main__":
    _main()
