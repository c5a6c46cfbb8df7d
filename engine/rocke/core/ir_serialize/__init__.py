"""Serialized IR (`ck.dsl.ir/v1`): the text that the C++ engine reads. docs/engine.md has the grammar."""

from rocke.core.ir_serialize.reader import parse
from rocke.core.ir_serialize.writer import canonical_equal, canonicalize, serialize

__all__ = ["canonical_equal", "canonicalize", "parse", "serialize"]
