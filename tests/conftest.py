import pytest

from support.repository import Repository

pytest_plugins = ["support.report_fixtures"]


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "project")
