"""A program that was written against release 0.1.0 keeps working.

released_names.txt has each public module of that release, with its functions, classes and methods and their parameters.
"""

import importlib
import inspect
import operator
import re
from pathlib import Path

RELEASED = [each.split() for each in re.split(r"\n(?=\S)", Path(__file__).with_name("released_names.txt").read_text())]


def takes(function, listed):
    """Whether it takes these parameters, by position or by name as it did then, and needs no other."""
    positional, _, keywords = (re.findall(r"\w+", part) for part in listed.partition("*"))
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name not in ("self", "cls")]
    try:
        inspect.Signature(parameters).bind(*positional, **dict.fromkeys(keywords))
    except TypeError:
        return False
    return [each.name for each in parameters[: len(positional)]] == positional


def test_every_released_name_takes_the_same_arguments():
    broken = []
    for module, *entries in RELEASED:
        for entry in entries:
            name, is_function, listed = entry.partition("(")
            found = operator.attrgetter(name)(importlib.import_module(module))
            if is_function and not takes(found, listed):
                broken.append(f"{module}.{entry}")
    assert not broken


def test_a_changed_signature_is_seen():
    assert takes(lambda a, b, extra=0, *, c: None, "a,b,*,c)")
    assert not takes(lambda b, a: None, "a,b)")
    assert not takes(lambda a, needed: None, "a)")
