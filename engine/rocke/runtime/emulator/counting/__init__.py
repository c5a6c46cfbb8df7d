"""Count what launches do, for profiles and for coverage. cpp/emulator/observers/counters.cpp does the counting."""
