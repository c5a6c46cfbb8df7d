import pytest

from tests.plugin.golden.project import Project


@pytest.fixture
def project(pytester):
    return Project(pytester)
