"""Build a kernel of Python's again through `rocke_b_op`, telling it only what an author would."""

from rocke.core.backend import get_engine
from rocke.core.ir_serialize import serialize
from rocke.core.nodes import loop_variables
from rocke.core.verify import verify_or_raise
from rocke.data.ops import OPS
from rocke.data.ops.schema import ANY_RESULTS, GIVEN

from . import library
from .library import outcome

NAMED_BY_AUTHOR = ("tile.smem_alloc", "tile.inline_asm")


def stated_attributes(op):
    derived = {name for name, spec in OPS[op.name].attributes.items() if spec.derived}
    return {name: value for name, value in op.attrs.items() if name not in derived}


def stated_results(op):
    row = OPS[op.name]
    is_stated = GIVEN in row.results or (row.results == ANY_RESULTS and row.handler != "loop")
    return tuple(result.type for result in op.results) if is_stated else ()


class _Replay:
    def __init__(self, kernel):
        self.made = made = library.Kernel(kernel.name)
        self.count = 0  # the number that ends the latest name
        for item in kernel.attrs.items():
            made.call("rocke_b_kernel_attr", library.attribute(*item))
        self.values = {f"%{param.name}": made.param(param.name, param.type, **param.attrs) for param in kernel.params}
        for op in kernel.body.ops:
            self.op(op)

    def wanted(self, name, separator=""):
        """The name that the author asked for, without the number that the builder gave it."""
        bare = name.removesuffix(f"{separator}{self.count + 1}")
        if bare == name or (separator and bare not in self.values):
            return name
        self.count += 1
        return bare

    def op(self, op):
        attrs = stated_attributes(op)
        variables = [name for name, _ in loop_variables(op)] if op.name == "scf.for" else []
        if variables:
            attrs["iv"], *carried = (self.wanted(name, "_") for name in variables)
            attrs |= {"iter_args": [{"name": name} for name in carried]} if carried else {}
        hint = self.wanted(op.results[0].name) if op.results and op.name in NAMED_BY_AUTHOR else ""
        if op.results:
            self.count = int(op.results[-1].name.removeprefix(hint or f"%{OPS[op.name].hint}"))

        self.made.call("rocke_b_location", (op.loc or "").encode())
        operands = [self.values[operand.name] for operand in op.operands]
        results = self.made.op(op.name, operands, attrs, stated_results(op), hint)
        self.values.update(zip((result.name for result in op.results), results, strict=True))
        self.values.update((name, self.made.loop_variable(index)) for index, name in enumerate(variables))
        for region in op.regions:
            for inner in region.ops:
                self.op(inner)
            self.made.end_region()


def replay(kernel):
    return _Replay(kernel).made


def assert_alike(made, kernel, destinations=()):
    """C's kernel and Python's have the same IR, verdict and lowerings. Returns the outcomes."""
    python = get_engine("python")
    pairs = [
        (outcome(made.serialize), outcome(serialize, kernel)),
        (outcome(made.verify), outcome(verify_or_raise, kernel)),
    ]
    for arch, flavor in destinations:
        lower, options = (python.lower_hip, {}) if flavor == "hip" else (python.lower_llvm, {"flavor": flavor})
        pairs.append((outcome(made.lower, arch, flavor), outcome(lower, kernel, arch=arch, **options)))
    for pair in pairs:
        assert_same_outcome(*pair)
    return [found for found, _ in pairs]


def assert_same_outcome(in_c, in_python):
    if in_c == in_python:
        return
    (status, text), (python_status, python_text) = in_c, in_python
    for line, python_line in zip((text or "").split("\n"), (python_text or "").split("\n"), strict=False):
        assert line == python_line, f"the first lines that differ:\n     C: {line}\nPython: {python_line}"
    assert (status, text) == (python_status, python_text), f"C gives status {status}, and Python {python_status}"
