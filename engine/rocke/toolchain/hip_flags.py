"""The compiler flags of HIP source.

They travel in a comment at the end of the text, so that all that compiles, caches or compares text heeds them. Only the
flags of the tables below can be carried, so no text can make clang load a plugin or write a file.
"""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

Flags = Iterable[str | os.PathLike[str]]

_MARK = "// rocke: flags "
_CARRIED = re.compile(rf"^{_MARK}(\[.*\])$", re.MULTILINE)

# Each takes a value, in the same word or in the next.
_TAKES_A_MACRO = ("-D", "-U")
_TAKES_A_FOLDER = ("-I", "-isystem", "-iquote", "-idirafter")
_TAKES_A_HEADER = ("-include", "-imacros")
# These choose the output, the target or the optimisation, which are the device's to choose, or concern only the host.
_IGNORED_WITH_NEXT = ("-o", "-x", "-MF", "-MT", "-MQ", "-mllvm", "-Xarch_host", "-Xlinker", "-L", "-l")
_IGNORED = re.compile(
    r"-[cw]|-[OgWMLlR].*|-x.+|-pthread|-pipe|-pedantic.*|--?(offload|cuda|hip|rocm|amdgpu|driver|gcc|no-offload)-.*"
    r"|-f(no-)?(PI[CE]|pi[ce]|gpu-rdc|openmp.*|lto.*|visibility.*|diagnostics.*|color.*|stack.*|sanitize.*|cf-prot.*)"
    r"|-f(file|debug)-prefix-map=.*|-m(arch|tune|code-object-version)=.*|-m(64|avx.*|sse.*|f16c|fma)|-parallel-jobs=.*"
)
_KEPT = re.compile(
    r"--?std=[\w+]+|-[fm][a-z][\w-]*|-ffp-contract=[\w-]+|-f(template|constexpr|bracket)-[a-z-]+=\d+"
    r"|--gpu-max-threads-per-block=\d+"
)


def checked(flags: Flags, folder: Path | None = None) -> tuple[str, ...]:
    """Those that bear on device code, with paths that no longer depend on the working folder."""
    if isinstance(flags, str):
        raise TypeError(f"flags is a list, such as {shlex.split(flags)!r}, but got one string")
    return tuple(_checked((os.fspath(flag) for flag in flags), folder or Path.cwd()))


def _checked(words: Iterator[str], folder: Path) -> Iterator[str]:
    for word in words:
        if option := next(filter(word.startswith, _TAKES_A_MACRO + _TAKES_A_FOLDER + _TAKES_A_HEADER), None):
            value = word.removeprefix(option) or next(words, "")
            if not value:
                raise ValueError(f"the flag {option} needs a value")
            is_path = option in _TAKES_A_FOLDER or (option in _TAKES_A_HEADER and (folder / value).is_file())
            yield option + (str(folder / value) if is_path else value)
        elif word in _IGNORED_WITH_NEXT:
            next(words, None)
        elif word == "-Xarch_device" or _IGNORED.fullmatch(word):
            continue
        elif _KEPT.fullmatch(word):
            yield word
        else:
            raise ValueError(f"flags takes macros, include paths, -std= and -f or -m switches, but not {word!r}")


def attach(text: str, flags: Flags) -> str:
    kept = checked(flags)
    return f"{text}\n\n{_MARK}{json.dumps(kept)}\n" if kept else text


def detach(text: str) -> str:
    return text.partition(f"\n\n{_MARK}")[0]


def carried_by(text: str) -> tuple[str, ...]:
    return checked(flag for listed in _CARRIED.findall(text) for flag in json.loads(listed))


def recorded_for(source: Path, database: Path) -> tuple[str, ...]:
    """The flags that a compile_commands.json has for a file. `database` may also be the folder that holds it."""
    if database.is_dir():
        database /= "compile_commands.json"
    try:
        for entry in json.loads(database.read_bytes()):
            folder = (database.parent / entry["directory"]).absolute()
            if (folder / entry["file"]).resolve() == source.resolve():
                words = entry.get("arguments") or shlex.split(entry["command"])
                break
        else:
            raise LookupError
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{database} is not a compilation database: {error!r}") from None
    except LookupError:
        raise ValueError(f"{database} has no command for {source}") from None
    # The compiler, and a launcher such as ccache, come before the first flag.
    first = next((position for position, word in enumerate(words) if word.startswith("-")), len(words))
    file = os.path.normpath(folder / entry["file"])
    return checked((word for word in words[first:] if os.path.normpath(folder / word) != file), folder)
