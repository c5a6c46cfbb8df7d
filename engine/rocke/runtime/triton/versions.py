"""Which installations of Triton and torch we can work with."""

import importlib
import importlib.util
import re

OLDEST = (3, 6)
NEWEST = (3, 9)
_RANGE = f"'triton>={OLDEST[0]}.{OLDEST[1]},<{NEWEST[0]}.{NEWEST[1] + 1}'"
_CPU_TORCH = "install PyTorch's CPU build, from the index that its site names for the platform CPU"


class SetupError(RuntimeError):
    """The message says what is wrong with the installation, and what to do."""


def triton_version() -> tuple[int, ...]:
    """Raises SetupError."""
    if not importlib.util.find_spec("triton"):
        raise SetupError(f"Triton is not installed: run `pip install {_RANGE}`")
    text = importlib.import_module("triton").__version__
    version = tuple(map(int, re.findall(r"\d+", text)[:2]))
    if not OLDEST <= version <= NEWEST:
        raise SetupError(f"Triton {text} is not a version that pytest-rocke knows: run `pip install {_RANGE}`")
    return version


def require_cpu_torch() -> None:
    if not importlib.util.find_spec("torch"):
        raise SetupError(f"PyTorch is not installed: {_CPU_TORCH}")
    torch = importlib.import_module("torch")
    if torch.version.cuda or torch.version.hip:
        raise SetupError(f'PyTorch {torch.__version__} is built for a GPU, and has a "cuda" of its own: {_CPU_TORCH}')
