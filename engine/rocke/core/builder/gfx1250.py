"""What gfx1250 adds. These methods build for any target; lowering refuses the others, and mostly needs llvm23."""

from collections.abc import Sequence

from rocke.core.builder.arithmetic import Arithmetic
from rocke.core.nodes import Value
from rocke.core.refusal import misfit, quoted
from rocke.core.types import F16, I32, Type, VectorType
from rocke.core.verify import kernel_attribute

HW_REG_MODE, MODE_SCALAR_PREFETCH_EN_BIT = 1, 24


def require_in(method: str, subject: str, value: int, allowed: range) -> int:
    if isinstance(value, bool) or value not in allowed:
        raise misfit(method, subject, quoted(value), f"in {allowed.start}..{allowed[-1]}")
    return int(value)


def hwreg(reg_id: int, offset: int = 0, size: int = 32) -> int:
    """The immediate of `s_setreg` for `size` bits of a register, from bit `offset` on."""
    require_in("hwreg", "reg_id", reg_id, range(64))
    require_in("hwreg", "offset", offset, range(32))
    return reg_id + (offset << 6) + ((require_in("hwreg", "size", size, range(1, 33)) - 1) << 11)


def check_cluster_dims(value: Sequence[int]) -> tuple[int, int, int]:
    """The three sides of a cluster, or a `ValueError`."""
    sides = kernel_attribute("cluster_dims", value).attrs
    return sides["x"], sides["y"], sides["z"]


