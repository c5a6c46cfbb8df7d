"""Write the entry points of our libamdhip64, and its version script, into the working folder.

Each function of symbols.txt hands its name to the emulator's process, with its arguments if our header declares it.
Those that local.cpp defines are left to it.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

HERE = Path(__file__).parent
PROTOTYPE = re.compile(r"^(hipError_t|int) (\w+)\(([^;]*)\);", re.MULTILINE)


def versions() -> dict[str, list[str]]:
    text = re.sub(r"#.*", "", (HERE / "symbols.txt").read_text("utf-8"))
    return {version: names.split() for version, names in re.findall(r"^(\S+):((?:\n .*)*)", text, re.MULTILINE)}


def entry_points(headers: Path) -> Iterator[str]:
    functions = (headers / "hip/detail/host_functions.h").read_text("utf-8")
    declarations = re.sub(r"__ROCKE_DEFAULT\(\w+\)", "", functions)
    prototypes = {name: (result, parameters) for result, name, parameters in PROTOTYPE.findall(declarations)}
    local = set(re.findall(r"^ROCKE_ENTRY [^(]*?(\w+)\(", (HERE / "local.cpp").read_text("utf-8"), re.MULTILINE))
    yield '#include "hip_host/connection.hpp"\nusing namespace rocke::hip_host;'
    for name in sorted({name for names in versions().values() for name in names} - local):
        result, parameters = prototypes.get(name.removesuffix("_spt"), ("hipError_t", "void"))
        arguments = [] if parameters == "void" else re.findall(r"(\w+)\s*(?:,|$)", parameters)
        call = ", ".join([f'"{name}"', *arguments])
        yield f"ROCKE_ENTRY {result} {name}({parameters}) {{ return forward<{result}>({call}); }}"

    errors = re.findall(r"\b(hipSuccess|hipError[A-Z]\w+) = ", (headers / "hip/detail/host_types.h").read_text("utf-8"))
    yield "const char* rocke::hip_host::name_of(hipError_t error) {"
    yield from (f'  if (error == {name}) return "{name}";' for name in errors)
    yield '  return "hipErrorUnknown";\n}'


def version_script() -> Iterator[str]:
    for version, names in versions().items():
        if version != "unversioned":
            yield f"{version} {{ {' '.join(f'{name};' for name in names)} }};"


if __name__ == "__main__":
    Path("entry_points.cpp").write_text("\n".join(entry_points(Path(sys.argv[1]))) + "\n", "utf-8")
    Path("versions.map").write_text("\n".join(version_script()) + "\n", "utf-8")
