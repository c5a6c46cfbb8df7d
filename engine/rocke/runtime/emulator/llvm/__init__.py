"""The front end for LLVM IR text, as our engines, clang, Triton and tinygrad print it."""
