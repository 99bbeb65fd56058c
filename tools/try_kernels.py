"""Compile every kernel with bisheng, and print a line for each. It needs no device and no torch."""

import re
import sys
from pathlib import Path

import aclnn_library
from ninja_plan import Plan, log_of

# What --cce-res-usage prints for each function.
STACK = re.compile(r"Function properties for (\S+):.*?Stack size: (\d+) bytes", re.DOTALL)
# Only in these does a stack mean that registers have spilled.
VECTOR_FUNCTION = re.compile(r"_simt_entry$|\.vector\.thread$")


def stack_use(log: str) -> str:
    stacks = [(bool(VECTOR_FUNCTION.search(name)), int(size)) for name, size in STACK.findall(log)]
    largest = {
        kind: max((size for is_vector, size in stacks if is_vector == wanted), default=None)
        for kind, wanted in (("vector", True), ("scalar", False))
    }
    sizes = [f"{size} bytes in {kind} code" for kind, size in largest.items() if size is not None]
    return f"stack: {', '.join(sizes) or 'not reported'}{' (SPILLS)' if largest['vector'] else ''}"


def first_error(log: str) -> str:
    lines = log.splitlines()
    return next((line for line in lines if "error" in line.lower()), lines[-1]).strip()


def main() -> None:
    if missing := aclnn_library.missing_tools():
        sys.exit(f"These are missing: {', '.join(missing)}. Source CANN's set_env.sh first.")
    print(
        f"Compiling with CANN {aclnn_library.cann_version()} in {aclnn_library.toolkit()}",
        flush=True,
    )
    plan = Plan(Path("build/kernels"))
    library = aclnn_library.Library(plan, ["--cce-res-usage"])
    plan.run()
    failed = library.failed()
    for name, built in library.objects.items():
        log = log_of(built)
        verdict = f"FAILED  {first_error(log)}" if name in failed else f"ok      {stack_use(log)}"
        print(f"{name:18}{verdict}")
    linked, log = library.link(plan.folder)
    print(f"{'link':18}" + ("ok" if linked else f"FAILED\n{log}"))
    total = len(library.objects)
    print(f"{total - len(failed)} of {total} kernels compiled. Logs: {plan.folder}/kernels/*.log")
    sys.exit(0 if linked and not failed else 1)


if __name__ == "__main__":
    main()
