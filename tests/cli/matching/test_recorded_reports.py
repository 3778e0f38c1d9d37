"""Statuses for the projects whose reports real runners wrote."""

import csv
import json
import shutil

import pytest

from support.repository import DATA_DIRECTORY

RUNNERS_DIRECTORY = DATA_DIRECTORY / "runners"
PROJECTS = sorted(path.parent.name for path in RUNNERS_DIRECTORY.glob("*/expected.json"))

# Where the product gives the alternative status that judgement-calls.tsv documents.
ALTERNATIVE_STATUSES = {
    ("pytest", "AC-29"): "skipped",
    ("surefire", "AC-24"): "skipped",
}


# covers: results#AC-4
@pytest.mark.parametrize("project", PROJECTS)
def test_recorded_reports_yield_labeled_statuses_and_orphans(repo, project):
    shutil.copytree(RUNNERS_DIRECTORY / project, repo.root, dirs_exist_ok=True)
    expected = json.loads(repo.read_file("expected.json"))
    matrix = repo.get_matrix("--junit", "reports")
    statuses = {item["id"]: item["status"] for item in matrix["specs"][0]["criteria"]}
    assert statuses == {
        criterion_id: ALTERNATIVE_STATUSES.get((project, criterion_id), status)
        for criterion_id, status in expected["criteria"].items()
    }
    assert sum(test["orphan"] for test in matrix["tests"]) == expected["orphans"]
    assert [test["id"] for test in matrix["tests"] if test["path"] is None] == []


# covers: results#AC-4
def test_alternative_statuses_are_documented():
    with (RUNNERS_DIRECTORY / "judgement-calls.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t")
        documented = {((row["project"], row["criterion"]), row["also defensible"]) for row in rows}
    assert documented >= set(ALTERNATIVE_STATUSES.items())


# covers: results#AC-4
@pytest.mark.parametrize("report", ["default", "file", "split", "suite"])
def test_jest_report_in_each_template_yields_same_statuses(repo, report):
    shutil.copytree(RUNNERS_DIRECTORY / "jest-templates", repo.root, dirs_exist_ok=True)
    expected = json.loads(repo.read_file("expected.json"))["criteria"]
    assert repo.get_statuses("--junit", f"reports/{report}.xml") == expected
