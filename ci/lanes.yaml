# docs/lanes.md describes this file.
version: 1

waive:
  gpu: our CI has no GPU
  llvm24: there is no release to install

lanes:
  # It comes first because the audit asks the lanes that did not run in this order, until no test is left over.
  exhaustive:
    paths: [gates]
    select: exhaustive
    options: [--rocke-backend=both]
    requires: [cpp, emulator, machine_code, llvm20, llvm22, llvm23]
    env: {ROCKE_CPP_STRICT: "1"}
    shards: 8
    timeout: 3600
    labels: [full, nightly]

  standard:
    paths: [gates]
    select: not exhaustive
    options: [--rocke-backend=both]
    requires: [cpp, emulator, machine_code, llvm20, llvm22, llvm23]
    env: {ROCKE_CPP_STRICT: "1"}
    shards: 2
    timeout: 1800
    labels: [standard, pr]

  # The cheap part of the exhaustive lane, so that no change lands with stale goldens.
  digests:
    paths: [gates/kernels/test_golden.py]
    select: exhaustive
    options: [--rocke-backend=both]
    requires: [cpp]
    timeout: 900
    labels: [standard, pr]

  # Engines, goldens and numerics: all that needs no compiler.
  quick:
    paths:
      - gates/kernels/test_families.py
      - gates/kernels/test_golden.py
      - gates/kernels/test_identity.py
      - gates/kernels/test_numerics.py
      - gates/kernels/test_round_trip.py
    select: not exhaustive
    options: [--rocke-backend=both]
    requires: [cpp, emulator]
    env: {ROCKE_CPP_STRICT: "1"}
    timeout: 900
    labels: [quick, pre-commit]

  # Every gate, from the wheel. It uses the compilers that it finds, and requires none.
  installed:
    paths: [gates]
    select: not exhaustive
    options: [--rocke-backend=both]
    requires: [cpp, emulator]
    env: {ROCKE_CPP_STRICT: "1"}
    installed: true
    shards: 2
    timeout: 1800
    labels: [standard, installed]

  toolchain:
    paths:
      - gates/engine
      - gates/kernels/test_barriers.py
      - gates/kernels/test_budget.py
      - gates/kernels/test_compile.py
    select: not exhaustive
    requires: [llvm20, llvm22, llvm23, amd_llvm]
    shards: 2
    timeout: 1800
    labels: [comprehensive, toolchain]

  gfx942:
    paths: [gates/engine/test_hardware.py, gates/kernels/test_numerics.py]
    options: [--rocke-arch=gfx942, --rocke-device=gpu]
    requires: [gfx942]
    timeout: 1800
    labels: [gpu, gfx942]

  # The least that a user may have: no extension, no compiler and an ASCII locale.
  bare:
    paths: [gates]
    select: not exhaustive
    options: [--rocke-backend=python]
    without: [cpp, emulator, machine_code, llvm20, llvm22, llvm23, llvm24, amd_llvm, comgr]
    env: {LC_ALL: C, PYTHONCOERCECLOCALE: "0", PYTHONUTF8: "0", ROCKE_LLVM_BIN: null}
    timeout: 900
    labels: [standard, bare]

  # The project's own tests, which are not in the wheel.
  tests:
    paths: [tests]
    requires:
      - source, cpp, emulator, machine_code, llvm20, llvm22, llvm23, amd_llvm, libllvm
      - index, cc, cmake, sanitizers, hip_headers, hip_python, hip_runtime, rocm
      - actionlint, chromium, lcov, playwright, matplotlib, triton, oldest_triton, torch, transformers, tinygrad
    timeout: 1800
    labels: [source]

  triton:
    paths: [tests/triton]
    requires: [source, triton, torch, tinygrad, emulator, machine_code, llvm22]
    timeout: 900
    labels: [source, triton]

  # The tests that drive pytest itself. A weekly job runs them on pytest's main branch.
  pytest-main:
    paths: [tests/plugin, tests/lanes]
    requires: [source, cpp, emulator, machine_code, llvm20, llvm22, llvm23]
    timeout: 1800
    labels: [source, weekly]
