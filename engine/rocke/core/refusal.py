"""Refusals as exceptions. Their texts are in `rocke.data.refusals`, which the C++ engine reads too."""

import re
from collections.abc import Collection

from rocke.data.limits import LIMITS
from rocke.data.refusals import REFUSALS

SHOWN_LENGTH = LIMITS["shown_length"]


class _MissingOnTarget:
    """What the error and the warning both say: which intrinsic (`key`) which target lacks."""

    status = "arch_absent"
    key = arch = flavor = op = ""
    evidence = ""  # what backs the op table's word

    @property
    def missing(self) -> str:
        return self.key


class ArchDomainError(_MissingOnTarget, NotImplementedError):
    """The target lacks an op that the kernel uses."""


class ArchDomainWarning(_MissingOnTarget, UserWarning):
    """The target lacks an op that the kernel uses, and ROCKE_ARCH_DOMAIN lets lowering go on."""

    waived = False  # a waiver says why the op table differs from the baseline here


class UnknownAttributeWarning(UserWarning):
    """`kernel.attrs` has a key that no lowering reads."""


class UnknownTargetError(KeyError, ValueError):
    """rocKE's spec validators catch `KeyError`, and every other unknown choice here is a `ValueError`."""

    __str__ = ValueError.__str__  # KeyError's would put the message in quotes


ERRORS: dict[str, type[Exception]] = {
    error.__name__: error for error in (ValueError, TypeError, KeyError, NotImplementedError, ArchDomainError)
}


def deliberate(error: Exception) -> Exception:
    """Mark an exception as a refusal. rocKE's contract names the plain built-in types, so there is no subclass."""
    error.__dict__["rocke_refusal"] = True
    return error


def is_refusal(error: BaseException) -> bool:
    """Whether an engine turned its input down on purpose, as against crashing on it."""
    return "rocke_refusal" in error.__dict__


def refusal(name: str, /, **arguments: object) -> Exception:
    row = REFUSALS[name]
    text = str(arguments.get("exactly", row.text)).format(**arguments)
    return advised(deliberate(ERRORS[row.error](text)), str(arguments.get("advice", "")))


def advised(error: Exception, advice: str) -> Exception:
    if advice:
        error.add_note(advice)
    return error


def refuse(text: str, error: type[Exception] = ValueError) -> Exception:
    """A refusal that only Python makes, and so is worded where it is raised."""
    return deliberate(error(text))


def misfit(
    method: str, subject: str, found: object, needed: str, fix: str = "", error: str = "wrong_value"
) -> Exception:
    return refusal(error, method=method, subject=subject, found=found, needed=needed, fix=fix and f"; {fix}")


def utf8(text: str) -> bytes:
    """Lone surrogates, which file names can hold, pass too."""
    return text.encode("utf-8", "surrogatepass")


def shown(text: object) -> str:
    """Users' text as it stands in a message: ASCII, on one line, and short."""
    data = utf8(str(text)[: SHOWN_LENGTH + 1])
    escaped = re.sub(rb"[^ -~]", lambda match: b"\\x%02X" % match[0][0], data[:SHOWN_LENGTH]).decode()
    return f"{escaped}..." if len(data) > SHOWN_LENGTH else escaped


def quoted(text: object) -> str:
    return f"'{shown(text)}'"


def choose(what: str, name: object, known: Collection[str]) -> str:
    """`name`, if it is one of the known ones."""
    if not isinstance(name, str) or name not in known:
        raise refusal("unknown_choice", what=what, found=quoted(name), known=", ".join(known))
    return name
