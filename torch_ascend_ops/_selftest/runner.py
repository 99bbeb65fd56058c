"""Run each operator's checks in a process of its own, so that no failure can reach the others."""

import multiprocessing
from collections.abc import Callable, Iterator, Mapping

from .._diagnostics import route_of, why_no_ascend950
from .._loader import disabled, left_out
from .checks import Check
from .comparison import run_checks

Checks = Callable[[], Iterator[Check]]

# For one check, which takes well under a second, and the start of the device before it.
SECONDS = 120


def _verdicts(checks: Checks, seconds: float) -> Iterator[tuple[str, str | None]]:
    """Yield the label of each check, and why it failed or None."""
    # The server imports torch once and starts no device, so it can be forked.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch_ascend_ops", "torch.testing"])
    inbox, outbox = context.Pipe(duplex=False)
    worker = context.Process(target=run_checks, args=(checks, outbox))
    worker.start()
    outbox.close()
    label = "at its start"
    try:
        while inbox.poll(seconds):
            event, text = inbox.recv()
            if event == "end":
                return
            if event == "start":
                label = text
            else:
                yield label, text if event == "failed" else None
        yield label, f"no answer in {seconds:g} seconds"
    except EOFError:
        worker.join(seconds)
        yield label, f"its process ended with status {worker.exitcode}"
    finally:
        worker.kill()
        worker.join(seconds)


def selftest(wanted: Mapping[str, Checks], seconds: float = SECONDS) -> bool:
    """Print a line for each check and then a summary. Return whether none failed."""
    passed: list[str] = []
    failed: list[str] = []
    try:
        for name, checks in wanted.items():
            if route_of(name) == "CPU":
                print(f"skip   {name}: {why_no_ascend950() or left_out[name]}", flush=True)
                continue
            for label, why in _verdicts(checks, seconds):
                line = f"ok     {name} {label}" if why is None else f"FAILED {name} {label}: {why}"
                print(line, flush=True)
                if why is not None and name not in failed:
                    failed.append(name)
            if name not in failed:
                passed.append(name)
    finally:  # After Ctrl-C too.
        not_run = len(wanted) - len(passed) - len(failed)
        print(f"Operators: {len(passed)} passed, {len(failed)} failed, {not_run} not run")
        if kernels := [name for name in failed if route_of(name) == "our kernel"]:
            print("To keep the failed kernels out of use:")
            print(f"export TORCH_ASCEND_OPS_DISABLE={','.join(sorted([*disabled, *kernels]))}")
    return not failed
