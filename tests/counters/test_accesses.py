"""The counts of single accesses, against values that were worked out from the published rules."""

import numpy as np
import pytest

from rocke.data import banks
from rocke.data.targets import DEFAULT_TARGETS, TARGETS
from tests.counters.support import IDLE, TYPES, access

pytestmark = pytest.mark.rocke(needs=["machine_code", "llvm22"])

MEASURED = ("gfx942", "gfx950", "gfx1100", "gfx1201")
# The bytes in each lane, a lane's address, and the cycles that one read loses on each of those targets.
WORKED = {
    "one word": (4, lambda lane: 0, (0, 0, 0, 0)),
    "a row": (4, lambda lane: 4 * lane, (0, 0, 0, 0)),
    "a padded column": (4, lambda lane: 132 * lane, (0, 0, 0, 0)),
    "a column": (4, lambda lane: 128 * lane, (62, 31, 31, 31)),
    "a wide row": (16, lambda lane: 16 * lane, (0, 0, 0, 0)),
    "an operand": (16, lambda lane: 64 * (lane % 16) + 16 * (lane // 16), (8, 4, 4, 12)),
    "an operand padded by 16": (16, lambda lane: 80 * (lane % 16) + 16 * (lane // 16), (8, 4, 4, 0)),
    "an operand padded by 32": (16, lambda lane: 96 * (lane % 16) + 16 * (lane // 16), (0, 0, 0, 4)),
}


def wave(arch):
    return range(TARGETS[arch].wave_size)


@pytest.mark.parametrize("name", WORKED)
def test_a_read_loses_the_cycles_that_the_rules_give(name):
    size, address, expected = WORKED[name]
    for arch, lost in zip(MEASURED, expected, strict=True):
        addresses = dict(enumerate(map(address, wave(arch))))
        line, profile = access(arch, f"read{size}", list(addresses.values()))
        assert line.bank_conflicts == profile.bank_conflicts == lost, arch
        assert banks.conflicts(banks.rule_for(arch, "read", size), size, addresses) == lost
        assert not any("LDS" in note for note in profile.assumptions)


@pytest.mark.parametrize("target", DEFAULT_TARGETS)
def test_the_executor_and_the_table_agree_on_random_accesses(target):
    random = np.random.default_rng(list(target.encode()))
    lost = 0
    for direction, size in [*((each, size) for each in ("read", "write") for size in TYPES), ("atomic", 4)]:
        for spread, idle in ((8, 0), (64, 0.3), (1024, 0)):
            # Lanes may not write one place with nothing to order them, unless they write the same.
            places = random.integers(0, spread, len(wave(target))) * banks.alignment(size)
            places[1:][random.random(len(places) - 1) < idle] = IDLE
            line, _ = access(target, f"{direction}{size}", places)
            active = {lane: int(place) for lane, place in enumerate(places) if place != IDLE}
            phases = list(banks.phases(banks.rule_for(target, direction, size), size, active))
            assert line.lds_cycles == sum(phase.cycles for phase in phases), (direction, size)
            assert line.bank_conflicts == line.lds_cycles - len(phases)
            assert (line.lds_bytes, line.active_lanes) == (size * len(active), len(active))
            lost += line.bank_conflicts
    assert lost > 20


def test_atomics_on_one_word_do_not_share_it():
    line, profile = access("gfx942", "atomic4", [0] * 64)
    assert line.bank_conflicts == 62
    assert profile.assumptions == ["assumed, not measured: how gfx942 serves 4-byte LDS atomics"]
    assert not line.conflict.advice


def test_a_conflict_names_two_lanes_that_collide():
    addresses = [4 * lane for lane in range(64)]
    addresses[45] = addresses[37] + 128
    line, _ = access("gfx942", "read4", addresses)
    assert (line.bank_conflicts, line.conflict.lanes) == (1, (37, 45))
    assert str(line.conflict) == "2-way in ds_read_b32: lanes 37 and 45 collide in bank 5, at LDS bytes 148 and 276"


@pytest.mark.parametrize(("target", "word"), [("gfx90a", "assumed"), ("gfx1151", "assumed"), ("gfx1250", "guessed")])
def test_a_rule_that_nobody_measured_is_named(target, word):
    _, profile = access(target, "read16", [16 * lane for lane in wave(target)])
    assert f"{word}, not measured: how {target} serves 16-byte LDS reads" in str(profile)


def test_a_misaligned_access_is_counted_apart():
    line, profile = access("gfx942", "read16", [128 * lane + 4 for lane in range(64)])
    assert (line.lds_unmodelled, line.lds_cycles, line.lds_bytes) == (1, 0, 1024)
    assert "not modelled: the banks of 1 LDS accesses" in str(profile)


@pytest.mark.parametrize(("target", "line_bytes"), [("gfx90a", 64), ("gfx942", 128), ("gfx1201", 128)])
def test_cache_lines_are_those_that_the_active_lanes_touch(target, line_bytes):
    random, lanes = np.random.default_rng(line_bytes), np.array(wave(target))
    for size in TYPES:
        patterns = [lanes * 0, lanes * size, lanes * size + 4 * size, lanes[::-1] * size, lanes * 528]
        patterns += [np.where(lanes % 3 == 1, IDLE, lanes * size), np.where(lanes < 5, IDLE, lanes * size)]
        patterns += [random.integers(0, 300, len(lanes)) * step for step in (min(size, 4), banks.alignment(size))]
        for addresses in patterns:
            line, _ = access(target, f"global{size}", addresses)
            touched = {byte for start in addresses[addresses != IDLE] for byte in range(start, start + size)}
            assert line.cache_lines == len({byte // line_bytes for byte in touched}), (size, addresses)
            assert (line.distinct_bytes, line.fewest_cache_lines) == (len(touched), -(-len(touched) // line_bytes))
            assert line.global_bytes == size * np.count_nonzero(addresses != IDLE)
