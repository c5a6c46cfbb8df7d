"""What a kernel's spec needs on the host: its name, its launch signature, its grid, and checks of its sizes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from rocke.core.refusal import choose, misfit, refuse

Signature = list[dict[str, str]]
Verdict = tuple[bool, str]  # whether a spec is valid, and "ok" or the reason why not


def kernel_name_join(prefix: str, *parts: object, flags: Mapping[str, object] | None = None) -> str:
    """The parts that are not empty, and the key of each flag that is true, joined by underscores."""
    words = [prefix, *parts, *(key for key, is_set in (flags or {}).items() if is_set)]
    return "_".join(str(word) for word in words if word not in ("", None)).replace("/", "_")


def ptr_type_str(dtype: str, addr_space: str = "global") -> str:
    """A pointer's type as a signature spells it, such as `ptr<f16, global>`."""
    return f"ptr<{'f16' if dtype == 'fp16' else dtype}, {addr_space}>"


def sig_param(name: str, dtype: str, addr_space: str = "global") -> dict[str, str]:
    """A signature's item for a pointer to this dtype."""
    return {"name": name, "type": ptr_type_str(dtype, addr_space)}


def sig_scalar(name: str, ty: str) -> dict[str, str]:
    """A signature's item for a scalar, which is an "i32", an "i64" or an "f32"."""
    return {"name": name, "type": choose("scalar type", ty, ("i32", "i64", "f32"))}


class SignatureBuilder:
    """Lists a kernel's parameters. Each call changes the builder, and returns it."""

    def __init__(self) -> None:
        self._items: Signature = []

    def ptr(self, name: str, dtype: str, addr_space: str = "global") -> Self:
        """Add a pointer to this dtype."""
        return self.extend([sig_param(name, dtype, addr_space)])

    def scalar(self, name: str, type: str) -> Self:
        """Add an "i32", an "i64" or an "f32"."""
        return self.extend([sig_scalar(name, type)])

    def extend(self, items: Iterable[Mapping[str, str]]) -> Self:
        """Add items that `sig_param` and `sig_scalar` made, or those of another signature."""
        self._items += map(dict, items)
        return self

    def build(self) -> Signature:
        """The parameters so far, as the list that `KernelLauncher` takes."""
        return list(map(dict, self._items))


def ceil_div(a: int, b: int) -> int:
    """a / b, rounded up."""
    if b < 1:
        raise misfit("ceil_div", "the divisor", b, "at least 1")
    return -(-a // b)


def align_up(n: int, mult: int) -> int:
    """The least multiple of `mult` that is at least `n`."""
    return ceil_div(n, mult) * mult


def next_power_of_two(n: int) -> int:
    return 1 << max(n - 1, 0).bit_length()


def ceil_div_grid(*dims: tuple[int, int]) -> tuple[int, int, int]:
    """The grid whose workgroups cover each (total, tile) pair, for x, y and z in turn."""
    if not 1 <= len(dims) <= 3:
        raise misfit("ceil_div_grid", "the number of (total, tile) pairs", len(dims), "1, 2 or 3")
    x, y, z, *_ = *(ceil_div(total, tile) for total, tile in dims), 1, 1
    return x, y, z


@dataclass(frozen=True)
class IOSpecRule:
    """A kernel whose `block_size` threads move `vec` elements at a time, perhaps of a row of `n_per_block`."""

    dtype: str
    block_size: int
    vec: int
    n_per_block: int | None = None
    max_elems_per_thread: int | None = None
    allowed_dtypes: tuple[str, ...] = ("f16", "fp16", "bf16")
    allowed_block_sizes: tuple[int, ...] = (64, 128, 256, 512, 1024)
    allowed_vecs: tuple[int, ...] = (2, 4, 8)


def validate_io(rule: IOSpecRule) -> Verdict:
    """Whether a spec's dtype, block size and vector length are allowed and divide its row, and if not, why."""
    if rule.dtype not in rule.allowed_dtypes:
        return False, f"unsupported dtype {rule.dtype!r}; use one of {rule.allowed_dtypes}"
    if rule.block_size not in rule.allowed_block_sizes:
        return False, f"block_size is {rule.block_size}, but must be one of {rule.allowed_block_sizes}"
    if rule.vec not in rule.allowed_vecs:
        return False, f"vec is {rule.vec}, but must be one of {rule.allowed_vecs}"
    if rule.n_per_block is not None:
        step = rule.block_size * rule.vec
        share = rule.n_per_block // rule.block_size
        if rule.n_per_block < 1 or rule.n_per_block % step:
            return (
                False,
                f"n_per_block is {rule.n_per_block}, but must be a multiple of block_size * vec, which is {step}",
            )
        if rule.max_elems_per_thread is not None and share > rule.max_elems_per_thread:
            return False, f"elems_per_thread is {share}, but must be at most {rule.max_elems_per_thread}"
    return True, "ok"


def choose_load_vec(tile_m: int, tile_n: int, tile_k: int, block_size: int, elem_bytes: int = 2) -> int:
    """The widest run, up to 16 bytes, in which the threads can share out the tiles of both operands evenly."""
    for vec in (16, 8, 4, 2, 1):
        is_even = all(rows * tile_k % (vec * block_size) == 0 for rows in (tile_m, tile_n))
        if vec * elem_bytes <= 16 and tile_k % vec == 0 and is_even:
            return vec
    raise refuse(f"{block_size} threads cannot share tiles of {tile_m} x {tile_k} and {tile_n} x {tile_k} evenly")
