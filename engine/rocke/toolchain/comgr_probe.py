"""The child process of `comgr`: comgr_probe.py LIBRARY. COMGR holds a whole LLVM, and aborts its caller at times."""

import ctypes
import re
import sys
from ctypes import byref, c_size_t, c_uint, c_uint64
from typing import Any

_SOURCE = 1
_OPENCL = 1
_PREPROCESS = 0


def exported_major(library: ctypes.CDLL) -> int:
    major = c_uint()
    library.LLVMGetVersion(byref(major), byref(c_uint()), byref(c_uint()))
    return major.value


def preprocessed_major(library: ctypes.CDLL) -> int:
    """For a COMGR that keeps its LLVM's symbols to itself, as AMD's own builds do."""

    def call(name: str, *arguments: Any) -> None:
        if status := getattr(library, f"amd_comgr_{name}")(*arguments):
            raise RuntimeError(f"amd_comgr_{name} returned {status}")

    def handle(name: str, *arguments: Any) -> c_uint64:
        result = c_uint64()
        call(name, *arguments, byref(result))
        return result

    text = b"major __clang_major__\n"
    source = handle("create_data", _SOURCE)
    inputs = handle("create_data_set")
    outputs = handle("create_data_set")
    call("set_data", source, c_size_t(len(text)), text)
    call("set_data_name", source, b"version.cl")
    call("data_set_add", inputs, source)
    action = handle("create_action_info")
    call("action_info_set_language", action, _OPENCL)
    call("action_info_set_isa_name", action, b"amdgcn-amd-amdhsa--gfx90a")
    call("do_action", _PREPROCESS, action, inputs, outputs)
    result = handle("action_data_get_data", outputs, _SOURCE, c_size_t(0))
    size = c_size_t()
    call("get_data", result, byref(size), None)
    buffer = ctypes.create_string_buffer(size.value)
    call("get_data", result, byref(size), buffer)
    return int(re.findall(rb"^major (\d+)", buffer.raw, re.MULTILINE)[0])


def main(path: str) -> None:
    library = ctypes.CDLL(path)
    if hasattr(library, "LLVMGetVersion"):
        print(f"LLVM {exported_major(library)} by LLVMGetVersion", flush=True)
    else:
        print(f"LLVM {preprocessed_major(library)} by __clang_major__", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
