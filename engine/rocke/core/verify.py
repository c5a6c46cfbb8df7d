"""The verifier: names, scopes and structure here, and each op against its entry through `signature`."""

import operator
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rocke.core.literals import constant_bits
from rocke.core.nodes import KernelDef, Op, Param, Region, Value, constant_value, loop_variables
from rocke.core.refusal import deliberate, is_refusal, misfit, quoted, refusal, shown
from rocke.core.signature import Resolved, apply_row, plain, resolve, resolve_parameter, resolve_slowly
from rocke.core.types import DESCRIPTOR, MovedPointer, PtrType, SmemType, Type
from rocke.data.limits import DEFAULT_WORKGROUP_SIZE, LIMITS
from rocke.data.ops import KERNEL_ATTRIBUTES, OPS
from rocke.data.ops.kernel import BOUNDED_TYPES, BOUNDS

KERNEL_NAME = re.compile(rf"[A-Za-z_][A-Za-z0-9_]{{0,{LIMITS['name_length'] - 1}}}")
VALUE_NAME = re.compile(rf"%[A-Za-z0-9_.]{{1,{LIMITS['name_length']}}}")
_NUMBERS = re.compile(r"[0-9]{1,9}(, ?[0-9]{1,9})*")
_NAME_OF, _TYPE_OF = operator.attrgetter("name"), operator.attrgetter("type")


@dataclass(frozen=True)
class Diagnostic:
    """One problem that the verifier found, with the op and the place in the source if it knows them."""

    severity: str  # "error" or "warning"
    message: str
    op: str | None = None
    loc: str | None = None

    def __str__(self) -> str:
        text = f"{self.severity}: {self.message}"
        return f"{self.loc}: {text}" if self.loc else text


def check_name(what: str, name: str) -> None:
    if not isinstance(name, str) or not (KERNEL_NAME if what == "kernel" else VALUE_NAME).fullmatch(name):
        raise refusal("bad_name", what=what, found=quoted(name), limit=LIMITS["name_length"])


def kernel_attribute(name: str, value: Any) -> Resolved:
    row = KERNEL_ATTRIBUTES[name]
    if isinstance(value, str) and _NUMBERS.fullmatch(value):
        value = [int(part) for part in value.split(",")]
    numbers = value if isinstance(value, list | tuple) else [value]
    if len(numbers) > len(row.attributes):
        raise refusal("wrong_count", method=name, what="numbers", found=len(numbers), needed=len(row.attributes))
    return apply_row(row, (), dict(zip(row.attributes, numbers, strict=False)))


def unknown_attributes(kernel: KernelDef) -> list[str]:
    """A message for each key of `kernel.attrs` that has no effect."""
    known = [*KERNEL_ATTRIBUTES, "debug_info"]
    messages = []
    for name, value in kernel.attrs.items():
        if name not in known and value is not None:
            import difflib  # `import rocke` does without it

            [nearest] = difflib.get_close_matches(shown(name), known, n=1, cutoff=0)
            problem = f"kernel {quoted(kernel.name)} has the attribute {quoted(name)}, which has no effect"
            messages.append(f"{problem}; the nearest known one is '{nearest}'")
    return messages


def check_bounds(attrs: dict[str, Any], earlier: Callable[[str], Type | None]) -> None:
    """`earlier` gives the type of the earlier parameter with a name, if there is one."""
    for key in BOUNDS:
        bound = attrs.get(key, 0)
        if type(bound) is not int and not (isinstance(bound, str) and str(earlier(bound)) in BOUNDED_TYPES):
            raise misfit("param", key, "neither", "an integer or an earlier integer parameter")


def check_yield(method: str, label: str, found: Sequence[Type] | None, needed: Sequence[Type]) -> None:
    """`found` is what the region yields, and None if it does not end in a yield."""
    if DESCRIPTOR in (*(found or ()), *needed):
        raise refusal("carried_descriptor", method=method)
    found_names, needed_names = (", ".join(map(_NAME_OF, types)) for types in (found or (), needed))
    if found_names != needed_names:
        raise refusal("wrong_yield", method=method, region=label, found=found_names, needed=needed_names)


