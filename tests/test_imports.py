"""import-linter looks for circles among siblings. This also finds one that leads through a package's own module."""

import graphlib

import pytest


@pytest.mark.rocke(needs=["source"])
def test_no_module_imports_itself_by_way_of_others():
    import grimp

    graph = grimp.build_graph("rocke", "pytest_rocke", exclude_type_checking_imports=True, cache_dir=None)
    assert "rocke.core.refusal" in graph.modules
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    graphlib.TopologicalSorter(imports).prepare()  # raises CycleError, which names the circle
