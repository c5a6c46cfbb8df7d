"""How many waves of a kernel fit on a SIMD at once. The formula is that of clang 23, which the tests hold it to."""

from dataclasses import dataclass

from rocke.data.targets import Target

_SCALAR_REGISTERS, _SCALAR_STEP = 800, 16  # of a SIMD on gfx9, where each wave also takes a step for its trap handler
_SIMDS = 4


@dataclass(frozen=True)
class Residency:
    waves: int  # on each SIMD
    most_waves: int
    limit: str  # what allows no more: vgprs, sgprs, lds_bytes, barriers, workgroup size, or hardware
    workgroups: int  # whole ones, on a CU or a WGP
    threads: int
    vgprs: int
    sgprs: int
    lds_bytes: int

    def __str__(self) -> str:
        limits = {
            "vgprs": f", limited by {self.vgprs} VGPRs",
            "sgprs": f", limited by {self.sgprs} SGPRs",
            "lds_bytes": f", limited by {self.lds_bytes:,} bytes of LDS",
            "barriers": ", limited by the number of barriers",
            "workgroup size": ", limited by the size of a workgroup",
        }
        fit = f"room for {self.workgroups} workgroup{'' if self.workgroups == 1 else 's'} of {self.threads} threads"
        return f"{self.waves} of {self.most_waves} waves for each SIMD{limits.get(self.limit, '')}; {fit}"


def _rounded_up(count: int, step: int) -> int:
    return max(count + -count % step, step)


def residency(
    target: Target,
    threads: int,
    vgprs: int,
    sgprs: int,
    lds_bytes: int,
    wave_size: int | None = None,
    cu_mode: bool = False,
) -> Residency:
    """In `cu_mode`, a workgroup of RDNA has half of a WGP."""
    unit = target.unit
    wave_size = wave_size or target.wave_size
    widening = wave_size // target.wave_size
    halving = 2 if cu_mode else 1
    simds = _SIMDS // halving
    waves = -(-threads // wave_size)

    by_registers = {"vgprs": unit.vgprs // widening // _rounded_up(vgprs, unit.vgpr_step // widening)}
    if target.is_gfx9:
        by_registers["sgprs"] = _SCALAR_REGISTERS // (_rounded_up(sgprs, _SCALAR_STEP) + _SCALAR_STEP)
    groups = {"workgroup size": simds * unit.waves_per_simd // waves}
    if waves > 1:
        groups["barriers"] = unit.barriers // halving
    if lds_bytes:
        groups["lds_bytes"] = unit.lds_bytes // halving // _rounded_up(lds_bytes, unit.lds_step)

    by_groups = {name: max(1, -(-count * waves // simds)) for name, count in groups.items()}
    limits = {"hardware": unit.waves_per_simd, **by_groups, **by_registers}
    limit = min(limits, key=limits.__getitem__)
    workgroups = min(*groups.values(), simds * min(by_registers.values()) // waves)
    return Residency(limits[limit], unit.waves_per_simd, limit, workgroups, threads, vgprs, sgprs, lds_bytes)
