"""When the input ends, kill the processes and remove the folders that it left in use. `janitor.py` starts this.

A message is + or -, a process id or an absolute path, and NUL.
"""

import os
import sys

_ATTEMPTS = 20


def left_in_use() -> set[bytes]:
    names: set[bytes] = set()
    unfinished = b""
    while more := os.read(sys.stdin.fileno(), 1 << 16):
        *messages, unfinished = (unfinished + more).split(b"\0")
        for message in messages:
            if message.startswith(b"+"):
                names.add(message[1:])
            else:
                names.discard(message[1:])
    return names


def tidy(names: set[bytes]) -> None:
    # Imported late, since our parent waits for us to start.
    import contextlib
    import shutil
    import signal
    import time

    for pid in map(int, filter(bytes.isdigit, names)):
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(OSError):
                kill(pid, signal.SIGKILL)
    for folder in filter(os.path.isabs, names):
        for _ in range(_ATTEMPTS):  # a compiler that is dying may still write a file
            shutil.rmtree(folder, ignore_errors=True)
            if not os.path.lexists(folder):
                break
            time.sleep(0.05)


if __name__ == "__main__":
    # A time-out of CTest kills every descendant of the test, so the janitor must not be one.
    if os.fork() == 0 and (names := left_in_use()):
        tidy(names)
    os._exit(0)
