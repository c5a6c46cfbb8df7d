"""Moving values between the lanes of a wave, and between the bytes of a word."""

from collections.abc import Callable, Sequence
from typing import cast

from rocke.core.builder.arithmetic import require_type
from rocke.core.builder.vectors import Vectors
from rocke.core.nodes import Value
from rocke.core.refusal import choose, misfit, quoted
from rocke.core.types import F32, F64, I32, VectorType


class CrossLane(Vectors):
    def _on_words(self, v: Value, move: Callable[[Value], Value]) -> Value:
        """Apply a move that takes an i32 to an i32, an f32 or an f64."""
        if v.type is F64:
            words = self.bitcast(v, VectorType(I32, 2))
            return self.bitcast(self.vec_pack([move(self.vec_extract(words, half)) for half in (0, 1)], I32), F64)
        return move(v) if v.type is I32 else self.bitcast(move(self.bitcast(v, I32)), F32)

    def readfirstlane(self, v: Value) -> Value:
        """The value in the lowest active lane, for the whole wave."""
        return self._value("tile.readfirstlane", v)

    def pin_sgpr(self, v: Value) -> Value:
        """The value in the lowest active lane, held in a scalar register."""
        return self._value("tile.pin_sgpr", v)

    def to_sgpr_u32(self, v: Value) -> Value:
        """`readfirstlane`, then `pin_sgpr`."""
        return self.pin_sgpr(self.readfirstlane(v))

    def readlane(self, v: Value, lane: Value) -> Value:
        """The value in one lane, whose index is the same for the whole wave."""
        return self._value("tile.readlane", v, lane)

    def writelane(self, uniform_val: Value, lane: Value, passthrough: Value) -> Value:
        """`uniform_val` in one lane, and `passthrough` in the others."""
        return self._value("tile.writelane", uniform_val, lane, passthrough)

    def wave_all(self, predicate: Value) -> Value:
        """1 if the predicate holds in every lane of a full wave, else 0."""
        return self._value("tile.wave_all", predicate)

    def wave_any(self, predicate: Value) -> Value:
        """1 if the predicate holds in some active lane, else 0."""
        return self._value("tile.wave_any", predicate)

    def wave_ballot(self, predicate: Value) -> Value:
        """An i64 with the bit of each active lane in which the predicate holds."""
        return self._value("tile.wave_ballot", predicate)

    def wave_reduce(self, v: Value, reduce_op: str, *, strategy: int = 0) -> Value:
        """Combine the active lanes: fmax or fadd for f32, and add, max or min for i32 (llvm22 on).

        AMD's own build of LLVM 22 has only those for i32.
        """
        return self._value("tile.wave_reduce", v, reduce_op=reduce_op, strategy=strategy)

    def warp_shuffle_xor(self, v: Value, lane_xor: int) -> Value:
        """The i32, f32 or f64 in lane `id ^ lane_xor`."""
        require_type("warp_shuffle_xor", "v", v, I32, F32, F64)
        if 1 <= lane_xor <= 31:
            return self._on_words(v, lambda word: self.ds_swizzle_xor(word, lane_xor))
        address = self.shl(self.xor(self.lane_id(), self.const_i32(lane_xor)), self.const_i32(2))
        return self._on_words(v, lambda word: self.ds_bpermute(address, word))

    def warp_shuffle_xor_dpp(self, v: Value, lane_xor: int) -> Value:
        """`warp_shuffle_xor` of an i32 or an f32 within 16 lanes, by DPP."""
        require_type("warp_shuffle_xor_dpp", "v", v, I32, F32)
        return self._on_words(v, lambda word: self.dpp_xor(word, lane_xor))

    def warp_shuffle_xor_quad(self, v: Value, xor_mask: int) -> Value:
        """`warp_shuffle_xor` of an i32 or an f32 by 1 or 2."""
        require_type("warp_shuffle_xor_quad", "v", v, I32, F32)
        if xor_mask not in (1, 2):
            raise misfit("warp_shuffle_xor_quad", "xor_mask", quoted(xor_mask), "1 or 2")
        return self._on_words(v, lambda word: self.quad_perm(word, [lane ^ xor_mask for lane in range(4)]))

    def vop2_f32_dpp_xor(self, v: Value, xor_mask: int, mnemonic: str) -> Value:
        """One step of a butterfly: "v_max_f32" or "v_add_f32" of v and its `warp_shuffle_xor_dpp`."""
        require_type("vop2_f32_dpp_xor", "v", v, F32)
        steps = {"v_max_f32": self.fmax, "v_add_f32": self.fadd}
        return steps[choose("mnemonic", mnemonic, steps)](v, self.warp_shuffle_xor_dpp(v, xor_mask))

    def dpp_xor(self, data: Value, xor_mask: int) -> Value:
        """The i32 in lane `id ^ xor_mask`, within 16 lanes. gfx9 has only the masks 1, 2, 3, 7, 8 and 15."""
        return self._value("tile.dpp_xor", data, xor_mask=xor_mask)

    def quad_perm(self, data: Value, perm: Sequence[int]) -> Value:
        """Lane i of each four takes the i32 of lane `perm[i]`."""
        if len(perm) != 4 or not set(perm) <= {0, 1, 2, 3}:
            raise misfit("quad_perm", "perm", quoted(perm), "four values in 0..3")
        return self._value("tile.quad_perm", data, ctrl=sum(source << (2 * lane) for lane, source in enumerate(perm)))

    def mov_dpp(
        self, data: Value, *, row_shr: int | None = None, row_shl: int | None = None, bound_ctrl: bool = False
    ) -> Value:
        """Slide an i32 along each 16 lanes. A lane with no source keeps its own value, or with `bound_ctrl` gets 0."""
        return self._value("tile.mov_dpp", data, row_shr=row_shr, row_shl=row_shl, bound_ctrl=bool(bound_ctrl))

    def mov_dpp8(self, data: Value, sel: int) -> Value:
        """Shuffle each 8 lanes: three bits of `sel` name the source of each (gfx11 on)."""
        return self._value("tile.mov_dpp8", data, sel=sel)

    def ds_bpermute(self, addr: Value, data: Value) -> Value:
        """The i32 in lane `addr / 4`."""
        return self._value("tile.ds_bpermute", addr, data)

    def ds_bpermute_b64(self, addr: Value, data: Value) -> Value:
        """The i64 in lane `addr / 4`."""
        return self._value("tile.ds_bpermute_b64", addr, data)

    def ds_swizzle(self, data: Value, offset: int) -> Value:
        """Shuffle each 32 lanes by the instruction's raw pattern."""
        return self._value("tile.ds_swizzle", data, offset=offset)

    def ds_swizzle_xor(self, data: Value, xor_mask: int) -> Value:
        """The i32 in lane `id ^ xor_mask`, within 32 lanes."""
        return self._value("tile.ds_swizzle_xor", data, xor_mask=xor_mask)

    def permlane16(
        self, old: Value, src0: Value, src1: Value, src2: Value, *, fi: bool = False, bound_ctrl: bool = False
    ) -> Value:
        """Shuffle `src0` within each 16 lanes: four bits of `src2:src1` name the source of each (gfx11 on)."""
        return self._value("tile.permlane16", old, src0, src1, src2, fi=bool(fi), bound_ctrl=bool(bound_ctrl))

    def permlanex16(self, v: Value) -> Value:
        """The i32 in lane `id ^ 16` (gfx11 on)."""
        return self._value("tile.permlanex16", v)

    def permlane64(self, src: Value) -> Value:
        """Exchange the halves of a wave of 64. Its targets have waves of 32, where each lane keeps its own value."""
        return self._value("tile.permlane64", src)

    def permlane32_swap(self, lo: Value, hi: Value) -> tuple[Value, Value]:
        """Trade the upper half-wave of `lo` for the lower half-wave of `hi` (gfx950)."""
        return cast(tuple[Value, Value], tuple(self._op("tile.permlane32_swap", (lo, hi), None, {}).results))

    def perm_b32(self, src0: Value, src1: Value, sel: Value) -> Value:
        """Each byte of `sel` picks one of the eight in `src0:src1`."""
        return self._value("tile.perm_b32", src0, src1, sel)

    def byte_perm(self, a: Value, b: Value, sel: int) -> Value:
        """`perm_b32` with a constant selector."""
        return self._value("tile.byte_perm", a, b, sel=sel)

    def alignbyte(self, a: Value, b: Value, shift: Value) -> Value:
        """The low word of `a:b`, shifted right by `shift % 4` bytes."""
        return self._value("tile.alignbyte", a, b, shift)

    def s_wqm(self, mask: Value) -> Value:
        """Fill each group of four bits that has any set, in a mask that is the same for the whole wave."""
        return self._value("tile.s_wqm", mask)