def locate(error: Exception, op: Op | None) -> Exception:
    """The author's line goes in a note, so that messages stay the same wherever a kernel is built."""
    is_located = any(note.startswith("at ") for note in getattr(error, "__notes__", ()))
    if op is not None and op.location and not is_located:
        error.add_note(f"at {op.location}")
    return error


class Verifier:
    """Checks a kernel, and keeps what lowering needs to know of it."""

    def __init__(self, kernel: KernelDef, *, stop_at_first: bool) -> None:
        self.stop_at_first = stop_at_first
        self.errors: list[tuple[Exception, Op | None]] = []
        self.resolved: dict[Op, Resolved] = {}
        self.parameters: list[Resolved] = []
        self.attributes: list[Resolved] = []
        self.tile_count = 0
        self._scope: dict[str, Type] = {}
        self._expired: set[str] = set()

        self._attempt(check_name, "kernel", kernel.name)
        self._attempt(self._kernel_attributes, kernel.attrs)
        for param in kernel.params:
            self._attempt(self._parameter, param)
            self._scope.setdefault(f"%{param.name}", param.type)
        self._attempt(self._labels, "kernel", [kernel.body], ("entry",))
        self._region(kernel.body, depth=0, may_yield=False)

    def _attempt(self, check: Any, *arguments: object) -> None:
        try:
            check(*arguments)
        except Exception as error:
            self._report(error, None)

    def _report(self, error: Exception, op: Op | None) -> None:
        if not is_refusal(error):
            raise error
        if self.stop_at_first:
            raise locate(error, op)
        self.errors.append((error, op))

    def _kernel_attributes(self, attrs: dict[str, Any]) -> None:
        attrs = plain(attrs)
        if "workgroup_size" not in attrs:
            attrs.setdefault("max_workgroup_size", DEFAULT_WORKGROUP_SIZE)
        elif "max_workgroup_size" in attrs:
            raise refusal("two_workgroup_sizes")
        self.attributes = [kernel_attribute(name, attrs[name]) for name in KERNEL_ATTRIBUTES if name in attrs]

    def _parameter(self, param: Param) -> None:
        resolved = resolve_parameter(param.type, param.attrs)
        check_bounds(resolved.attrs, self._scope.get)
        actual = param.type
        space = resolved.attrs.get("addr_space")
        if isinstance(actual, PtrType) and space not in (None, actual.space):
            actual = MovedPointer(actual, str(space))
        resolved.results = (actual,)
        self._define(f"%{param.name}", actual)
        self.parameters.append(resolved)

    def _define(self, name: str, actual: Type) -> None:
        check_name("value", name)
        if name in self._scope:
            raise refusal("redefined_value", value=name)
        self._scope[name] = actual

    def _labels(self, method: str, regions: list[Region], needed: tuple[str, ...]) -> None:
        if tuple(region.label for region in regions) != needed:
            found = ", ".join(shown(region.label) for region in regions[:3])
            raise misfit(method, "the list of regions", f"({found})", f"({', '.join(needed)})")

    def _region(self, region: Region, depth: int, may_yield: bool) -> Sequence[Type] | None:
        """Returns what the region yields. Its values stay in scope until the caller calls `_leave`."""
        scope = self._scope
        resolved_ops = self.resolved
        longest = LIMITS["name_length"]
        yielded = None
        for position, op in enumerate(region.ops, 1):
            results = op.results
            try:
                # The usual op is sound, has one result and no region, and has been met before.
                try:
                    (result,) = results
                    key: list[Any] = [op.name, result.type]
                    for operand in op.operands:
                        key.append(scope[operand.name])
                    resolved = resolve(*key, **op.attrs) if op.attrs else resolve(*key)
                    name = result.name
                    usual = not (resolved.row.handler or op.regions or name in scope or len(name) > longest)
                    usual = usual and name[0] == "%" and name.isascii() and name[1:].isidentifier()
                except (LookupError, TypeError, ValueError):
                    usual = False
                if usual:
                    scope[name] = resolved.results[0]
                else:
                    resolved = self._any_op(op, depth)
                    if op.name == "scf.yield":
                        if not may_yield or position != len(region.ops):
                            raise refusal("stray_yield")
                        yielded = resolved.operands
                resolved_ops[op] = resolved
            except Exception as error:
                self._report(error, op)
                for result in results:
                    scope.setdefault(result.name, result.type)
        return yielded

    def _leave(self, size: int) -> None:
        while len(self._scope) > size:
            self._expired.add(self._scope.popitem()[0])

    def _operand(self, op: Op, value: Value) -> Type:
        if value.name in self._scope:
            return self._scope[value.name]
        method = OPS[op.name].method if op.name in OPS and "{" not in OPS[op.name].method else shown(op.name)
        raise refusal(
            "out_of_scope" if value.name in self._expired else "undefined_value", method=method, value=shown(value.name)
        )

    def _any_op(self, op: Op, depth: int) -> Resolved:
        operands = [self._operand(op, value) for value in op.operands]
        given = tuple(map(_TYPE_OF, op.results))
        try:
            resolved = resolve(op.name, given[0] if len(given) == 1 else given, *operands, **op.attrs)
        except TypeError:
            resolved = resolve_slowly(op.name, operands, op.attrs, given)
        row = resolved.row
        self._labels(row.method, op.regions, row.regions)
        if row.handler == "constant":
            constant_bits(given[0], constant_value(op))
        elif row.handler == "tile":
            self.tile_count += 1
            if self.tile_count > LIMITS["tiles"]:
                raise refusal("over_limit", what="the number of tiles", limit=LIMITS["tiles"])
        elif row.regions:
            self._structured(op, resolved, depth + 1)
        for result, actual in zip(op.results, resolved.results, strict=True):
            self._define(result.name, actual)
        return resolved

    def _structured(self, op: Op, resolved: Resolved, depth: int) -> None:
        method = resolved.row.method
        size = len(self._scope)
        if depth > LIMITS["region_depth"]:
            raise refusal("over_limit", what="the nesting of regions", limit=LIMITS["region_depth"])
        needed = resolved.results
        if resolved.row.handler == "branch" and any(isinstance(t, SmemType) for t in needed):
            raise misfit(method, "a result", "a tile", "a value", "choose an index into one tile")
        try:
            if resolved.row.handler == "loop":
                needed = tuple(resolved.operands[3:])
                self._loop_variables(op, resolved)
            for region in op.regions:
                yielded = self._region(region, depth, may_yield=op.name != "scf.if")
                self._leave(size)
                check_yield(method, region.label, yielded, needed)
        finally:
            self._leave(size)

    def _loop_variables(self, op: Op, resolved: Resolved) -> None:
        variables = loop_variables(op)
        if variables is None:
            raise misfit("scf_for", "iter_args", "something else", "one map with a name for each carried value")
        carried = [t.declared.name for t in resolved.operands[3:]]
        stated = [
            entry.get("type", name) for entry, name in zip(resolved.attrs.get("iter_args") or [], carried, strict=True)
        ]
        if stated != carried or [t.name for t in resolved.results] != carried:
            raise misfit("scf_for", "a type in iter_args or among the results", "another", "that of the initial value")
        for name, start in variables:
            self._define(name, self._scope[start.name])


def verify(kernel: KernelDef) -> list[Diagnostic]:
    """Everything that is wrong with the kernel, whatever the target; empty if it is sound."""
    found = [
        Diagnostic("error", str(error), op.name if op else None, op.location if op else None)
        for error, op in Verifier(kernel, stop_at_first=False).errors
    ]
    found += [Diagnostic("warning", message) for message in unknown_attributes(kernel)]
    if not kernel.body.ops:
        found.append(Diagnostic("warning", "the kernel's body is empty"))
    return found


def verify_or_raise(kernel: KernelDef) -> None:
    """Raise one `ValueError` that lists every error."""
    errors = [diagnostic for diagnostic in verify(kernel) if diagnostic.severity == "error"]
    if errors:
        error = ValueError(
            f"kernel {quoted(kernel.name)} is not sound:" + "".join(f"\n  {each.message}" for each in errors)
        )
        for each in errors:
            if each.loc:
                error.add_note(f"at {each.loc}: {each.message}")
        raise deliberate(error)
