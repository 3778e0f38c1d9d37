"""The sample projects in `tests/data/approval/projects`, approved through the command line."""

import tomllib

import pytest

from specproof.project.project import Project
from specproof.services.approval_findings import check_approvals
from specproof.services.trace import TraceOptions, build_matrix

from support.repository import DATA_DIRECTORY, Repository, make_spec

PROJECTS_DIRECTORY = DATA_DIRECTORY / "approval" / "projects"


class ApprovedProject(Repository):
    def __init__(self, root, language):
        super().__init__(root)
        self.files = tomllib.loads((PROJECTS_DIRECTORY / f"{language}.toml").read_text())["files"]
        spec = make_spec("AC-1: Refuses.", "AC-2: Retries.", "AC-3: Starts.")
        self.write_files({"specs/quota.md": spec})
        self.write_files({path: text.encode() for path, text in self.files.items()})
        self.run_specproof("approve", "quota", expected_exit_code=0)
        self.commit_all()

    def find_drift(self):
        """Return the approval findings of `check`. This runs in process, for speed."""
        project = Project.open(self.root)
        return check_approvals(project, build_matrix(project, TraceOptions()))


@pytest.fixture(scope="session")
def open_approved_project(tmp_path_factory):
    """Return a function from a language to its approved project, reset to the approved commit."""
    projects = {}

    def open_project(language):
        if language not in projects:
            root = tmp_path_factory.mktemp(language) / "project"
            projects[language] = ApprovedProject(root, language)
        projects[language].run_git("clean", "-fdq")
        projects[language].run_git("checkout", "-q", ".")
        return projects[language]

    return open_project
