"""Measures as they come back from JSON: from a worker, from the journal of `rocke run`, or from receipts."""

from collections.abc import Iterable
from typing import Any

from pytest_rocke.results.format import Receipt, ReceiptError
from pytest_rocke.results.typed_json import WrongShape, decoder
from rocke.data import banks
from rocke.data.targets import TARGETS
from rocke.runtime.measures import Conflict, Measures


def from_plain(plain: dict[str, Any]) -> Measures:
    """Raises WrongShape."""
    measures: Measures = decoder(Measures)(plain)
    for profile in measures.profiles():
        if profile.target not in TARGETS or not all(_is_one(line.conflict) for line in profile.lines if line.conflict):
            raise WrongShape(f"the profile of {profile.kernel} cannot be of {profile.target}")
    return measures


def _is_one(conflict: Conflict) -> bool:
    return conflict.target in TARGETS and conflict.size in banks.SIZES and conflict.pattern.conflicts() > 0


def of_receipts(receipts: Iterable[Receipt]) -> Measures:
    """Raises ReceiptError."""
    total = Measures()
    for receipt in receipts:
        try:
            total.add(from_plain(receipt.measures))
        except WrongShape as error:
            raise ReceiptError(f"the measures in a receipt are damaged: {error}") from None
    return total
