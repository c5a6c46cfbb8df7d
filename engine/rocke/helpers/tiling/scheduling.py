"""Count the instructions of one step of K, for `sched_group_barrier`."""

import enum

from rocke.helpers.tiling.arguments import integers
from rocke.helpers.tiling.plan import TileMmaPlan


class InstrClass(enum.IntEnum):
    """The scheduler's masks."""

    VALU = 0x2
    MFMA = 0x8
    VMEM_READ = 0x20
    VMEM_WRITE = 0x40
    DS_READ = 0x100
    DS_WRITE = 0x200


def derive_sched_group_counts(
    plan: TileMmaPlan, *, tile_m: int, tile_n: int, n_waves: int, vw: int
) -> dict[InstrClass, int]:
    """Per wave, when `n_waves` waves stage a `tile_m` x `tile_n` tile through LDS, `vw` elements to an access."""
    integers("(tile_m, tile_n, n_waves, vw)", (tile_m, tile_n, n_waves, vw))
    m, n, k = plan.shape
    staged = (tile_m + tile_n) * k // (plan.wave_size * n_waves) // vw
    return {
        InstrClass.MFMA: plan.mfma_count,
        InstrClass.DS_READ: (m + n) * k // plan.wave_size // vw,
        InstrClass.VMEM_READ: staged,
        InstrClass.DS_WRITE: staged,
    }
