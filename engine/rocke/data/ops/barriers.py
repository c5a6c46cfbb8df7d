"""Workgroup barriers and waits."""

from ..targets import Feature, targets_with
from .schema import Form, Row, choice, op, when

BARRIER_FENCES = ("compiler", "workgroup")
_COPYING = targets_with(Feature.COPIES_TO_LDS)

_BARRIER = {"llvm": "call void @llvm.amdgcn.s.barrier()", "hip": "__builtin_amdgcn_s_barrier()"}
_CLOBBER = {"llvm": 'call void asm sideeffect "", "~{{memory}"()', "hip": 'asm volatile("" ::: "memory")'}


def _fence(language: str, ordering: str, lds_only: bool, flavor: str) -> str:
    if language == "hip":
        return f'__builtin_amdgcn_fence(__ATOMIC_{ordering.upper()}, "workgroup"' + (', "local")' if lds_only else ")")
    tag = "amdgpu-as" if flavor == "llvm20" else "amdgpu-synchronize-as"
    return f'fence syncscope("workgroup") {ordering}' + (f', !mmra !{{!"{tag}", !"local"}}' if lds_only else "")


def _forms(language: str, wait: str, lds_only: bool) -> list[Form]:
    barrier = _BARRIER[language]

    def fenced(flavor: str, first: str = "{@wait_lds}") -> str:
        """The fence should imply the wait, but clang 20 and 22 drop that for stores from a loop's previous trip."""
        release, acquire = (_fence(language, ordering, lds_only, flavor) for ordering in ("release", "acquire"))
        return f"{first}\n{release}\n{barrier}\n{acquire}"

    # clang 20's release fence does not wait for copies from global memory to LDS.
    copies = [when(fenced("", wait), fence="workgroup", target=_COPYING)] if wait and not lds_only else []
    old_tag = [when(fenced("llvm20"), fence="workgroup", flavor="llvm20")] if lds_only and language == "llvm" else []
    return [
        *copies,
        *old_tag,
        when(fenced(""), fence="workgroup"),
        when(f"{wait}\n{barrier}\n{_CLOBBER[language]}", fence="compiler"),
        when(f"{wait}\n{barrier}"),
    ]


def _barrier(opcode: int, method: str, wait: str, default: str, traits: str, lds_only: bool = False) -> Row:
    return op(
        opcode,
        f"tile.{method}",
        f"{method}()",
        attrs={"fence": choice(("none", *BARRIER_FENCES), default)},
        traits=traits,
        llvm=_forms("llvm", wait, lds_only),
        hip=_forms("hip", wait, lds_only),
    )


_COUNT = choice(range(-1, 1 << 31), -1)

ROWS = [
    _barrier(700, "sync", "{@wait_all}", "workgroup", "barrier"),
    _barrier(701, "sync_lds_only", "{@wait_lds}", "workgroup", "barrier", lds_only=True),
    _barrier(702, "s_barrier_bare", "", "none", ""),
    op(
        703,
        "tile.sync_half_block",
        "sync_half_block(half_selector: i32)",
        llvm=f"""{{%chosen}} = icmp ne i32 {{half_selector}}, 0
                 br i1 {{%chosen}}, label {{%meet}}, label {{%past}}
                 {{%meet}}:
                 {_BARRIER["llvm"]}
                 br label {{%past}}
                 {{%past}}:""",
        hip=f"if ({{half_selector}}) {_BARRIER['hip']}",
    ),
    op(
        704,
        "tile.s_waitcnt",
        "s_waitcnt()",
        attrs={"vmcnt": _COUNT, "lgkmcnt": _COUNT, "expcnt": _COUNT},
        llvm="{@wait}",
        hip="{@wait}",
    ),
]
