"""The child process of `install`: fetch.py PREFIX DOWNLOADS SPEC...

py-rattler cannot be interrupted from Python, and sometimes aborts the interpreter at exit, so it gets its own process.
"""

import asyncio
import os
import sys
import threading
from pathlib import Path

import rattler

# Run-time libraries for host programs, which the packages ask for and device code never needs.
_UNNEEDED = ("compiler-rt", "libgomp", "llvm-openmp", "_openmp_mutex")
_PATIENCE = 60  # seconds; a firewall that drops packets would otherwise hold us for much longer


class Progress(rattler.InstallerReporter):
    def __init__(self, total: int) -> None:
        self.total = total
        self.names: list[str] = []

    def on_link_start(self, operation: int, package_name: str) -> int:
        self.names.append(package_name)
        report(f"{len(self.names)}/{self.total} {package_name}")
        return operation


def report(message: str) -> None:
    sys.stdout.write(f"progress: {message}\n")
    sys.stdout.flush()


async def fetch(prefix: Path, downloads: Path, specs: list[str]) -> None:
    report("reading the channel's index")
    gateway = rattler.Gateway(cache_dir=downloads / "index")
    solving = rattler.solve(["conda-forge"], specs, gateway, virtual_packages=rattler.VirtualPackage.detect())
    solved = await asyncio.wait_for(solving, _PATIENCE)
    records = [record for record in solved if not record.name.normalized.startswith(_UNNEEDED)]
    report(f"fetching {len(records)} packages, {sum(record.size or 0 for record in records) / 1e6:.0f} MB")
    progress = Progress(len(records))  # type: ignore[abstract]
    await rattler.install(records, prefix, cache_dir=downloads / "packages", reporter=progress)


def exit_with_parent() -> None:
    """The parent holds the lock, so we must not outlive it. Its death closes our input."""
    sys.stdin.read()
    os._exit(1)


def main(prefix: str, downloads: str, *specs: str) -> None:
    threading.Thread(target=exit_with_parent, daemon=True).start()
    try:
        asyncio.run(fetch(Path(prefix), Path(downloads), list(specs)))
    except Exception as error:
        print(str(error) or f"no answer in {_PATIENCE} s", flush=True)
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
