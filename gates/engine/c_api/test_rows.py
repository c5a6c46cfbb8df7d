"""Every entry builds through the C API as it does through Python: the same IR, status and text."""

import functools
from ctypes import c_bool, c_double, c_int64

import pytest

from pytest_rocke.plugin.summary import count
from rocke import Type
from rocke.data.c_wrappers import wrappers
from rocke.data.ops import OPS

from ..ops import harness
from . import library
from .calls import Twins, examples, matrix_kernel
from .library import Value, outcome
from .replay import assert_alike, assert_same_outcome, replay

pytestmark = pytest.mark.rocke(needs=["cpp"])

DESTINATIONS = [("gfx90a", "llvm20"), ("gfx950", "hip"), ("gfx1100", "hip"), ("gfx1250", "llvm22")]
SCALARS = {"bool": c_bool, "int": c_int64, "float": c_double, "str": str.encode}


def test_the_samples_have_every_row():
    assert not [name for name, calls in examples().items() if not calls]


@pytest.mark.parametrize("target", harness.ARCHS)
def test_the_samples_build_alike(request, target):
    for kernel in harness.kernels(target, "llvm23"):
        outcomes = assert_alike(replay(kernel), kernel, [(target, "llvm23"), (target, "hip")])
        assert [status for status, _ in outcomes[:3]] == [0, 0, 0]
        serialized, verified, *_ = outcomes
        parsed = library.parse(serialized[1])
        assert_same_outcome(outcome(parsed.serialize), serialized)
        assert_same_outcome(outcome(parsed.verify), verified)
        count(request.node, "through the C API", "sample kernels")


def test_every_matrix_instruction_builds_alike():
    assert assert_alike(replay(matrix_kernel()), matrix_kernel())[1] == (0, None)


@pytest.mark.parametrize("name", [name for name, row in OPS.items() if not row.regions])
def test_an_op_on_its_own_lowers_or_is_refused_alike(name):
    twins = Twins()
    assert twins.call(examples()[name][0]) == (0, None)
    assert_alike(twins.c, twins.python.kernel, DESTINATIONS)


def _through_wrapper(wrapper, made, operands, attrs, given):
    spare = len(operands) - list(wrapper.parameters.values()).count("operand")
    remaining = iter(operands)
    arguments = []
    for name, role in wrapper.parameters.items():
        match role:
            case "operand":
                arguments.append(next(remaining))
            case "operands":
                arguments += library.array(Value, [next(remaining) for _ in range(spare)])
            case "type":
                arguments.append(given[0].name.encode())
            case "types":
                arguments += library.type_names(given)
            case "options":
                named = {*wrapper.parameters, *wrapper.attributes}
                arguments += library.attributes({key: attrs[key] for key in attrs.keys() - named})
            case _:
                arguments.append(SCALARS[role](attrs[name]))
    if wrapper.result_count == 1:
        return [made.call(wrapper.name, *arguments, returns=Value)]
    results = library.array(Value, [Value()] * 16) if wrapper.result_count != 0 else ()
    made.call(wrapper.name, *arguments, *results)
    return [value for value in results[0] if value.kernel] if results else []


def _built(wrapper, call, make):
    twins = Twins()
    made = twins.c
    # Each operand is a value of its own, so that a wrapper cannot swap two unseen.
    operands = [twins.value.__wrapped__(t)[1] for t in call.operands]
    results = make(made, operands, call.attrs, call.given)
    for _ in wrapper.row.regions:
        made.op("scf.yield", results, {})
        made.end_region()
    return f"{made.serialize()}gave {[value.index for value in results]}"


def test_every_wrapper_is_its_generic_call():
    for wrapper in wrappers():
        name = wrapper.row.name
        accepted = False
        for call in sorted(examples()[name], key=lambda call: -len(call.attrs)):
            attrs = {key: value for key, value in call.attrs.items() if {key, "options"} & wrapper.parameters.keys()}
            call = call._replace(attrs={**attrs, **wrapper.attributes})
            if wrapper.result_type:
                call = call._replace(attrs={"value": 1}, given=(Type(wrapper.result_type),))
            generic = outcome(_built, wrapper, call, lambda made, *rest, name=name: made.op(name, *rest))
            assert outcome(_built, wrapper, call, functools.partial(_through_wrapper, wrapper)) == generic, wrapper.name
            if accepted := not generic[0]:
                break
        # mov_dpp needs one of two attributes, each of which is optional.
        assert accepted or wrapper.name == "rocke_b_mov_dpp", wrapper.name
