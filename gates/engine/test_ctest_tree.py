"""The CTest tree of these gates holds no absolute path, and no reference that leaves it."""

from pytest_rocke.ctest import project, tree
from pytest_rocke.lanes import read_lanes


def test_the_ctest_tree_can_move(tmp_path):
    ours = project.bundled()
    lanes = list(filter(tree.is_portable, read_lanes(ours.lanes_file).lanes.values()))
    assert tree.write(tmp_path, ours, lanes) == []
    assert (tmp_path / "project/gates/engine/test_ctest_tree.py").is_file()
