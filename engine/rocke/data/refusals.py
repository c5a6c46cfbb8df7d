"""Every refusal that both engines can make: its exception and its text.

Two arguments are special: `advice` becomes a note of the exception, and `exactly` takes the place of the text.
"""

from typing import NamedTuple

# rocKE's `rocke_status_t`.
STATUSES = {"ValueError": 1, "TypeError": 2, "KeyError": 3, "NotImplementedError": 5, "ArchDomainError": 6}


class Refusal(NamedTuple):
    error: str
    text: str


def _group(error: str, **texts: str) -> dict[str, Refusal]:
    return {name: Refusal(error, text) for name, text in texts.items()}


# rocKE raises either exception for a misfit, op by op, so an entry picks one of the two names that share this text.
_MISFIT = "{method}: {subject} is {found}, but must be {needed}{fix}"

REFUSALS = {
    **_group(
        "TypeError",
        wrong_type=_MISFIT,
        packed_only="{method}: {type} exists only packed in memory; use i32 words, and shift and mask them",
        pointer_space="{method}: pointer operand is {found}, but the op accepts only {needed}",
    ),
    **_group(
        "ValueError",
        wrong_value=_MISFIT,
        unknown_choice="unknown {what} {found}; the known ones are {known}",
        syntax="line {line}, column {column}: expected {expected}, found {found}",
        malformed="line {line}, column {column}: {problem}",
        over_limit="{what} is over the limit of {limit}",
        bad_name="{what} name {found} is not allowed; use up to {limit} ASCII letters, digits and underscores",
        bad_type="there is no type {found}",
        unknown_op="there is no op {found}",
        unknown_variant="{method}: there is no {attribute} {found}",
        wrong_count="{method}: has {found} {what}, but takes {needed}",
        unknown_attribute="{method}: takes no attribute {found}; it has {known}",
        missing_attribute="{method}: attribute '{attribute}' is missing",
        undefined_value="{method}: {value} is not defined before this use",
        out_of_scope="{method}: {value} is used outside the region that defines it; yield it, or define it earlier",
        redefined_value="{value} is defined twice; give one of them another name",
        stray_yield="scf_yield: must be the last op of a loop's body, or of a branch of scf_if_else",
        wrong_yield="{method}: region '{region}' yields ({found}), but must end by yielding ({needed})",
        carried_descriptor="{method}: a buffer descriptor cannot be carried; make it with buffer_rsrc where it is used",
        two_workgroup_sizes="kernel: workgroup_size and max_workgroup_size are both set; keep one",
        lds_overflow="kernel '{kernel}' needs {bytes} bytes of LDS, but {target} has {limit}; its tiles: {tiles}",
        unsupported_here="{method}: {what} is not supported {where}; {fix}",
    ),
    **_group(
        "NotImplementedError",
        no_register_type="no register holds a {type}; move such data as integers of the same size",
        not_lowered="{method}: {what} cannot be lowered; {fix}",
    ),
    **_group(
        "ArchDomainError",
        not_on_target="{method}: {target} has no {key}; target {targets}, or use what {target} has",
    ),
}

# rocKE's tests compare these whole, as they do pointer_space. So the words are rocKE's, and ours go into the advice.
POINTER_KIND = "{method} {operand} must be {needed} pointer, got {found}{remark}"
BYTE_COUNT_AT_LLVM20 = (
    "{method} num_bytes must be i32 at llvm20, got {found}; "
    "the llvm20 make.buffer.rsrc takes an i32 num_records, so pass the byte count as i32"
)
BYTE_COUNT_IN_HIP = (
    "{method} num_bytes must be i32 in the HIP lowering, got {found}; "
    "the HIP lowering casts num_records to (int), so a wider byte count would be truncated; pass it as i32"
)
