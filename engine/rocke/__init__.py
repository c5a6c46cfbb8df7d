"""A kernel IR for AMD GPUs with rocKE's API, lowered to LLVM IR and HIP by a Python and a C++ engine."""

from rocke.closeness import assert_close
from rocke.core import *
from rocke.family import Case, Family
