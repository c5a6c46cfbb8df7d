"""What counted launches come to. These are plain records, which travel as JSON and add up across processes."""

from .coverage import FileCoverage
from .profile import Conflict, Line, Profile
from .total import KernelMeasures, Mark, Measures

__all__ = ["Conflict", "FileCoverage", "KernelMeasures", "Line", "Mark", "Measures", "Profile"]
