"""Edits to the approved sample project of each language."""

import pytest

from support.approved_project import PROJECTS_DIRECTORY
from support.cases import Case, parametrize_cases

LANGUAGES = sorted(path.stem for path in PROJECTS_DIRECTORY.glob("*.toml"))


class Edit(Case, kw_only=True):
    language: str
    path: str
    old: str = ""
    """The text to replace. If empty, `new` is the content of the file."""
    new: str


def apply_edit(project, edit):
    if edit.old:
        project.replace_text(edit.path, edit.old, edit.new)
    else:
        project.write_files({edit.path: edit.new})


# covers: approval#AC-2
@parametrize_cases("approval/invalidating_edits/*.toml", Edit)
def test_approval_after_semantic_edit_is_invalid(open_approved_project, case):
    project = open_approved_project(case.language)
    assert project.find_drift() == []
    apply_edit(project, case)
    findings = project.find_drift()
    assert {finding.severity for finding in findings} == {"error"}
    assert {finding.path for finding in findings} & {case.path, "tests/support/patches.py"}


# covers: approval#AC-5
@parametrize_cases("approval/neutral_edits/*.toml", Edit)
def test_approval_after_neutral_edit_stays_valid(open_approved_project, case):
    project = open_approved_project(case.language)
    apply_edit(project, case)
    assert project.find_drift() == []


# covers: approval#AC-5
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_approval_after_crlf_conversion_stays_valid(open_approved_project, language, bom):
    project = open_approved_project(language)
    for path in [*project.files, "specs/quota.md", ".specproof/approved/specs--quota.json"]:
        prefix = "" if path.endswith(".php") else bom
        project.write_files(
            {path: (prefix + project.read_file(path).replace("\n", "\r\n")).encode()}
        )
    assert project.find_drift() == []
