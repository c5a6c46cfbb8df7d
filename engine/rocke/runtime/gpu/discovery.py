"""Which GPUs this process may use, read from the kernel driver's files. No GPU runtime is loaded."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rocke.data.targets import TARGETS

TOPOLOGY = "/sys/class/kfd/kfd/topology/nodes"
RENDER_NODES = "/dev/dri"
OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
# The HSA runtime applies the first mask. HIP then applies one of the second pair to what is left, counting from 0.
MASKS = (("ROCR_VISIBLE_DEVICES",), ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"))
_INTEGRATED = {target.name for target in TARGETS.values() if target.is_integrated}
_SRAM_ECC = 1 << 26  # in a node's `capability`


class Gpu(NamedTuple):
    number: int  # among all the machine's GPUs
    arch: str  # what the runtime takes it for
    true_arch: str
    features: tuple[str, ...]
    uuid: str

    @property
    def overridden(self) -> bool:
        return self.arch != self.true_arch

    @property
    def target_id(self) -> str:
        return ":".join((self.arch, *self.features))

    def runs(self, wanted: str) -> bool:
        """Whether code for `wanted`, such as gfx11-generic or gfx90a:xnack+, loads on this GPU."""
        name, *features = wanted.split(":")
        generic = name.endswith("-generic") and name in TARGETS and self.arch in TARGETS
        same = TARGETS[name].isa == TARGETS[self.arch].isa if generic else name == self.arch
        return same and set(features) <= set(self.features)

    def __str__(self) -> str:
        claim = f", only claimed by {OVERRIDE}; it is a {self.true_arch}" if self.overridden else ""
        return f"GPU {self.number} ({self.target_id}{claim})"


class Survey(NamedTuple):
    gpus: tuple[Gpu, ...]
    visible: tuple[Gpu, ...]  # in the order of HIP's device numbers
    settings: tuple[str, ...]  # the masks and the override in force, as NAME=VALUE

    def choose(self, wanted: str | None = None) -> Gpu | None:
        """The GPU that this process uses for a target. xdist workers take those that fit in turn."""
        usable = [gpu for gpu in self.visible if gpu.arch in TARGETS]
        fitting = [gpu for gpu in usable if wanted is None or gpu.runs(wanted)]
        fitting = [gpu for gpu in fitting if not gpu.overridden] or fitting
        if wanted is None:
            # Every worker must see the same target; an integrated GPU is often listed first.
            best = min(fitting, key=lambda gpu: gpu.true_arch in _INTEGRATED, default=None)
            fitting = [gpu for gpu in fitting if best and gpu.arch == best.arch]
        worker = int(re.sub(r"\D", "", os.environ.get("PYTEST_XDIST_WORKER", "")) or 0)
        return fitting[worker % len(fitting)] if fitting else None

    def describe(self) -> list[str]:
        """Every GPU, and whether tests may run on it."""
        lines = [f"{gpu}: {self._use(gpu)}" for gpu in self.gpus] or ["GPUs: none"]
        if self.settings:
            lines.append(f"GPUs: under {' and '.join(self.settings)}")
        return lines

    def _use(self, gpu: Gpu) -> str:
        if gpu not in self.visible:
            return "hidden"
        if gpu.arch not in TARGETS:
            return "not a known target"
        return f"chosen for {gpu.arch}" if gpu == self.choose(gpu.arch) else "spare, for xdist workers"

    def why_not(self, wanted: str | None = None) -> str:
        if not self.gpus:
            return "this machine has no AMD GPU" + (f", so no {wanted}" if wanted else "")
        found = ", ".join(f"{gpu}{'' if gpu in self.visible else ' hidden'}" for gpu in self.gpus)
        under = f", under {' and '.join(self.settings)}" if self.settings else ""
        return f"no {f'real {wanted}' if wanted else 'GPU of a known target'} is visible; found {found}{under}"


def survey() -> Survey:
    # The runtime numbers the nodes that it can use, CPUs included.
    nodes = [(number, node) for number, node in enumerate(_usable_nodes()) if node.get("gfx_target_version")]
    gpus = tuple(_gpu(index, node, _claim(number)) for index, (number, node) in enumerate(nodes))
    visible = gpus
    variables = []
    for alternatives in MASKS:
        if variable := next((name for name in alternatives if name in os.environ), None):
            visible = _masked(visible, variable)
            variables.append(variable)
    variables += sorted(name for name in os.environ if re.fullmatch(rf"{OVERRIDE}(_\d+)?", name) and os.environ[name])
    return Survey(gpus, visible, tuple(f"{name}={os.environ[name]}" for name in variables))


def _usable_nodes() -> Iterator[dict[str, int]]:
    files = Path(os.environ.get("ROCKE_KFD_TOPOLOGY") or TOPOLOGY).glob("[0-9]*/properties")
    for file in sorted(files, key=lambda file: (len(file.parent.name), file.parent.name)):
        try:
            text = file.read_text("ascii")
        except OSError:
            continue  # a container lists the GPUs that it was not given, and denies reading them
        node = {name: int(value) for name, value in re.findall(r"^(\w+) (\d+)", text, re.MULTILINE)}
        minor = node.get("drm_render_minor")  # 0 for a CPU
        if not minor or os.access(f"{RENDER_NODES}/renderD{minor}", os.R_OK | os.W_OK):
            yield node


def _claim(node: int) -> str:
    """The override of one node wins over that of all."""
    return os.environ.get(f"{OVERRIDE}_{node}") or os.environ.get(OVERRIDE, "")


def _gpu(index: int, node: dict[str, int], claim: str) -> Gpu:
    version = node["gfx_target_version"]
    arch = true_arch = _name(version // 10000, version // 100 % 100, version % 100)
    if claimed := re.fullmatch(r"\s*(\d+)\.(\d+)\.(\d+)\s*", claim):
        arch = _name(*map(int, claimed.groups()))
    features: tuple[str, ...] = ()
    if arch in TARGETS and TARGETS[arch].is_gfx9:
        states = {"sramecc": node.get("capability", 0) & _SRAM_ECC, "xnack": os.environ.get("HSA_XNACK") == "1"}
        features = tuple(name + ("+" if on else "-") for name, on in states.items())
    return Gpu(index, arch, true_arch, features, f"gpu-{node.get('unique_id', 0):016x}")


def _name(major: int, minor: int, step: int) -> str:
    return f"gfx{major}{minor:x}{step:x}"


def _masked(gpus: Sequence[Gpu], variable: str) -> tuple[Gpu, ...]:
    """Like the runtimes, stop at the first entry that names no single GPU.

    The HSA runtime allows spaces, and stops at a GPU that is named again. HIP stops at a space, and skips a repeat.
    """
    is_hsa = variable in MASKS[0]
    chosen: list[Gpu] = []
    for written in os.environ[variable].lower().split(","):
        entry = written.strip() if is_hsa else written
        by_uuid = entry.startswith("gpu-")
        named = [gpu for at, gpu in enumerate(gpus) if entry == str(at) or (by_uuid and gpu.uuid.startswith(entry))]
        if len(named) != 1 or (is_hsa and named[0] in chosen):
            break
        chosen += named
    return tuple(dict.fromkeys(chosen))
