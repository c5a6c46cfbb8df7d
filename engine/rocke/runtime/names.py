"""Between the names in C++ source and the symbols in LLVM text."""

import re
from collections.abc import Collection

_CHOSEN = "rocke_chosen_kernel"


def mentioning(source: str, name: str | None) -> str:
    """HIP source in which clang itself looks up a name such as `sum<float, 256>` or `ns::sum`, and instantiates it."""
    if not name or not re.search("<|::", name):
        return source
    return f'{source}\n\n#line 1 "name="\n__attribute__((used, device)) auto {_CHOSEN} = &{name};\n'


def symbol_of(text: str, name: str | None) -> str | None:
    """What that name stood for, in the LLVM text made from such source."""
    found = re.search(rf'^@{_CHOSEN} = .*? @"?([^\s",)]+)', text, re.MULTILINE) if _CHOSEN in text else None
    return found[1] if found else name


def plain_name(symbol: str) -> str:
    """The name in the source, for a C++ function or for a function's static variable."""
    if not symbol.startswith("_Z"):
        return symbol
    if symbol.startswith("_ZZ"):
        for local in re.finditer(r"E(?=(\d{1,4})(\D.*))", symbol):
            if re.fullmatch(r"(_\d|__\d+_)?(\.\d+)?", local[2][int(local[1]) :]) and len(local[2]) >= int(local[1]):
                return local[2][: int(local[1])]
        return symbol
    name = symbol
    rest = symbol[2:].lstrip("NL")
    while length := re.match(r"\d{1,4}", rest):
        name = rest[length.end() :][: int(length[0])]
        rest = rest[length.end() + int(length[0]) :]
        if symbol[2] != "N":
            break
    return name


def fits(symbol: str, name: str) -> bool:
    """Whether a name, perhaps with some of its namespaces, may stand for the symbol."""
    *namespaces, last = name.split("::")
    mangled = "L?".join(f"{len(part)}{re.escape(part)}" for part in (*namespaces, last))
    return plain_name(symbol) == last and (not namespaces or re.search(mangled, symbol) is not None)


def pick(symbols: Collection[str], name: str | None) -> str:
    """The one kernel that answers to `name`, as its symbol or as its name in the source. None fits any."""
    matches = [name] if name and name in symbols else [each for each in symbols if name in (None, plain_name(each))]
    if len(matches) == 1:
        return matches[0]
    if not symbols:
        raise ValueError(
            "the text defines no kernel: no amdgpu_kernel in LLVM, no __global__ function in HIP"
            "; for a template, give its arguments, as in name='sum<float, 256>'"
        )
    problem = "several kernels fit" if matches else f"there is no kernel {name!r}"
    plain = [plain_name(each) for each in symbols]
    if len(set(plain)) == len(plain):
        raise ValueError(f"{problem}; name= takes one of: {', '.join(plain)}")
    raise ValueError(
        f"{problem}; name= takes one of: {', '.join(symbols)}; "
        "load_hip also takes a template's arguments, as in 'sum<float, 256>'"
    )
