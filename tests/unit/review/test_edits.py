"""Model-labeled edits to small projects, each compared with the unedited project."""

import tomllib
from functools import cache

import msgspec

from specproof.languages import registry
from specproof.review.compare import find_weakenings

from support.cases import Case, parametrize_cases
from support.memory_tree import MemoryTree
from support.repository import DATA_DIRECTORY


class Edit(msgspec.Struct, tag_field="action", tag=str.lower, forbid_unknown_fields=True):
    """One change to a project. The `action` key selects the subclass."""


class Replace(Edit):
    """Replaces every occurrence of `old` in every file."""

    old: str
    new: str

    def apply_to(self, files):
        assert any(self.old in text for text in files.values()), f"no file contains {self.old!r}"
        return {path: text.replace(self.old, self.new) for path, text in files.items()}


class Write(Edit):
    path: str
    content: str

    def apply_to(self, files):
        return files | {self.path: self.content}


class Move(Edit):
    source: str
    destination: str

    def apply_to(self, files):
        other_files = {path: text for path, text in files.items() if path != self.source}
        return other_files | {self.destination: files[self.source]}


class NeutralEditCase(Case):
    project: str
    """The name of a file in `tests/data/edits/projects`."""
    edits: list[Replace | Write | Move]


class WeakeningEditCase(NeutralEditCase):
    expected_rule: str


class NeutralChangeCase(Case):
    language: str
    category: str
    rationale: str
    old_files: dict[str, str]
    new_files: dict[str, str]


class WeakeningChangeCase(NeutralChangeCase):
    expected_rule: str


@cache
def load_project(name):
    path = DATA_DIRECTORY / "edits" / "projects" / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))["files"]


def find_errors(old_files, new_files):
    """Return a message for each rule that reports an error. `changed-setup` is a warning."""
    changes = {
        path: "M" for path in old_files | new_files if old_files.get(path) != new_files.get(path)
    }
    old_tree, new_tree = (
        MemoryTree({path: text.encode() for path, text in files.items()})
        for files in (old_files, new_files)
    )
    violations = find_weakenings(old_tree, new_tree, changes, registry).weakenings
    return {
        violation.kind: violation.finding.message
        for violation in violations
        if violation.kind != "changed-setup"
    }


def find_errors_after_edits(case):
    old_files = new_files = load_project(case.project)
    for edit in case.edits:
        new_files = edit.apply_to(new_files)
    return find_errors(old_files, new_files)


# covers: review#AC-1, review#AC-2, review#AC-3, review#AC-4
@parametrize_cases("edits/weakening/*.toml", WeakeningEditCase)
def test_review_weakening_edit_reports_expected_rule(case):
    assert case.expected_rule in find_errors_after_edits(case)


# covers: review#AC-5
@parametrize_cases("edits/neutral/*.toml", NeutralEditCase)
def test_review_neutral_edit_reports_no_error(case):
    assert find_errors_after_edits(case) == {}


# covers: review#AC-1
@parametrize_cases("edits/labeled/weakening.toml", WeakeningChangeCase)
def test_review_weakening_change_reports_expected_rule(case):
    assert case.expected_rule in find_errors(case.old_files, case.new_files)


# covers: review#AC-5
@parametrize_cases("edits/labeled/neutral.toml", NeutralChangeCase)
def test_review_neutral_change_reports_no_error(case):
    assert find_errors(case.old_files, case.new_files) == {}
