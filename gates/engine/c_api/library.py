"""The C API as the extension exports it, through ctypes."""

import ctypes
import functools
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint32, c_void_p

from rocke.core import extension
from rocke.core.refusal import is_refusal
from rocke.data.ops import OPS
from rocke.data.refusals import STATUSES

BOOL, INT, UINT, FLOAT, STRING, LIST, MAP = range(1, 8)


class Value(ctypes.Structure):
    _fields_ = (("kernel", c_uint32), ("index", c_uint32))


class Attr(ctypes.Structure):
    pass


Attr._fields_ = (
    *(("name", c_char_p), ("kind", c_int), ("integer", c_int64), ("real", c_double), ("string", c_char_p)),
    *(("items", POINTER(Attr)), ("item_count", c_size_t)),
)


class Op(ctypes.Structure):
    _fields_ = (
        *(("opcode", c_int), ("operands", POINTER(Value)), ("operand_count", c_size_t)),
        *(("attrs", POINTER(Attr)), ("attr_count", c_size_t)),
        *(("result_types", POINTER(c_char_p)), ("result_type_count", c_size_t), ("hint", c_char_p)),
    )


@functools.cache
def function(name, returns=c_int):
    found = ctypes.CDLL(extension.load().__file__)[name]
    found.restype = returns
    return found


def array(kind, items):
    """A pointer and a length."""
    return (kind * len(items))(*items), c_size_t(len(items))


def attribute(name, value):
    name = name.encode()
    match value:
        case bool():
            return Attr(name, BOOL, integer=value)
        case int():
            return Attr(name, UINT if value >= 1 << 63 else INT, integer=value)
        case float():
            return Attr(name, FLOAT, real=value)
        case str():
            return Attr(name, STRING, string=value.encode())
        case dict():
            return Attr(name, MAP, 0, 0, None, *attributes(value))
    return Attr(name, LIST, 0, 0, None, *array(Attr, [attribute("", item) for item in value]))


def attributes(attrs):
    return array(Attr, [attribute(*item) for item in attrs.items()])


def type_names(types):
    return array(c_char_p, [t.name.encode() for t in types])


class StatusError(Exception):
    """A status other than ROCKE_OK, and its message."""


def check(status):
    if status:
        last_error = function("rocke_last_error", c_size_t)
        message = ctypes.create_string_buffer(last_error(None, c_size_t(0)) + 1)
        last_error(message, c_size_t(len(message)))
        raise StatusError(status, message.value.decode())


def outcome(action, /, *arguments, **keywords):
    """(0, the text or None) or (status, message), whichever side the action is on."""
    try:
        result = action(*arguments, **keywords)
    except StatusError as error:
        return error.args
    except Exception as error:
        if not is_refusal(error):
            raise
        return STATUSES[type(error).__name__], str(error)
    return 0, result if isinstance(result, str) else None


class Kernel:
    """A `rocke_kernel_t`. A failed call raises, and is then forgotten."""

    def __init__(self, name_or_text, make="rocke_kernel_new"):
        self.handle = c_void_p()
        self._free = function("rocke_kernel_free", None)
        check(function(make)(name_or_text.encode(), byref(self.handle)))

    def __del__(self):
        self._free(self.handle)

    def call(self, name, *arguments, returns=c_int):
        result = function(name, returns)(self.handle, *arguments)
        try:
            check(result if returns is c_int else function("rocke_b_status")(self.handle))
        finally:
            function("rocke_b_clear_status")(self.handle)
        return result

    def param(self, name, t, **attrs):
        return self.call("rocke_b_param", name.encode(), t.name.encode(), *attributes(attrs), returns=Value)

    def op(self, name, operands, attrs, given=(), hint=""):
        op = Op(OPS[name].opcode, *array(Value, operands), *attributes(attrs), *type_names(given), hint.encode())
        results, room = array(Value, [Value()] * (2 + len(operands) + len(given)))
        self.call("rocke_b_op", byref(op), results, room)
        return [value for value in results if value.kernel]

    def loop_variable(self, index):
        return self.call("rocke_b_loop_variable", c_size_t(index), returns=Value)

    def end_region(self):
        self.call("rocke_b_end_region")

    def verify(self):
        self.call("rocke_verify")

    def serialize(self):
        return self._text("rocke_ir_serialize")

    def lower(self, arch, flavor):
        if flavor == "hip":
            return self._text("rocke_lower_hip", arch.encode())
        return self._text("rocke_lower_llvm", arch.encode(), flavor and flavor.encode())

    def _text(self, name, *arguments):
        text = c_char_p()
        self.call(name, *arguments, byref(text))
        copy = text.value.decode()
        function("rocke_text_free", None)(text)
        return copy


def parse(text):
    return Kernel(text, "rocke_ir_parse")
