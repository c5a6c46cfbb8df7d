import pytest

from tests.plugin.project import Project


@pytest.fixture
def project(pytester, monkeypatch):
    return Project(pytester, monkeypatch)
