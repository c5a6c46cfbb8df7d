"""Give each process that calls HIP an emulator of its own, which is a fork of this process."""

import ctypes
import os
import secrets
import select
import signal
import socket
import traceback
from pathlib import Path

from rocke.runtime import journal
from rocke.runtime.hip_host import program
from rocke.toolchain.hipcc.building import RUNTIME_NAMES, runtime_folder

from .processes import SET_PARENT_DEATH_SIGNAL


class Emulators:
    def __init__(self, folder: Path, environment: dict[str, str]) -> None:
        """Adds to the environment what makes a program load our runtime, and find us."""
        self._environment = environment
        self._running: set[int] = set()
        name = f"rocke-run-{secrets.token_hex(16)}"
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(f"\0{name}")
        self._listener.listen(socket.SOMAXCONN)
        environment[program.VARIABLE] = name
        if runtime := runtime_folder():
            # The loader splits its lists at spaces and colons, which the path of an installation may have.
            for link in (*RUNTIME_NAMES, "libamdhip64.so"):
                (folder / link).symlink_to(runtime / (link if link in RUNTIME_NAMES else RUNTIME_NAMES[0]))
            self._extend("LD_LIBRARY_PATH", str(folder))
            self._extend("LD_PRELOAD", ":".join(str(folder / name) for name in RUNTIME_NAMES))
            self._extend("ASAN_OPTIONS", "verify_asan_link_order=0")

    def _extend(self, variable: str, first: str) -> None:
        self._environment[variable] = ":".join(filter(None, [first, self._environment.get(variable)]))

    def attend(self, seconds: float) -> None:
        """Waits so long for a process to connect."""
        if select.select([self._listener], [], [], seconds)[0]:
            with self._listener.accept()[0] as connection:
                if program.credentials_of(connection).user == os.getuid():
                    self._start(connection)

    def ended(self, process: int, status: int) -> None:
        """Any child of this process has."""
        if process in self._running and status:
            text = f"the emulator's process ended with status {status}; if that is -9, memory may have run out"
            journal.write(journal.Entry("finding", text), self._environment[journal.VARIABLE])
        self._running.discard(process)

    def is_one(self, process: int) -> bool:
        return process in self._running

    def _start(self, connection: socket.socket) -> None:
        from rocke.runtime.hip_host.runtime import serve

        if child := os.fork():
            self._running.add(child)
            return
        try:
            ctypes.CDLL(None).prctl(SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)
            os.setpgid(0, 0)  # a key that interrupts the program is not for us
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)
            self._listener.close()
            os.environ.update({name: value for name, value in self._environment.items() if name.startswith("ROCKE_")})
            serve(connection, os.environ["ROCKE_ARCH"], os.environ[journal.VARIABLE])
        except BaseException:
            os.write(2, traceback.format_exc().encode())
            os._exit(1)
        os._exit(0)
