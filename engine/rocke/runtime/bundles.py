"""Find a target's code objects in a file: one of them, an offload bundle, or a program that holds bundles."""

import contextlib
import functools
import re
from collections.abc import Iterator

from rocke.data.targets import TARGETS, Target
from rocke.toolchain import CodeObject, offload_bundle

from .errors import UnsupportedCode
from .names import pick

_ELF = b"\x7fELF"
_AMDGPU, _SHARED_OBJECT = 224, 3
_PROCESSORS = {target.elf_number: target.name for target in TARGETS.values()}


def is_code_object(data: bytes) -> bool:
    return data.startswith(_ELF) and int.from_bytes(data[18:20], "little") == _AMDGPU


def target_of(image: bytes) -> str:
    """The target that a code object was compiled for."""
    if not is_code_object(image):
        raise ValueError("this is no AMD GPU code object")
    return _processor(image)


def _processor(image: bytes) -> str:
    number = int.from_bytes(image[48:49])
    return _PROCESSORS.get(number, f"the processor number {number:#x}")


def runs_on(processor: str, target: Target) -> bool:
    is_generic = processor.endswith("generic") and processor in TARGETS
    return processor == target.name or (is_generic and TARGETS[processor].isa == target.isa)


@contextlib.contextmanager
def reading() -> Iterator[None]:
    try:
        yield
    except UnsupportedCode:
        raise
    except Exception as error:  # pyelftools and msgpack raise all kinds on bad bytes
        raise ValueError(f"the code object is cut off or damaged ({type(error).__name__}: {error})") from None


def _bundled(data: bytes) -> Iterator[bytes]:
    for found in re.finditer(b"%b|%b[\2\3]\0" % (offload_bundle.MAGIC, offload_bundle.COMPRESSED), data):
        yield from (read() for read in offload_bundle.entries(offload_bundle.reader_of(data, found.start())).values())


def images_in(data: bytes, target: Target) -> list[bytes]:
    with reading():
        images = [data] if is_code_object(data) else list(filter(is_code_object, _bundled(data)))
    if not images:
        raise ValueError("this is no AMD GPU code object, no offload bundle, and no program that holds one")
    if any(len(image) < 64 for image in images):
        raise ValueError("the code object is cut off within its header")
    if any(int.from_bytes(image[16:18], "little") != _SHARED_OBJECT for image in images):
        raise ValueError("the code object is not linked; link it with ld.lld -shared")
    if fitting := [image for image in images if runs_on(_processor(image), target)]:
        return fitting
    compiled_for = ", ".join(sorted(set(map(_processor, images))))
    raise ValueError(f"the code was compiled for {compiled_for}, but the device is {target.name}")


@functools.lru_cache(4)
def _kernels_by_image(data: bytes, target: Target) -> dict[bytes, list[str]]:
    images = images_in(data, target)
    with reading():
        return {image: [str(each[".name"]) for each in CodeObject(image, "").metadata] for image in images}


def image_with(data: bytes, target: Target, name: str | None) -> bytes:
    """The one that has the kernel. A program has a code object for each of its source files."""
    kernels = _kernels_by_image(data, target)
    if len(kernels) == 1:
        return next(iter(kernels))
    symbol = pick(dict.fromkeys(each for symbols in kernels.values() for each in symbols), name)
    return next(image for image, symbols in kernels.items() if symbol in symbols)
