"""Receipts: what a run collected, ran and skipped, and what several of them prove. docs/lanes.md describes them."""

from pytest_rocke import former
from pytest_rocke.results.format import Receipt, ReceiptError, Result, Unfinished, files, read_receipt

__all__ = ["Receipt", "ReceiptError", "Result", "Unfinished", "files", "read_receipt"]

__path__.append(former.ENTRY)