class Gfx1250(Arithmetic):
    def _scalar_control(self, instruction: str, imm: int) -> None:
        text = f"{instruction} {require_in(instruction, 'imm', imm, range(1 << 16))}"
        only = {"required_arch": "gfx1250", "minimum_llvm_flavor": "llvm23"}
        self._op("tile.inline_asm", (), (), {"template": text, "constraints": "", "sideeffect": True, **only})

    def set_cluster_dims(self, x: int, y: int = 1, z: int = 1) -> None:
        """Launch the workgroups in clusters of this shape: each side 1 to 15, and 16 in all."""
        self.kernel.attrs["cluster_dims"] = check_cluster_dims((x, y, z))

    def cluster_id(self, axis: str = "x") -> Value:
        """The cluster's index in the grid."""
        return self._value("gpu.cluster_id", axis=axis)

    def cluster_workgroup_id(self, axis: str = "x") -> Value:
        """The workgroup's index in its cluster."""
        return self._value("gpu.cluster_workgroup_id", axis=axis)

    def cluster_workgroup_max_id(self, axis: str = "x") -> Value:
        """The highest `cluster_workgroup_id`."""
        return self._value("gpu.cluster_workgroup_max_id", axis=axis)

    def cluster_workgroup_flat_id(self) -> Value:
        """The workgroup's linear index in its cluster."""
        return self._value("gpu.cluster_workgroup_flat_id")

    def cluster_workgroup_max_flat_id(self) -> Value:
        """The highest `cluster_workgroup_flat_id`."""
        return self._value("gpu.cluster_workgroup_max_flat_id")

    def cluster_size(self, axis: str = "x") -> Value:
        """The number of workgroups along one side of the cluster."""
        return self.add(self.cluster_workgroup_max_id(axis), self.const_i32(1))

    def cluster_barrier(self) -> None:
        """A barrier for the whole cluster, which orders memory within it."""
        self._effect("tile.cluster_barrier")

    def cluster_load(self, ptr: Value, mask: Value, *, width_bytes: int = 4, cachepolicy: int = 0) -> Value:
        """Read 4, 8 or 16 bytes, once for all the workgroups in `mask`."""
        if width_bytes not in (4, 8, 16):
            raise misfit("cluster_load", "width_bytes", quoted(width_bytes), "4, 8 or 16")
        result = I32 if width_bytes == 4 else VectorType(I32, width_bytes // 4)
        return self._value("tile.cluster_load", ptr, mask, result=result, cachepolicy=cachepolicy)

    def cluster_load_async_to_lds(
        self,
        src_ptr: Value,
        lds_ptr: Value,
        mask: Value,
        *,
        width_bytes: int,
        offset_bytes: int = 0,
        cachepolicy: int = 0,
    ) -> None:
        """`cluster_load` in the background, to each lane's own LDS address."""
        self._effect(
            "tile.cluster_load_async_to_lds",
            src_ptr,
            lds_ptr,
            mask,
            width_bytes=width_bytes,
            offset_bytes=offset_bytes,
            cachepolicy=cachepolicy,
        )

    def global_load_async_to_lds(
        self,
        src_ptr: Value,
        src_index: Value,
        lds_smem: Value,
        lds_indices: Sequence[Value],
        *,
        width_bytes: int,
        coherency: int = 0,
        offset_bytes: int = 0,
    ) -> None:
        """Each lane copies to its own place in a tile, in the background. Finish with `s_wait_asynccnt`."""
        self._effect(
            "tile.global_load_async_to_lds",
            src_ptr,
            src_index,
            lds_smem,
            *lds_indices,
            width_bytes=width_bytes,
            cpol=coherency,
            offset_bytes=offset_bytes,
        )

    def global_store_async_from_lds(
        self, dst_ptr: Value, lds_ptr: Value, *, width_bytes: int, offset_bytes: int = 0, cachepolicy: int = 0
    ) -> None:
        """Each lane copies out of LDS in the background. Finish with `s_wait_asynccnt`."""
        self._effect(
            "tile.global_store_async_from_lds",
            dst_ptr,
            lds_ptr,
            width_bytes=width_bytes,
            offset_bytes=offset_bytes,
            cachepolicy=cachepolicy,
        )

    def global_load_tr16_b128(self, src_ptr: Value, *, dtype: Type = F16) -> Value:
        """Read eight 16-bit elements, transposed within each 8 lanes."""
        return self._value("tile.global_load_tr16_b128", src_ptr, result=VectorType(dtype, 8))

    def ds_read_tr16_b128(self, smem: Value, *indices: Value, dtype: Type = F16) -> Value:
        """Read eight 16-bit elements of a tile, transposed within each 8 lanes."""
        return self._value("tile.ds_read_tr16_b128", smem, *indices, result=VectorType(dtype, 8))

    def global_prefetch(self, ptr: Value, *, cachepolicy: int = 0) -> None:
        """Bring what a global pointer leads to into the cache."""
        self._effect("tile.global_prefetch", ptr, cachepolicy=cachepolicy)

    def flat_prefetch(self, ptr: Value, *, cachepolicy: int = 0) -> None:
        """The same for a flat pointer: one whose space is "shared" or "private"."""
        self._effect("tile.flat_prefetch", ptr, cachepolicy=cachepolicy)

    def s_prefetch_data(self, ptr: Value, length: Value) -> None:
        """Bring `length + 1` pieces of 128 bytes into the scalar cache."""
        self._effect("tile.s_prefetch_data", ptr, length)

    def s_buffer_prefetch_data(self, rsrc: Value, length: Value, *, offset: int = 0) -> None:
        """`s_prefetch_data` through a descriptor."""
        self._effect("tile.s_buffer_prefetch_data", rsrc, length, offset=offset)

    def s_setreg(self, simm16: int, value: Value) -> None:
        """Write the field of a hardware register that `hwreg` names."""
        self._effect("tile.s_setreg", value, simm16=simm16)

    def enable_scalar_prefetch(self) -> None:
        """Let the scalar prefetches take effect."""
        self.s_setreg(hwreg(HW_REG_MODE, MODE_SCALAR_PREFETCH_EN_BIT, 1), self.const_i32(1))

    def s_wait_asynccnt(self, n: int = 0) -> None:
        """Wait until at most `n` background copies are pending. On other targets this is nothing."""
        self._effect("tile.s_wait_asynccnt", n=n)

    def s_wait_tensorcnt(self, n: int = 0) -> None:
        """Wait until at most `n` tensor transfers are pending."""
        self._effect("tile.s_wait_tensorcnt", n=n)

    def s_barrier_signal(self, barrier_type: int) -> None:
        """Arrive at a split barrier, and go on. The workgroup's is 0xFFFFFFFF."""
        self._effect("tile.s_barrier_signal", barrier_type=barrier_type)

    def s_barrier_wait(self, barrier_type: int) -> None:
        """Wait for a split barrier to complete. The workgroup's is 0xFFFF."""
        self._effect("tile.s_barrier_wait", barrier_type=barrier_type)

    def s_barrier_leave(self, barrier_type: int) -> None:
        """Stop being a member of the named barrier."""
        self._effect("tile.s_barrier_leave", barrier_type=barrier_type)

    def named_barrier(self, number: int) -> Value:
        """The i64 address of the kernel's named barrier 0, 1, 2 or 3. Only this makes the compiler reserve them."""
        return self._value("tile.named_barrier", number=number)

    def s_barrier_init(self, barrier: Value, member_count: Value) -> None:
        """Set up a `named_barrier` to expect so many waves."""
        self._effect("tile.s_barrier_init", barrier, member_count)

    def s_barrier_signal_var(self, barrier: Value, member_count: Value) -> None:
        """Arrive at a named barrier, first setting its member count unless that is 0."""
        self._effect("tile.s_barrier_signal_var", barrier, member_count)

    def s_barrier_join(self, barrier: Value) -> None:
        """Become a member of a named barrier."""
        self._effect("tile.s_barrier_join", barrier)

    def s_wakeup_barrier(self, barrier: Value) -> None:
        """Wake the members of a named barrier that sleep."""
        self._effect("tile.s_wakeup_barrier", barrier)

    def s_delay_alu(self, imm: int) -> None:
        """The instruction `s_delay_alu`, as raw assembly."""
        self._scalar_control("s_delay_alu", imm)

    def s_wait_alu(self, imm: int) -> None:
        """The instruction `s_wait_alu`, as raw assembly."""
        self._scalar_control("s_wait_alu", imm)

    def s_clause(self, imm: int) -> None:
        """The instruction `s_clause`, as raw assembly."""
        self._scalar_control("s_clause", imm)

    def s_wait_xcnt(self, imm: int) -> None:
        """The instruction `s_wait_xcnt`, as raw assembly."""
        self._scalar_control("s_wait_xcnt", imm)

    def tensor_load_to_lds(
        self, d0: Value, d1: Value, d2: Value, d3: Value, d4: Value, *, cachepolicy: int = 0
    ) -> None:
        """Move the tile that a `tdm_descriptor_2d` describes into LDS. Finish with `s_wait_tensorcnt`."""
        self._effect("tile.tensor_load_to_lds", d0, d1, d2, d3, d4, cachepolicy=cachepolicy)

    def tensor_store_from_lds(
        self, d0: Value, d1: Value, d2: Value, d3: Value, d4: Value, *, cachepolicy: int = 0
    ) -> None:
        """Move such a tile out of LDS."""
        self._effect("tile.tensor_store_from_lds", d0, d1, d2, d3, d4, cachepolicy=cachepolicy)
