"""Write a project's lanes as a CTest tree that works wherever it is put. docs/ctest.md describes the tree."""
