"""The race detector against the definition of a race, on random patterns of accesses and barriers."""

import collections
import itertools
import random

import numpy as np
import pytest

from rocke.runtime import KernelFault
from tests.runtime.emulator.support import EMULATOR, llvm, zeros

pytestmark = EMULATOR
BYTES, WAVES, LANES = 12288, 3, 32
USES = {
    # A read that races is a fault only if its value is used.
    "read": """%read{step} = load i{bits}, ptr addrspace({space}) %at{step}, align 1
        store i{bits} %read{step}, ptr %entry{step}, align 1""",
    "write": "store i{bits} %value{step}, ptr addrspace({space}) %at{step}, align 1",
    "update": "atomicrmw add ptr addrspace({space}) %at{step}, i{bits} 0 monotonic, align 1",
    "barrier": "call void @llvm.amdgcn.s.barrier()",
}


def kernel(steps, space):
    """Each thread finds in a table, for each step, its offset (or -1 to sit out) and the value to store."""
    body = f"""%group = call i32 @llvm.amdgcn.workgroup.id.x()
        %first = mul i32 %group, {WAVES * LANES}
        %id = add i32 %first, %tid
        %share = getelementptr [128 x i8], ptr addrspace(3) @x, i32 %tid
        call void @llvm.memset.p3.i32(ptr addrspace(3) %share, i8 0, i32 128, i1 false)
        {USES["barrier"]}"""
    for step, (use, size) in enumerate(steps):
        text = """
            %entry{step} = getelementptr [{count} x <2 x i128>], ptr %table, i32 %id, i32 {step}
            %pair{step} = load <2 x i128>, ptr %entry{step}, align 1
            %wide{step} = extractelement <2 x i128> %pair{step}, i32 0
            %offset{step} = trunc i128 %wide{step} to i32
            %bytes{step} = extractelement <2 x i128> %pair{step}, i32 1
            %value{step} = trunc i128 %bytes{step} to i{bits}
            %at{step} = getelementptr i8, ptr addrspace({space}) {base}, i32 %offset{step}
            %active{step} = icmp sge i32 %offset{step}, 0
            br i1 %active{step}, label %do{step}, label %done{step}
            do{step}: USE
            br label %done{step}
            done{step}:"""
        text = f"\n{USES[use]}" if use == "barrier" else text.replace("USE", USES[use])
        body += text.format(step=step, count=len(steps), bits=8 * size, space=space, base="@x" if space == 3 else "%x")
    return llvm(body, "ptr %table, ptr addrspace(1) %x", "gfx1100", f"@x = addrspace(3) global [{BYTES} x i8] poison")


def offsets(choose, size):
    step = choose.choice([size, size, 2 * size, 0, 20])
    first = choose.randrange(0, BYTES - 1100, choose.choice([1, 4, 16, 512]))
    share = choose.choice([1, 1, 0.1, 0])
    return [first + lane * step if choose.random() < share else -1 for lane in range(LANES)]


def is_race(one, other):
    (group, wave, epoch, use), (other_group, other_wave, other_epoch, other_use) = one, other
    unordered = group != other_group or (wave != other_wave and epoch == other_epoch)
    return unordered and (use != other_use or use == "write")


@pytest.mark.parametrize(("space", "groups"), [(3, 1), (1, 1), (1, 2)])
def test_a_race_is_reported_exactly_when_there_is_one(space, groups, seeds=40):
    outcomes = collections.Counter()
    for choose in map(random.Random, range(seeds)):
        uses = choose.choices([*USES], [3, 2, 1, 2], k=7)
        steps = [(use, choose.choice([1, 2, 4, 8] if use == "update" else [1, 2, 3, 4, 8, 12])) for use in uses]
        run = kernel(steps, space)
        for _ in range(5):
            table, touches = zeros((groups, WAVES, LANES, len(steps), 2, 4)), collections.defaultdict(set)
            places = itertools.product(range(groups), range(WAVES), enumerate(steps))
            for number, (group, wave, (step, (use, size))) in enumerate(places, 1):
                table[group, wave, :, step, 0, 0] = starts = offsets(choose, size)
                table[group, wave, :, step, 1] = number * 0x01010101  # so that no two stores are equal
                for start in starts if use != "barrier" else ():
                    for byte in range(start, start + size) if start >= 0 else ():
                        touches[byte].add((group, wave, uses[:step].count("barrier"), use))
            expected = any(is_race(*pair) for each in touches.values() for pair in itertools.combinations(each, 2))
            try:
                run(table, zeros(BYTES, np.uint8), grid=groups, block=WAVES * LANES)
                found = None
            except KernelFault as fault:
                found = fault.kind
            assert found == ("race" if expected else None), steps
            outcomes[found] += 1
    assert min(outcomes["race"], outcomes[None]) > seeds // 4
