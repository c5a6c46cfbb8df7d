"""The descriptor of a gfx1250 tensor transfer, field by field."""

from rocke.core.builder.arithmetic import require_type
from rocke.core.builder.cross_lane import CrossLane
from rocke.core.builder.gfx1250 import require_in
from rocke.core.builder.global_memory import GlobalMemory
from rocke.core.nodes import Value
from rocke.core.refusal import misfit, quoted
from rocke.core.types import I32, I64
from rocke.data import tensor_transfer as fields

_METHOD = "tdm_descriptor_2d"
_ELEMENT_SIZES = (1, 2, 4, 8)


def encode_tdm_padding(interval_bytes: int, pad_bytes: int) -> tuple[int, int]:
    """`pad_interval` and `pad_amount` for `pad_bytes` of padding after every `interval_bytes`."""
    if interval_bytes not in [8 << power for power in range(8)]:
        raise misfit("encode_tdm_padding", "interval_bytes", quoted(interval_bytes), "a power of two in 8..1024")
    if pad_bytes not in range(4, 513, 4):
        raise misfit("encode_tdm_padding", "pad_bytes", quoted(pad_bytes), "a multiple of 4 in 4..512")
    return fields.padding_codes(interval_bytes, pad_bytes)


class TensorDescriptor(CrossLane, GlobalMemory):
    def tdm_descriptor_2d(
        self,
        global_ptr: Value,
        lds_addr: Value,
        *,
        elem_bytes: int,
        tensor_dim0: Value,
        tensor_dim1: Value,
        row_stride: Value,
        tile_dim0: int,
        tile_dim1: int,
        workgroup_mask: int = 0,
        pad_interval: int | None = None,
        pad_amount: int = 0,
    ) -> tuple[Value, ...]:
        """d0 to d4 for moving a tile of a row-major tensor. Dim 0 is the contiguous one; sizes count elements."""
        require_type(_METHOD, "lds_addr", lds_addr, I64, error="wrong_type")
        for name, size in (("tensor_dim0", tensor_dim0), ("tensor_dim1", tensor_dim1), ("row_stride", row_stride)):
            require_type(_METHOD, name, size, I32, error="wrong_type")
        if elem_bytes not in _ELEMENT_SIZES:
            raise misfit(_METHOD, "elem_bytes", quoted(elem_bytes), "1, 2, 4 or 8")
        if pad_amount and pad_interval is None:
            raise misfit(_METHOD, "pad_amount", "given alone", "given with pad_interval")
        across, down, _ = fields.TILE_SIZES
        known = {
            across: require_in(_METHOD, "tile_dim0", tile_dim0, across.values[1:]),
            down: require_in(_METHOD, "tile_dim1", tile_dim1, down.values[1:]),
            fields.WORKGROUP_MASK: require_in(_METHOD, "workgroup_mask", workgroup_mask, fields.WORKGROUP_MASK.values),
            fields.LOG2_ELEMENT_BYTES: _ELEMENT_SIZES.index(elem_bytes),
        }
        if pad_interval is not None:
            known[fields.PADS] = 1
            known[fields.PAD_INTERVAL] = require_in(_METHOD, "pad_interval", pad_interval, fields.PAD_INTERVAL.values)
            known[fields.PAD_AMOUNT] = require_in(_METHOD, "pad_amount", pad_amount, fields.PAD_AMOUNT.values)
        d0 = fields.packed({fields.ENABLE: 1, fields.TYPE: fields.IMAGE}, 4)
        d1 = fields.packed(known, 8)

        constant = self.const_i32
        address = self.global_ptr_to_i64(global_ptr)
        half = constant(16)
        high = self.trunc(self.lshr(address, self.const_i64(32)), I32)
        high = self.land(high, constant(fields.GLOBAL_ADDRESS.values[-1] >> 32))
        places = [constant(d0[0]), self.trunc(lds_addr, I32), self.trunc(address, I32), self.lor(high, constant(d0[3]))]
        # Each of the tensor's sizes starts in the middle of a word.
        sizes = [
            constant(d1[0]),
            self.shl(tensor_dim0, half),
            self.lor(self.lshr(tensor_dim0, half), self.shl(tensor_dim1, half)),
            self.lor(self.lshr(tensor_dim1, half), constant(d1[3])),
            constant(d1[4]),
            row_stride,
            constant(d1[6]),
            constant(d1[7]),
        ]
        filled = (self.vec_pack([self.readfirstlane(word) for word in words], I32) for words in (places, sizes))
        return (*filled, *(self.zero_vec(I32, lanes) for lanes in (4, 4, 8)))
