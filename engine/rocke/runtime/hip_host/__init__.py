"""The HIP runtime of a program under `rocke run`.

Our libamdhip64 (cpp/hip_host) hands each call to a process of the emulator's, which runs this package. So a program
needs no Python of its own, and one that crashes loses no finding. `api/` has a function for each call that is modelled.
"""
