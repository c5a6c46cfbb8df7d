"""Launch a kernel with the probes that its device asks for."""

from typing import TYPE_CHECKING

from rocke.data.executor.findings import Outcome
from rocke.data.executor.machine import Request

from ... import listeners
from ...launch import Launch
from .meter import Meter, Plan

if TYPE_CHECKING:
    from ..device import EmulatedKernel


class Counting:
    def __init__(self, loaded: "EmulatedKernel") -> None:
        self.loaded = loaded
        self._meters: dict[bool, Meter] = {}  # for listeners, by whether they count accesses

    def _meter(self) -> Meter:
        device = self.loaded.device
        counts_accesses = self.loaded.front_end.level == "machine" and (device.profiles or bool(device.meters))
        if counts_accesses not in self._meters:
            self._meters[counts_accesses] = Meter(Plan(self.loaded, counts_accesses))
        return self._meters[counts_accesses]

    def launch(self, request: Request, host: object, launch: Launch) -> Outcome:
        device = self.loaded.device
        meter = self._meter()
        outcome: Outcome = meter.plan.program.launch(request, host)
        for meters in device.meters:
            if self.loaded not in meters:
                meters[self.loaded] = Meter(meter.plan)
            meters[self.loaded].add(outcome, launch)
        if device.covers or device.profiles:
            meter.add(outcome, launch)
            self.tell_listeners()
        return outcome

    def tell_listeners(self) -> None:
        for listener in listeners.current():
            listener.counted(self._meter())
