"""The files that hold code objects, and damaged ones."""

import contextlib
import random
import struct
import subprocess
import warnings

import numpy as np
import pytest

from rocke.runtime import KernelFault, Unsupported
from rocke.toolchain import CompileError, find_compiler, machine_code
from tests.runtime.machine_code.support import FIRST_LINE, MACHINE_CODE, X, assembly, device

pytestmark = MACHINE_CODE

COPY = "global_load_dword v2, v1, s[4:5] | s_waitcnt vmcnt(0) | global_store_dword v1, v2, s[6:7]"


def image(arch="gfx942", body=COPY, name="k"):
    text = assembly(body, arch).replace("k.kd", f"{name}.kd").replace(" k", f" {name}").replace("\nk:", f"\n{name}:")
    return machine_code.assemble(find_compiler("llvm22"), text, arch)


def bundle(*images):
    """In the format of clang-offload-bundler."""
    header, body = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(images)), b""
    for each in images:
        header += struct.pack("<3Q", 4096 + len(body), len(each), 3) + b"hip"
        body += each
    return header.ljust(4096, b"\0") + body


def copies(run):
    out = np.zeros(64, np.int32)
    run(X, out, grid=1, block=64)
    return (out == X[:64]).all()


def test_a_code_object_a_bundle_and_a_program(tmp_path):
    path = tmp_path / "kernel.hsaco"
    path.write_bytes(image())
    for given in (path, str(path), image(), bundle(b"", image("gfx1100"), image())):
        assert copies(device().load_code_object(given))
    program = b"\x7fELF" + bytes(999) + bundle(image(body="s_nop 0", name="idle")) + bundle(image())
    assert copies(device().load_code_object(program, "idle").module.kernel("k"))
    with pytest.raises(ValueError, match="several kernels fit; name= takes one of: idle, k"):
        device().load_code_object(program)


def test_an_assembly_file_keeps_its_name_and_lines(tmp_path):
    path = tmp_path / "my kernel.s"
    path.write_text(assembly("s_nop 0 | s_trap 2").replace("\n", "\r\n"), "utf-8-sig")
    with pytest.raises(KernelFault) as caught:
        copies(device().load_assembly(path))
    assert (caught.value.file, caught.value.line) == (str(path), FIRST_LINE + 1)
    with pytest.raises(CompileError, match="invalid instruction"):
        device().load_assembly(assembly("v_novel v0"))
    with pytest.raises(ValueError, match="describes no kernel"):
        device().load_assembly("s_endpgm")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: b"", "no AMD GPU code object"),
        (lambda data: b"#!/bin/sh\n", "no AMD GPU code object"),
        (lambda data: data[:18] + b"\x3e\0" + data[20:], "no AMD GPU code object"),
        (lambda data: data[:40], "cut off"),
        (lambda data: data[:1000], "cut off"),
        (lambda data: data[:-100], "cut off"),
        (lambda data: bundle(data)[:-100], "cut off"),
        (lambda data: image("gfx1100"), "compiled for gfx1100, but the device is gfx942"),
    ],
    ids=["empty", "script", "host", "header", "segments", "sections", "bundle", "target"],
)
def test_a_bad_file_is_named(damage, words):
    with pytest.raises(ValueError, match=words):
        device().load_code_object(damage(image()))


def test_a_word_that_crashes_the_decoder_is_one_that_does_not_decode():
    body = f"s_cmp_eq_u32 0, {{}} | s_cbranch_scc1 end | .long 0xea062404, 0xffa8049d | s_nop 0 | end: {COPY}"
    assert copies(device("gfx90a").load_assembly(assembly(body.format(0), "gfx90a")))
    with pytest.raises(Unsupported, match="a word that does not decode"):
        copies(device("gfx90a").load_assembly(assembly(body.format(1), "gfx90a")))


def test_an_object_that_is_not_linked():
    command = [find_compiler("llvm22").clang, "--no-default-config", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942"]
    unlinked = subprocess.check_output([*command, "-c", "-xassembler", "-", "-o-"], input=assembly(COPY).encode())
    with pytest.raises(ValueError, match=r"not linked; link it with ld\.lld -shared"):
        device().load_code_object(unlinked)


@pytest.mark.parametrize("arch", ["gfx942", "gfx1250"])
def test_no_damage_crashes_the_host_or_touches_its_memory(arch, tries=100):
    body = COPY.replace("s_waitcnt vmcnt(0)", "s_wait_loadcnt 0") if arch == "gfx1250" else COPY
    whole, choose = image(arch, body + " | v_nop" * 8), random.Random(1)
    code = whole.index(bytes.fromhex("0000007e") * 8) - 40
    for _ in range(tries):
        data, guarded, damaged = bytearray(whole), np.full(256, 77, np.int32), device(arch)
        damaged.step_limit, damaged.keep_going = 10_000, True
        places = choose.choice([range(len(whole)), range(0x700), range(code, code + 72)])
        for at in choose.choices(places, k=choose.choice([1, 2, 12])):
            data[at] = choose.choice([0, 255, choose.randrange(256), data[at] ^ 1 << choose.randrange(8)])
        with (
            contextlib.suppress(ValueError, TypeError, KernelFault, Unsupported),
            warnings.catch_warnings(action="ignore"),
        ):
            damaged.load_code_object(data)(X.copy(), guarded[96:160], grid=1, block=64)
        assert (guarded[:96] == 77).all() and (guarded[160:] == 77).all()
