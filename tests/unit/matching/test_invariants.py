"""Properties of result matching that must hold for any mutation of the recorded reports."""

import random
import shutil

import pytest
from msgspec.structs import replace

from specproof.matching.name_normalization import list_suite_names
from specproof.project.project import Project
from specproof.services import trace as trace_service

from support.repository import DATA_DIRECTORY, Repository

RUNNERS_DIRECTORY = DATA_DIRECTORY / "runners"
PROJECTS = sorted(path.parent.name for path in RUNNERS_DIRECTORY.glob("*/expected.json"))
ORDER_DEPENDENT_CRITERIA = {"node-test": {"AC-13", "AC-14"}, "jest-templates": {"AC-5", "AC-6"}}


@pytest.fixture(params=PROJECTS)
def recorded_project(request, tmp_path, monkeypatch):
    """Return a project's name, files and reports, and a function from those to its statuses."""
    root = Repository(tmp_path / "project").root
    shutil.copytree(RUNNERS_DIRECTORY / request.param, root, dirs_exist_ok=True)
    project, options = Project.open(root), trace_service.TraceOptions(junit=["reports"])
    matrix = trace_service.build_matrix(project, options)

    def compute_statuses(files, reports):
        monkeypatch.setattr(trace_service, "read_sources", lambda *_, **__: files)
        monkeypatch.setattr(trace_service, "read_reports", lambda *_, **__: reports)
        criteria = trace_service.build_matrix(project, options).specs[0].criteria
        return {criterion.item.id: criterion.status for criterion in criteria}

    return request.param, matrix.files, matrix.reports, compute_statuses


def get_passed_ids(statuses):
    return {criterion_id for criterion_id, status in statuses.items() if status == "passed"}


def list_passed_cases(reports):
    return [case for report in reports for case in report.cases if case.outcome == "passed"]


def replace_outcomes(reports, cases, outcomes):
    """Return `reports` with each of `cases` given its entry in `outcomes`; None removes it."""
    outcomes_by_id = dict(zip(map(id, cases), outcomes, strict=True))
    return [
        replace(
            report,
            cases=[
                replace(case, outcome=outcome)
                for case in report.cases
                if (outcome := outcomes_by_id.get(id(case), case.outcome))
            ],
            counted_failures=report.counted_failures and count_failures(report, outcomes_by_id),
        )
        for report in reports
    ]


def count_failures(report, outcomes_by_id):
    """Return node:test's largest possible count: each new failure and every enclosing suite."""
    return report.counted_failures + sum(
        1 + len(list_suite_names(report.suites, case.suite))
        for case in report.cases
        if outcomes_by_id.get(id(case)) == "failed"
    )


# covers: results#AC-9
def test_matching_with_downgraded_cases_adds_no_pass(recorded_project):
    name, files, original_reports, compute_statuses = recorded_project
    rng = random.Random(name)
    for _ in range(8):
        reports = original_reports
        old_passed_ids = get_passed_ids(compute_statuses(files, reports))
        while passed_cases := list_passed_cases(reports):
            cases = rng.sample(passed_cases, min(len(passed_cases), rng.randint(1, 3)))
            outcomes = [rng.choice([None, "failed", "skipped"]) for _ in cases]
            reports = replace_outcomes(reports, cases, outcomes)
            new_passed_ids = get_passed_ids(compute_statuses(files, reports))
            assert new_passed_ids <= old_passed_ids, list(zip(cases, outcomes, strict=True))
            old_passed_ids = new_passed_ids
        assert not old_passed_ids


# covers: results#AC-9
def test_matching_with_shuffled_input_keeps_statuses(recorded_project):
    name, files, reports, compute_statuses = recorded_project
    rng = random.Random(name)
    expected = compute_statuses(files, reports)

    def shuffle_items(items):
        return rng.sample(items, len(items))

    for _ in range(10):
        shuffled_reports = [
            replace(report, cases=shuffle_items(report.cases)) for report in shuffle_items(reports)
        ]
        statuses = compute_statuses(shuffle_items(files), shuffled_reports)
        changed_ids = {
            criterion_id
            for criterion_id, status in statuses.items()
            if status != expected[criterion_id]
        }
        assert changed_ids <= ORDER_DEPENDENT_CRITERIA.get(name, set())
