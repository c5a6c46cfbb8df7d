"""Receipts: what a run collected, ran and skipped, and what several of them prove. docs/lanes.md describes them."""

from pytest_rocke.receipts.format import Receipt, ReceiptError, Result, Unfinished, files, read_receipt

__all__ = ["Receipt", "ReceiptError", "Result", "Unfinished", "files", "read_receipt"]
