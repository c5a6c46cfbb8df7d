lanes:
  kernels:
    paths: [gates/kernels]
    options: [--rocke-backend=both, --rocke-flavor=llvm22]
    requires: [cpp, emulator, llvm22]
    shards: 2
