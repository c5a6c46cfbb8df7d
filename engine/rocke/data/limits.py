"""What the engines refuse outright. Each limit is far above any real kernel, and bounds time, memory or stack."""

LIMITS = {
    "text_bytes": 256 << 20,
    "region_depth": 128,  # clang stops at 256 open brackets
    "attribute_depth": 16,
    "name_length": 960,  # LLVM cuts local names at 1,024 characters, and lowering adds suffixes
    "vector_lanes": 1024,
    "tiles": 1024,
    "tile_rank": 8,
    "tile_elements": 1 << 28,
    "unrolled_ops": 1_000_000,
    "shown_length": 60,  # of users' text within a message
}

TILE_ALIGNMENT = 16
DEFAULT_WORKGROUP_SIZE = 256
SERIALIZED_HEADER = "ckdsl.ir v1"
