"""One launch on the emulator, from its arguments to its faults."""

import functools
import math
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from rocke.data.executor import findings
from rocke.data.executor.findings import Finding, Outcome
from rocke.data.executor.machine import Extent, Request
from rocke.data.targets import workgroups_per_unit

from .. import listeners
from ..device import SEEDS
from ..errors import KernelFault, Unsupported
from ..launch import FP8, Launch
from . import report
from .messages import print_messages
from .regions import Regions
from .scene import Scene

if TYPE_CHECKING:
    from .device import EmulatedKernel

_NARROW = {"half": "float16", "bfloat": "bfloat16", "float": "float32", "i32": "int32"}
_MOST_OTHERS_SHOWN = 20
_MOST_SEARCHED = 1 << 24  # elements, for a NaN


class Launching:
    """It is also the executor's `Host`."""

    lists_footprint = False

    def __init__(self, loaded: "EmulatedKernel", launch: Launch, regions: Regions | None = None) -> None:
        device = self.device = loaded.device
        self.loaded = loaded
        self.launch = launch
        if not isinstance(device.step_limit, int) or device.step_limit < 1:
            raise ValueError(f"the step limit is a positive integer, but is {device.step_limit!r}")
        if device.schedule is not None and (not isinstance(device.schedule, int) or device.schedule not in SEEDS):
            raise ValueError(f"a schedule is None or an integer from 0 to 2**64 - 1, but is {device.schedule!r}")
        if math.prod(launch.grid) >= 1 << 32:
            raise Unsupported(f"the emulator does not model a grid of 2**32 or more workgroups, such as {launch.grid}")
        self.regions = regions or Regions(device.memory, loaded.kernel, launch, loaded.fixed)
        lds_bytes = launch.signature.static_lds + launch.dynamic_lds
        target = device.target._replace(wave_size=loaded.kernel.wave_size)
        resident = target.units * workgroups_per_unit(target, math.prod(launch.block), lds_bytes)
        self.scene = Scene(target, loaded.kernel, loaded.listing, launch, self.regions, device.step_limit, resident)
        self.allowances = [*loaded.allowances, *(each for each in device.allowances if each not in device.commented)]

    def find(self, address: int) -> Extent:
        return self.regions.find(address)

    def refresh(self, extent: int) -> None:
        self.regions.refresh(extent)

    def goes_on(self, finding: Finding) -> bool:
        if report.is_final(self.scene, finding):
            return False
        return self.device.keep_going or report.allowance_for(self.scene, finding, self.allowances) is not None

    def run(self) -> None:
        __tracebackhide__ = True
        device, launch, loaded = self.device, self.launch, self.loaded
        symbols = []
        for name, array in launch.symbols.items():
            held = loaded.module.host_view(loaded.front_end, launch.signature, name, array)
            symbols.append((held, array.reshape(-1).view(np.uint8)))
        self._check_parameters()
        if loaded.kernel.uses_fp8 and loaded.module.source.lang == "hip":
            self._check_fp8_dialect()
        for held, given in symbols:
            held[:] = given
        request = Request(
            self.regions.arguments(),
            tuple(region.extent for region in self.regions.all),
            launch.grid,
            launch.block,
            min(device.step_limit, 1 << 62),
            self.scene.most_resident,
            device.schedule,
            device.clock,
            device.keep_going or bool(self.allowances),
            device._checks,
            self.lists_footprint,
        )
        if device.covers or device.profiles or device.meters:
            outcome = loaded.counting.launch(request, self, launch)
        else:
            outcome = loaded.program.launch(request, self)
        device.clock += outcome.steps
        self.ended(outcome)
        has_trapped = any(isinstance(each.cause, findings.Trap) for each in outcome.findings)
        print_messages(outcome, with_errors=not has_trapped)
        self._raise_faults(outcome)
        for held, given in symbols:
            if given.flags.writeable:
                given[:] = held

    def ended(self, outcome: Outcome) -> None:
        """Before any fault is raised."""
        self._keep_notes(outcome)

    def _check_parameters(self) -> None:
        signature = self.launch.signature
        for number, (object, region) in enumerate(zip(self.loaded.kernel.objects, self.regions.all, strict=False)):
            if region.array is None:
                continue
            if object.store and not region.extent.writable:
                raise report.read_only(self.scene, number, object.store)
            if object.kind != "parameter":
                continue
            parameter = signature.parameters[object.parameter]
            start = f"cannot launch {signature.name}:"
            claimed = parameter.attrs.get("align")
            if claimed and region.pointer % claimed:
                raise ValueError(
                    f"{start} {region.name} is declared aligned to {claimed} bytes, "
                    f"but got a view that starts {region.pointer % claimed} bytes past such a boundary"
                )
            # Any other mismatch may be meant, but NumPy's default dtypes come from a forgotten `dtype=`. In optimised
            # text an access need not have the source's type, and a declared pointee has been checked already.
            may_be_default = self.loaded.module.source.lang == "hip" and not parameter.dtype
            wanted = next((name for type, name in _NARROW.items() if object.accessed_as == {type}), None)
            if may_be_default and wanted and region.array.dtype in (np.float64, np.int64):
                raise TypeError(
                    f"{start} the kernel uses {region.name} as {wanted}, but the array is {region.array.dtype}; "
                    "convert it with .astype, or keep its bits with .view"
                )

    def _check_fp8_dialect(self) -> None:
        """A kernel that is given both dialects may be the one that converts between them."""
        target = self.device.target
        dtypes = {each.array.dtype.name: each.name for each in self.regions.all if each.array is not None}
        native = [dialects[target.fp8] for dialects in FP8.values() if target.fp8]
        for wanted, dialects in zip(native, FP8.values(), strict=True):
            given = next((name for name in dialects.values() if name in dtypes), None)
            if given and dtypes.keys().isdisjoint(native):
                raise TypeError(
                    f"cannot launch {self.launch.signature.name}: {dtypes[given]} is {given}, but the kernel's fp8 "
                    f"instructions take {wanted} on {target.name}; convert it with .astype, or keep its bits with .view"
                )

    def _keep_notes(self, outcome: Outcome) -> None:
        nans = [note for note in outcome.notes if isinstance(note.cause, findings.MadeNan)]
        clipped = [note for note in outcome.notes if isinstance(note.cause, findings.Clipped)]
        self.device.clipped.update(dict.fromkeys(report.note_for(self.scene, note) for note in clipped))
        if nans and self._may_have_left_nan():
            self.device.nans.update(dict.fromkeys(report.note_for(self.scene, note) for note in nans))

    def _may_have_left_nan(self) -> bool:
        """Kernels make and discard NaNs on purpose. Integers may carry the bits of floats."""
        arrays = [region.array for region in self.regions.written if region.array is not None]
        if self.scene.is_machine_code:  # even a huge input may count as written
            arrays = [array for array in arrays if array.size <= _MOST_SEARCHED and "float" in array.dtype.name]
        with np.errstate(invalid="ignore"):
            has_nan = any("float" not in array.dtype.name or np.isnan(array).any() for array in arrays)
        return has_nan or (self.loaded.kernel.stores_anywhere and not self.scene.is_machine_code)

    def _raise_faults(self, outcome: Outcome) -> None:
        __tracebackhide__ = True
        judged = [(each, report.allowance_for(self.scene, each, self.allowances)) for each in outcome.findings]
        for allowance, faults in Counter(allowance for _, allowance in judged if allowance).items():
            self.device.count_allowed(allowance, faults)
        schedule = self.device.schedule
        errors = [
            report.error_for(self.scene, each, outcome.messages, schedule) for each, allowed in judged if not allowed
        ]
        if not errors:
            return
        first, *rest = errors
        if isinstance(first, KernelFault):
            first.others = _distinct(first, [each for each in rest if isinstance(each, KernelFault)])
            for other in first.others[:_MOST_OTHERS_SHOWN]:
                first.add_note(f"\nAlso {other}")
            if len(first.others) > _MOST_OTHERS_SHOWN:
                first.add_note(f"\nThe fault's .others has {len(first.others) - _MOST_OTHERS_SHOWN} more.")
            for stop in (each for each in rest if not isinstance(each, KernelFault)):
                first.add_note(f"\nThe launch then ended early: {stop}")
            for listener in listeners.current():
                listener.marked(functools.partial(self.loaded.marked, first))
        raise first


def _distinct(first: KernelFault, others: list[KernelFault]) -> list[KernelFault]:
    """One for each kind and line, since a line is often many instructions."""
    faults: dict[tuple[str, str, int], KernelFault] = {}
    for fault in (first, *others):
        faults.setdefault((fault.kind, fault.file, fault.line), fault)
    return list(faults.values())[1:]
