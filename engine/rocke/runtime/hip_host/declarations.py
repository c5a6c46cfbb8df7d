"""The numbers and layouts of the host API, read from the header that declares them to programs."""

import re
from typing import Any

import numpy as np

from rocke.toolchain.hip_headers import OWN_FOLDER

_TEXT = re.sub(r"//.*", "", (OWN_FOLDER / "hip/detail/host_types.h").read_text("utf-8"))
_MEMBER = re.compile(r"\s*(?:const )?([\w*]+) (.+)", re.DOTALL)
_DECLARATOR = re.compile(r"(\w+)(?:\[(\d+)\])?")


def _enumerators() -> dict[str, int]:
    numbers = {}
    for body in re.findall(r"typedef enum \w+ \{(.*?)\}", _TEXT, re.DOTALL):
        number = -1
        for name, given in re.findall(r"(\w+)(?: = (\d+))?", body):
            number = numbers[name] = int(given) if given else number + 1
    return numbers


def _layouts() -> dict[str, np.dtype[Any]]:
    plain = {"char": "u1", "int": "<i4", "unsigned": "<u4", "size_t": "<u8", "dim3": "3<u4", "hipDeviceArch_t": "<u4"}
    layouts: dict[str, np.dtype[Any]] = {name: np.dtype(code) for name, code in plain.items()}
    layouts |= dict.fromkeys(re.findall(r"typedef enum (\w+)", _TEXT), layouts["int"])
    for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\n\}", _TEXT, re.DOTALL):
        if name not in layouts:
            layouts[name] = _struct_layout(body, layouts)
    return layouts


def _struct_layout(body: str, known: dict[str, np.dtype[Any]]) -> np.dtype[Any]:
    members = []
    for declaration in body.split(";"):
        if found := _MEMBER.match(declaration):
            type, declarators = found.groups()
            layout = known.get(type, known["size_t"])  # any other type is a pointer
            for member, length in _DECLARATOR.findall(declarators):
                shape = (int(length),) if length else ()
                members.append((member, layout, shape))
    return np.dtype(members, align=True)


NUMBERS = _enumerators()
LAYOUTS = _layouts()


class HipError(Exception):
    """A call returns this error, such as "InvalidValue", to the program."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.code = NUMBERS[f"hipError{name}"]


def require(holds: object, error: str = "InvalidValue") -> None:
    if not holds:
        raise HipError(error)
