import re
import shutil

import msgspec
import pytest

from specproof import api

from support.repository import PROJECT_ROOT
from support.sample_project import SAMPLE_FILES, make_report

DOCUMENTATION = (PROJECT_ROOT / "docs/api.md").read_text(encoding="utf-8")


# covers: workflow#AC-13
def test_documented_example_prints_documented_output(repo, monkeypatch, capsys):
    shutil.copytree(PROJECT_ROOT / "examples/rate-limit", repo.root, dirs_exist_ok=True)
    monkeypatch.chdir(repo.root)
    source, expected_output = re.findall(r"(?ms)^```\w+\n(.*?)^```", DOCUMENTATION)
    exec(source, {})
    assert capsys.readouterr().out == expected_output


# covers: workflow#AC-13
def test_every_exported_name_is_documented():
    assert [name for name in api.__all__ if f"`{name}" not in DOCUMENTATION] == []


# covers: workflow#AC-13
def test_services_return_encodable_results_and_print_nothing(repo, capfd):
    repo.write_files(SAMPLE_FILES).commit_all()
    repo.replace_text("tests/test_a.py", "assert app", "print(app)")
    repo.write_files(make_report(a="pass", b="pass", c="fail"))
    project = api.open_project(repo.root / "tests")
    check = api.check_project(project, api.CheckOptions(junit=["../reports"]))
    lint = api.lint_specs(project)
    review = api.review_change(project, "main")
    assert check.summary.status_counts == {"passed": 2, "failed": 1}
    assert lint.summary.criterion_count == 3
    assert [finding.rule for finding in review.findings] == ["removed-check"]
    assert b'"failed-criterion"' in msgspec.json.encode([check, lint, review])
    assert capfd.readouterr() == ("", "")


# covers: workflow#AC-13
def test_query_returns_item_with_its_links(repo):
    project = api.open_project(repo.write_files(SAMPLE_FILES).root)
    [item] = api.query_matrix(project, api.build_matrix(project), "AC-2").items
    assert [link.test.id for link in item.links] == ["tests/test_b.py::test_it"]


# covers: workflow#AC-13
def test_invalid_input_raises_input_error(repo):
    with pytest.raises(api.InputError, match="not a directory"):
        api.open_project(repo.root / "missing")
    project = api.open_project(repo.write_files(SAMPLE_FILES).root)
    options = api.CheckOptions(specs=["limit"], baseline="gaps.json", update_baseline=True)
    with pytest.raises(api.InputError, match="cannot be combined"):
        api.check_project(project, options)
