"""Choices that steer the compiler, and travel with a kernel in its `attrs`."""

import enum
from dataclasses import dataclass

from rocke.core.nodes import KernelDef
from rocke.core.refusal import choose
from rocke.data.ops.kernel import SCHEDULER_STRATEGIES

_ATTRIBUTE = "scheduler_strategy"


class SchedulerStrategy(enum.StrEnum):
    """How LLVM orders a kernel's instructions."""

    MAX_ILP, MAX_MEMORY_CLAUSE, ITERATIVE_ILP, ITERATIVE_MINREG, ITERATIVE_MAXOCC = SCHEDULER_STRATEGIES


@dataclass(frozen=True)
class CodegenPolicy:
    """How the compiler is to schedule a kernel's instructions."""

    scheduler_strategy: SchedulerStrategy | str | None = None  # None leaves the choice to the compiler

    def __post_init__(self) -> None:
        if self.scheduler_strategy is not None:
            name = choose("scheduler strategy", self.scheduler_strategy, SCHEDULER_STRATEGIES)
            object.__setattr__(self, _ATTRIBUTE, SchedulerStrategy(name))


def apply_codegen_policy(kernel: KernelDef, policy: CodegenPolicy) -> KernelDef:
    """Put the policy in place of the kernel's present one, and return the same kernel."""
    if policy.scheduler_strategy is None:
        kernel.attrs.pop(_ATTRIBUTE, None)
    else:
        kernel.attrs[_ATTRIBUTE] = str(policy.scheduler_strategy)
    return kernel


def codegen_policy_for_kernel(kernel: KernelDef) -> CodegenPolicy:
    """The policy in a kernel's `attrs`, or the default one if it has none."""
    return CodegenPolicy(kernel.attrs.get(_ATTRIBUTE))
