"""torch's device thread may release a backward pass after its caller has gone on.

The pass holds Python objects. If Python is exiting by then, it ends the thread inside a destructor,
and the process aborts. torch has no call that waits for the thread, so this asks Linux.
"""

import time
from pathlib import Path


def wait_until_idle() -> None:
    while any(map(_is_busy, Path("/proc/self/task").iterdir())):
        time.sleep(0.001)


def _is_busy(thread: Path) -> bool:
    # Reading gives up the GIL, so a thread that was asleep only for want of it shows as running.
    try:
        name, _, fields = (thread / "stat").read_bytes().rpartition(b") ")
    except (FileNotFoundError, ProcessLookupError):  # It has ended.
        return False
    return b"(pt_autograd_" in name and not fields.startswith(b"S")
