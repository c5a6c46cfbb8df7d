"""Compile and assemble LLVM files with the LLVM 24 inside Triton: `python llvm24.py ARCH FILE...`.

It runs as a program, because a code generator may end its process. Each file's name is printed before its errors.
"""

import contextlib
import sys
from pathlib import Path

from triton.backends.amd import compiler


def main(arch, *files):
    # Triton would pass the text through its other, older LLVM first.
    compiler.llvm.to_bitcode = lambda text, fusion: text.encode()
    off = ("enable_fp_fusion", "disable_optimization", "canonicalize_gep", "dump_ir", "enable_timing")
    options = {"flags": [], "disabled_passes": "", **dict.fromkeys(off, False)}
    for file in map(Path, files):
        print(file.stem, file=sys.stderr, flush=True)
        assembly = compiler.compile_amdgpu(
            file.read_text(), compiler.get_amd_codegen_target_triple(arch), arch, "", **options
        )
        with contextlib.suppress(RuntimeError):  # the assembler has said why
            file.with_suffix(".o").write_bytes(compiler.assemble_amdgcn(assembly, arch, ""))


if __name__ == "__main__":
    main(*sys.argv[1:])
