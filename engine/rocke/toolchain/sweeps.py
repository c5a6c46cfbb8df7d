"""Judge many texts on all cores. Starting the linker costs more than compiling a small kernel, so cells share one."""

import concurrent.futures
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from . import process, steps
from .compiler import Toolchain, recall, remember
from .verdict import CompileError, Verdict

_LARGEST_BATCH = 64
_MOST_JOBS = 32


class Cell(NamedTuple):
    text: str
    arch: str
    lang: str = "llvm"


def default_jobs() -> int:
    return min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, _MOST_JOBS)


def sweep(
    toolchain: Toolchain, cells: Sequence[Cell], *, jobs: int | None = None, advance: Callable[[], None] = lambda: None
) -> list[Verdict]:
    """The verdicts of `Toolchain.verdict`, in order, but without their code. `advance` is called once for each cell."""
    jobs = jobs or default_jobs()
    work = _Sweep(toolchain, cells, advance)
    size = min(_LARGEST_BATCH, len(cells) // jobs + 1)
    # The linker takes only objects of one target.
    by_arch: dict[str, list[int]] = {}
    for index, cell in enumerate(cells):
        by_arch.setdefault(cell.arch, []).append(index)
    batches = [group[start : start + size] for group in by_arch.values() for start in range(0, len(group), size)]
    with concurrent.futures.ThreadPoolExecutor(jobs) as executor:
        futures: list[concurrent.futures.Future[None]] = []
        try:
            futures.extend(executor.submit(work.judge, batch) for batch in batches)
            for future in futures:
                future.result()
        finally:
            work.stopping.set()
            while concurrent.futures.wait(futures, timeout=0.02).not_done:
                for thread in list(work.threads):
                    process.interrupt(thread)
    return [work.verdicts[index] for index in range(len(cells))]


class _Sweep:
    def __init__(self, toolchain: Toolchain, cells: Sequence[Cell], advance: Callable[[], None]) -> None:
        self.toolchain = toolchain
        self.cells = cells
        self.advance = advance
        self.verdicts: dict[int, Verdict] = {}
        self.threads: set[int] = set()
        self.stopping = threading.Event()

    def judge(self, batch: list[int]) -> None:
        self.threads.add(threading.get_ident())
        with steps.scratch() as folder:
            compiled = {}
            for index in batch:
                if self.stopping.is_set():
                    return
                if key := self._compile(index, folder):
                    compiled[index] = key
                self.advance()
            if compiled:
                self._link(compiled, folder, self.cells[batch[0]].arch)

    def _compile(self, index: int, folder: Path) -> str | None:
        """Leave INDEX.o and return the cell's key, unless its verdict is settled without a link."""
        text, arch, lang = self.cells[index]
        key = None
        try:
            text = self.toolchain.as_llvm(text, arch, lang)
            key = self.toolchain.key_of_text("sweep", text, arch)
            if known := recall(key):
                self.verdicts[index] = known
                return None
            self.toolchain.compile(folder, text, arch)
        except CompileError as error:
            self.verdicts[index] = remember(key, error.verdict) if key else error.verdict
            return None
        (folder / "kernel.o").rename(folder / f"{index}.o")
        return key

    def _link(self, keys: dict[int, str], folder: Path, arch: str) -> None:
        # One cell cannot lend another a symbol: `compile` has refused every text that uses one it does not define.
        assert self.toolchain.linker
        verdict = Verdict("accepted")
        try:
            steps.link(self.toolchain.linker, folder, arch, "-zmuldefs", *(f"{index}.o" for index in keys))
        except CompileError as error:
            verdict = error.verdict
        for index, key in keys.items():
            if verdict.status == "accepted" or len(keys) == 1:
                self.verdicts[index] = remember(key, verdict)
            elif not self.stopping.is_set():
                self._link({index: key}, folder, arch)
