"""The calls that are modelled, each as a function of its own name.

A function takes the runtime and then the call's words. It raises HipError to return an error.
"""

from collections.abc import Callable

from . import copies, devices, graphs, kernels, memory, streams

FUNCTIONS: dict[str, Callable[..., int | None]] = {
    name: function
    for module in (copies, devices, graphs, kernels, memory, streams)
    for name, function in vars(module).items()
    if name.startswith(("hip", "__hip"))
}
# The program does not wait for an answer to these.
TOLD = {name: FUNCTIONS[name] for name in ("__hipRegisterFunction", "__hipRegisterVar", "__hipUnregisterFatBinary")}
