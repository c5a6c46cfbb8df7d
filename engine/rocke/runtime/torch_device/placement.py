"""Which tensors count as being on the pretend device. The mark is on the storage, so that views share it."""

from collections.abc import Iterator
from typing import Any

import torch

CUDA = torch.device("cuda", 0)
_MARK = "_rocke_on_device"


def names_cuda(device: Any) -> bool:
    """For anything that torch takes as a device."""
    if not isinstance(device, int | str | torch.device) or isinstance(device, bool):
        return False
    named = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
    if named.type == "cuda" and named.index:
        raise RuntimeError(f"invalid device ordinal: there is one emulated device, and no {named}")
    return bool(named.type == "cuda")


def _holder(tensor: torch.Tensor) -> Any:
    try:
        return tensor.untyped_storage()
    except (NotImplementedError, RuntimeError):  # a sparse tensor, or a wrapper of torch.func's
        return tensor


def is_on_device(tensor: torch.Tensor, guess: bool = False) -> bool:
    """`guess` is for a tensor that was made out of our sight."""
    return getattr(_holder(tensor), _MARK, guess)


def place(value: Any, on_device: bool = True) -> Any:
    """Say where the tensors in a result are. Memory never moves, so a view of an older tensor stays with that."""
    for tensor in tensors_in(value):
        if not tensor.is_meta and not hasattr(holder := _holder(tensor), _MARK):
            setattr(holder, _MARK, on_device)
    return value


def tensors_in(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, tuple | list | dict):
        for member in value.values() if isinstance(value, dict) else value:
            if isinstance(member, torch.Tensor | tuple | list | dict):
                yield from tensors_in(member)
