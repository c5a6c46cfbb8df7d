"""What can be said of layouts and of a recorded pipeline without running a kernel."""

from rocke.helpers.tiling.analysis.coalescing import (
    CoalescingReport,
    Instruction,
    addr_fn_from_strides,
    analyze_coalescing,
    vector_transactions,
)

__all__ = ["CoalescingReport", "Instruction", "addr_fn_from_strides", "analyze_coalescing", "vector_transactions"]
