"""The LLVM generations that the engines write text for."""

from typing import NamedTuple

TRIPLE = "amdgcn-amd-amdhsa"
DEFAULT_FLAVOR = "llvm22"


class Flavor(NamedTuple):
    name: str
    majors: range  # the LLVM versions that take this text
    datalayout: str

    @property
    def major(self) -> int:
        return int(self.name.removeprefix("llvm"))


def _layout(*, mangling: str = "", descriptor: str = "128:128:128:48", reserved: str = "") -> str:
    return (
        f"e-{mangling}p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32"
        f"-p8:{descriptor}-p9:192:256:256:32-{reserved}i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256"
        "-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
    )


_P10_TO_P15 = "".join(f"p{space}:32:32-" for space in range(10, 16))

FLAVORS = {
    flavor.name: flavor
    for flavor in (
        # In LLVM 21 a buffer descriptor's count of records is still an i32, so it takes the text of LLVM 20.
        Flavor("llvm20", range(22), _layout(descriptor="128:128")),
        Flavor("llvm22", range(22, 23), _layout()),
        Flavor("llvm23", range(23, 24), _layout(mangling="m:e-", reserved=_P10_TO_P15)),
        Flavor("llvm24", range(24, 25), _layout(mangling="m:e-", reserved=_P10_TO_P15)),
    )
}


def flavor_of_major(major: int) -> str | None:
    """The flavor that LLVM `major` takes; None for a version newer than any that we know."""
    return next((flavor.name for flavor in FLAVORS.values() if major in flavor.majors), None)


def flavors_from(first: str) -> tuple[str, ...]:
    """This flavor and all later ones, so that a guard also holds for a flavor that is added."""
    return tuple(flavor.name for flavor in FLAVORS.values() if flavor.major >= FLAVORS[first].major)


def first_flavor_from(major: int) -> str | None:
    """The oldest flavor whose compilers all read what LLVM `major` prints."""
    return next((flavor.name for flavor in FLAVORS.values() if flavor.major >= major), None)
