"""Search, the grid, state, printing and custom templates in the HTML report."""

import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from support.repository import PROJECT_ROOT, make_spec, require_program

pytestmark = pytest.mark.integration

NAME_PREFIX = "test_a_request_with_a_valid_key_over_the_configured_limit_case"


def write_project(repo, criterion_count, test_count):
    """Write specs `a` and `b`. Each test has a long name and covers `a#AC-1`."""
    criteria = [f"AC-{number}: Order is stored." for number in range(1, criterion_count + 1)]
    tests = "".join(
        f"# covers: a#AC-1\ndef {NAME_PREFIX}_{number}_is_refused_at_once_and_logged():\n"
        "    assert get()\n"
        for number in range(test_count)
    )
    other_spec = make_spec("BC-1: Unlike AC-15, it is kept.", "BC-2: 超限时返回 `429`。")
    return repo.write_files(
        {"specs/a.md": make_spec(*criteria), "specs/b.md": other_spec, "test_login.py": tests}
    )


def print_text(page):
    expect(page.locator("#static")).to_have_count(0)
    command = [require_program("pdftotext"), "-layout", "-", "-"]
    return subprocess.run(command, input=page.pdf(), capture_output=True).stdout.decode()


# covers: html-report#AC-5
def test_search_normalizes_and_ranks(open_report, repo):
    page = open_report(write_project(repo, 160, 4))
    for query, expected_ids in {
        "AC-15": ["AC-15", "BC-1"],
        "AC1": ["AC-1"],
        "ac_01": ["AC-1"],
        "ＡＣ 2": ["AC-2"],
        "a#AC-16": ["AC-16"],
        "untested kept": ["BC-1"],
        "test_login.py:11": ["AC-1"],
        "test_login.py:1": [],
        "返回429": ["BC-2"],
    }.items():
        page.fill("#search", query)
        expect(page.locator(".item .id")).to_have_text(expected_ids)
    page.fill("#search", "AC-15")
    expect(page.locator("main .id").first).to_have_text("AC-15")


# covers: html-report#AC-6
def test_grid_labels_differ_and_stay_in_view(open_report, repo):
    page = open_report(write_project(repo, 45, 12))
    page.get_by_role("button", name="Grid").first.click()
    labels = page.locator("thead th span").all_inner_texts()
    assert len(set(labels)) == 12 and max(map(len, labels)) < 35
    expect(page.locator(".legend li").last).to_contain_text(f"{NAME_PREFIX}_11_is_refused_at_once")
    page.locator("tbody tr").last.scroll_into_view_if_needed()
    expect(page.locator("tbody tr").first).not_to_be_in_viewport()
    expect(page.locator("thead")).to_be_in_viewport(ratio=1)


# covers: html-report#AC-7
def test_state_survives_search_row_link_and_reload(open_report, repo):
    page = open_report(write_project(repo, 90, 1))
    page.get_by_role("button", name="Dark theme").click()
    for key in "ab":
        page.locator(f'summary[data-at="{key}"]').click()
    page.get_by_role("button", name="Grid").first.click()
    page.fill("#search", "is")
    page.locator('[data-at="b#BC-1"] .id').click()
    for _ in range(2):
        expect(page.locator(".spec > [open]")).to_have_count(2)
        expect(page.locator("table").first).to_be_visible()
        expect(page.locator("#search")).to_have_value("is")
        expect(page.locator('[data-at="b#BC-1"]')).to_be_focused()
        expect(page.locator("html")).to_have_attribute("data-theme", "dark")
        page.reload()


# covers: html-report#AC-8
class TestPrinting:
    def test_every_criterion_and_test_is_printed(self, open_report, repo):
        page = open_report(write_project(repo, 250, 10))
        text = print_text(page)
        assert len(re.findall(r"(?:untested|linked) +AC-\d+", text)) == 250
        assert text.count("assert get()") == 10
        page.fill("#search", "kept")
        assert "Only rows that match: kept." in print_text(page)

    def test_wide_grid_is_printed_in_blocks(self, open_report, repo):
        page = open_report(write_project(repo, 1, 60))
        page.get_by_role("button", name="Grid").last.click()
        page.get_by_role("button", name="Grid").first.click()
        rows = re.findall(r"AC-1 +Order is stored\.(.*)", print_text(page))
        assert sum(row.count("●") for row in rows) == 60

    # covers: html-report#AC-1, html-report#AC-8
    def test_large_report_states_what_it_omits(self, open_report, repo):
        text = print_text(open_report(write_project(repo, 1, 5001)))
        assert "Tests: 5,001 linked" in text and "are counted, not listed" in text
        assert "Assertions are shown only for failed tests" in text


# covers: html-report#AC-10
@pytest.mark.parametrize("pattern", ["theme.css", "page.css", "page.html", "*.js", "*"])
def test_templates_of_0_1_0_give_a_working_page(open_report, limits_project, pattern):
    limits_project.write_files({"specproof.toml": 'templates = "own"', "own/report/.keep": ""})
    for path in (PROJECT_ROOT / "tests/data/format_1/templates/report").glob(pattern):
        shutil.copy(path, limits_project.root / "own/report")
    page = open_report(limits_project, "--junit", "junit.xml")
    page.fill("#search", "fourth")
    expect(page.locator("#failing .id")).to_have_text(["limits#AC-2"])
    expect(page.locator(".item pre")).to_have_text("assert 200 == 429")
    page.get_by_role("button", name="Grid").click()
    expect(page.locator("td")).to_have_text(["✗"])
