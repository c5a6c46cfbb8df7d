version: 1
waive: {gpu: there is none}
lanes:
  own:
    paths: [test_own.py]
    select: not slow
    options: [--rocke-backend=python]
    requires: [emulator]
    without: [llvm20]
    env: {ROCKE_CPP_STRICT: "1", ROCKE_LLVM_BIN: null}
    shards: 2
    timeout: 60
    labels: [quick]
