"""The two files that name a tree's tests: CTest's own, and the categories that ROCm's CI reads."""

import re
from collections.abc import Iterable, Iterator, Sequence

import yaml

from pytest_rocke.lanes import ALL_SKIPPED, Lane

SIGNATURE = "# Written by `rocke ctest`."

# Only the short form of add_test works in this file, and ctest defines none of CMake's variables for it.
PREAMBLE = f"""\
{SIGNATURE} Paths are relative, so that the tree can move.
set(rocke_python "$ENV{{ROCKE_PYTHON}}")
if(NOT rocke_python)
  set(rocke_python python3)
endif()
"""


def _names(lane: Lane) -> list[str]:
    if lane.shards == 1:
        return [f"rocke_{lane.name}"]
    return [f"rocke_{lane.name}_{number}_of_{lane.shards}" for number in range(1, lane.shards + 1)]


def _labels(lane: Lane) -> list[str]:
    return list(dict.fromkeys([lane.name, *lane.labels]))


def _quoted(text: str) -> str:
    return '"{}"'.format(re.sub(r'[\\"$]', r"\\\g<0>", text))


def _lines(lane: Lane, configuration: str) -> Iterator[str]:
    labels = _quoted(";".join(label.replace(";", "\\;") for label in _labels(lane)))
    timeout = f" TIMEOUT {lane.timeout}" if lane.timeout else ""
    for number, name in enumerate(map(_quoted, _names(lane)), 1):
        arguments = " ".join(map(_quoted, (configuration, lane.name, f"{number}/{lane.shards}")))
        yield ""
        yield f'add_test({name} "${{rocke_python}}" launch.py {arguments})'
        yield f"set_tests_properties({name} PROPERTIES LABELS {labels}{timeout} SKIP_RETURN_CODE {ALL_SKIPPED})"


def _audit(lanes: Sequence[Lane]) -> str:
    """As the clean-up of a fixture, the audit runs after the entries that ctest selects, whatever their labels."""
    names = " ".join(_quoted(name) for lane in lanes for name in _names(lane))
    every_lane = _quoted(",".join(lane.name for lane in lanes))
    return f"""
if(DEFINED ENV{{ROCKE_EXPECT}})
  add_test(rocke-audit "${{rocke_python}}" launch.py --audit {every_lane})
  set_tests_properties(rocke-audit PROPERTIES FIXTURES_CLEANUP rocke_receipts)
  set_tests_properties({names} PROPERTIES FIXTURES_REQUIRED rocke_receipts)
endif()
"""


def testfile(lanes: Iterable[Lane], configuration: str) -> str:
    chosen = list(lanes)
    entries = "".join(f"{line}\n" for lane in chosen for line in _lines(lane, configuration))
    return PREAMBLE + entries + _audit(chosen)


def _description(lane: Lane) -> str:
    if lane.requires:
        return f"the lane {lane.name}, which requires {', '.join(lane.requires)}"
    return f"the lane {lane.name}"


def categories(lanes: Iterable[Lane]) -> str:
    """A pattern is an exact name, unless it has a metacharacter. A lane's name may have only these two."""
    table = {
        lane.name: {
            "description": _description(lane),
            "test_patterns": [re.sub("[.+]", r"[\g<0>]", name) for name in _names(lane)],
            "labels": _labels(lane),
        }
        for lane in lanes
    }
    return f"{SIGNATURE}\n" + yaml.safe_dump({"test_categories": table}, sort_keys=False, allow_unicode=True)
