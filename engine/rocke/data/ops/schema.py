"""An op's entry in the table, a `Row`, and the helpers that write one. docs/extending.md explains both."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

Choice = str | int | bool
Choices = Choice | Sequence[Choice]

# The two refusals for a misfit: a TypeError and a ValueError.
TYPE, VALUE = "wrong_type", "wrong_value"

GIVEN = ""  # a result whose type the caller chooses
ANY_RESULTS = ("*",)


class Not(NamedTuple):
    choices: Choices


class Test(NamedTuple):
    """Whether a fact is among some values. A value may hold placeholders."""

    fact: str
    values: tuple[str, ...] | range
    negated: bool


class Refuse(NamedTuple):
    name: str
    arguments: tuple[tuple[str, str], ...]


class Form(NamedTuple):
    guard: tuple[Test, ...]
    outcome: str | Refuse


class Attribute(NamedTuple):
    kind: Literal["int", "bool", "str", "number", "any"]
    choices: Choices | None = None
    default: str | None = None  # None: required
    derived: bool = False  # the default is the only right value, and the builder fills it in
    needed: str = ""  # the choices in words, where listing them would not help
    error: str = TYPE  # for a value of another kind


class Types(NamedTuple):
    """The types that an operand may have: those whose properties all pass."""

    needed: str
    properties: Mapping[str, Choices | Not]
    fix: str = ""
    error: str | None = None  # None: the entry's

    def raising(self, error: str) -> "Types":
        return self._replace(error=error)


class Row(NamedTuple):
    opcode: int  # part of the C API: never changed or reused
    name: str
    signature: str
    method: str
    hint: str  # its results are named after this
    operands: tuple[str, ...]
    variadic: int  # the index of the operand that stands for any number of values, or -1
    results: tuple[str, ...]
    attributes: Mapping[str, Attribute]
    checks: tuple[Form, ...]  # refusals that the builder and the verifier make
    variadic_checks: tuple[Form, ...]  # the same, once for each of those values
    exists: tuple[Form, ...]  # refusals that ROCKE_ARCH_DOMAIN may soften
    llvm: tuple[Form, ...]
    hip: tuple[Form, ...]
    regions: tuple[str, ...]
    traits: tuple[str, ...]
    handler: str  # names the function, one in each engine, that stands in for forms
    variants: "Variants | None"


class Variants(NamedTuple):
    """An op whose whole entry depends on one attribute."""

    attribute: str
    values: Collection[str]
    row: Callable[[str], Row]


Forms = str | Refuse | Form | Sequence[str | Refuse | Form]


def as_text(choice: Choice) -> str:
    return str(choice).lower() if isinstance(choice, bool) else str(choice)


def _test(fact: str, choices: Choices | Not, negated: bool = False) -> Test:
    if isinstance(choices, Not):
        return _test(fact, choices.choices, not negated)
    if isinstance(choices, range):
        return Test(fact, choices, negated)
    return Test(fact, tuple(map(as_text, [choices] if isinstance(choices, Choice) else choices)), negated)


def _in_words(choices: Choices) -> str:
    values = _test("", choices).values
    if isinstance(values, range):
        return f"in {values.start}..{values[-1]}"
    *others, last = (value or "unset" for value in values)
    return f"{', '.join(others)} or {last}" if others else last


def refuse(name: str, **arguments: str) -> Refuse:
    return Refuse(name, tuple(arguments.items()))


def worded(text: str, refusal: Refuse) -> Refuse:
    """The refusal with a text of its own. That is escaped, as its braces name arguments and not facts."""
    return refusal._replace(arguments=(*refusal.arguments, ("exactly", text.replace("{", "{{"))))


def when(outcome: str | Refuse, /, **tests: Choices | Not) -> Form:
    """A form that applies if every test holds; `a__elem` stands for the fact `a.elem`."""
    return Form(tuple(_test(fact.replace("__", "."), choices) for fact, choices in tests.items()), outcome)


def unless(function: str, refusal: Refuse, /, **tests: Choices | Not) -> Form:
    """A refusal, where the tests hold, if this function of core/functions.py answers false."""
    form = when(refusal, **tests)
    return form._replace(guard=(*form.guard, _test(f"@{function}", False)))


def misfit(error: str, subject: str, found: str, needed: str, fix: str = "") -> Refuse:
    return refuse(error, subject=subject, found=found, needed=needed, fix=fix and f"; {fix}")


def need(
    subject: str, fact: str, choices: Choices, error: str = VALUE, fix: str = "", /, **tests: Choices | Not
) -> Form:
    """A refusal, where the tests hold, of a fact that is not among the choices."""
    form = when(misfit(error, subject, f"{{{fact}}}", _in_words(choices), fix), **tests)
    return form._replace(guard=(*form.guard, _test(fact, choices, negated=True)))


def types(needed: str, fix: str = "", **properties: Choices | Not) -> Types:
    return Types(needed, properties, fix)


def choice(choices: Sequence[Choice], default: Choice | None = None, needed: str = "") -> Attribute:
    kind: Literal["str", "int"] = "str" if isinstance(choices[0], str) else "int"
    return Attribute(kind, choices, None if default is None else as_text(default), needed=needed)


def flag(default: bool = False) -> Attribute:
    return Attribute("bool", default=as_text(default))


def derived(fact: str) -> Attribute:
    """An attribute that repeats what the types say. rocKE writes these, so we do, and hold them to the types."""
    kind: Literal["str", "int"] = "int" if fact.endswith((".lanes", ".count", ".words", ".bytes")) else "str"
    return Attribute(kind, f"{{{fact}}}", f"{{{fact}}}", derived=True)


def forms(written: Forms) -> tuple[Form, ...]:
    """Forms in one shape, with the lines of each template freed of the indentation that they have in the source."""
    listed: list[Any] = [written] if isinstance(written, str | Refuse | Form) else list(written)
    shaped = (form if isinstance(form, Form) else Form((), form) for form in listed)
    return tuple(
        Form(guard, re.sub(r"\n\s*", "\n", outcome.strip()) if isinstance(outcome, str) else outcome)
        for guard, outcome in shaped
    )


def _type_checks(path: str, subject: str, allowed: Types, error: str) -> list[Form]:
    refusal = misfit(allowed.error or error, subject, f"{{{path}.name}}", allowed.needed, allowed.fix)
    return [Form((_test(f"{path}.{key}", choices, True),), refusal) for key, choices in allowed.properties.items()]


def _attribute_checks(attributes: Mapping[str, Attribute], are_derived: bool) -> list[Form]:
    return [
        Form(
            (_test(name, spec.choices, True),),
            misfit(VALUE, name, f"{{{name}}}", spec.needed or _in_words(spec.choices)),
        )
        for name, spec in attributes.items()
        if spec.choices is not None and spec.derived == are_derived
    ]


def op(
    opcode: int,
    name: str,
    signature: str,
    *,
    llvm: Forms = (),
    hip: Forms = (),
    attrs: Mapping[str, Attribute] | None = None,
    early: Sequence[Form] = (),
    checks: Sequence[Form] = (),
    refuses: Sequence[Form] = (),
    exists: Sequence[Form] = (),
    error: str = TYPE,
    hint: str = "",
    regions: tuple[str, ...] = (),
    traits: str = "",
    handler: str = "",
    variants: Variants | None = None,
    **variables: Types,
) -> Row:
    """Make an entry from a signature such as `add(a: T, b: T) -> T`.

    A type in it is a variable, which the keywords bound; a type's name; or a fact that names a type, in braces.
    `early` checks come before the signature's and `checks` after them; `refuses` go ahead of both lowerings' forms.
    """
    method, operand_list, result_list = re.split(r"\(|\)(?: -> )?", signature)
    attrs = attrs or {}
    bound: dict[str, str] = {}

    def operand_checks(operand: str, written: str) -> list[Form]:
        allowed = variables.get(written) or types(written, name=written)
        if bound.setdefault(written, operand) != operand and written in variables:
            first = bound[written]
            allowed = types(f"{{{first}.name}}, the type of '{first}'", "convert one of them", name=f"{{{first}.name}}")
        return _type_checks(operand, f"operand '{operand}'", allowed, error)

    operands = dict(entry.split(": ") for entry in operand_list.split(", ") if entry)
    fixed = [*early, *_attribute_checks(attrs, are_derived=False)]
    variadic: list[Form] = []
    for operand, written in operands.items():
        (variadic if operand.startswith("*") else fixed).extend(operand_checks(operand.lstrip("*"), written))

    results = []
    for written in filter(None, result_list.split(", ")):
        if written not in variables:
            results.append(written)
        elif written in bound:
            results.append(f"{{{bound[written]}}}")
        else:
            results.append(GIVEN)
            fixed += _type_checks("result", "the result", variables[written], error)

    return Row(
        opcode=opcode,
        name=name,
        signature=signature,
        method=method,
        hint=hint or name.partition(".")[2].partition("_")[0],
        operands=tuple(operand.lstrip("*") for operand in operands),
        variadic=next((index for index, operand in enumerate(operands) if operand.startswith("*")), -1),
        results=tuple(results),
        attributes=attrs,
        checks=(*fixed, *checks, *_attribute_checks(attrs, are_derived=True)),
        variadic_checks=tuple(variadic),
        exists=tuple(exists),
        llvm=(*refuses, *forms(llvm)),
        hip=(*refuses, *forms(hip)),
        regions=regions,
        traits=tuple(traits.split()),
        handler=handler,
        variants=variants,
    )
