"""The evidence on the HTML report's rows."""

import sys

import pytest
from playwright.sync_api import expect

from support.repository import make_spec

pytestmark = pytest.mark.integration


# covers: html-report#AC-1
def test_assertions_highlight_named_values(open_report, limits_project):
    limits_project.replace_text("tests/test_limits.py", "get(4) == 429", "get(4290) == 429")
    row = open_report(limits_project).locator('[data-at="limits#AC-2"]')
    expect(row.locator(".assertion code")).to_have_text(["assert get(4290) == 429"])
    expect(row.locator(".assertion .named-value")).to_have_text(["429"])
    expect(row.locator(".text .named-value")).to_have_text(["429"])


# covers: html-report#AC-2, html-report#AC-3
def test_real_run_shows_failures_mutants_and_approval(open_report, repo):
    tests = """
        import pytest
        from api import get_status, get_fee

        # covers: AC-1
        def test_limit():
            assert get_status(9) > 300

        # covers: AC-2
        @pytest.mark.parametrize("amount", [1, 2, 3, 4])
        def test_fee(amount):
            fee = get_fee(amount)
            assert fee == 1
    """
    code = """
        def get_status(count):
            return 429

        def get_fee(amount):
            return amount % 2
    """
    spec = make_spec("AC-1: A request over the limit gets 429.", "AC-2: A fee is charged.")
    repo.write_files({"specs/api.md": spec, "api.py": code, "test_api.py": tests})
    repo.write_files({".gitignore": "__pycache__\n*.xml\n"}).commit_all()
    repo.run_git("remote", "add", "origin", "git@github.com:shop/api.git")
    repo.run_specproof("approve", "api", expected_exit_code=0)
    repo.run_command(sys.executable, "-m", "pytest", "--junitxml=junit.xml")
    repo.run_specproof("mutate")
    page = open_report(repo, "--junit", "junit.xml", "--mutations", ".specproof/run/mutation.json")

    row = page.locator('[data-at="api#AC-2"]')
    expect(row.locator(".result")).to_have_text("2 of 4 cases failed")
    expect(row.locator(".failure b")).to_have_text(["test_fee[2]", "test_fee[4]"])
    expect(row.locator(".failure .location")).to_have_text(["test_api.py:12"] * 2)
    expect(row.locator('.assertion[data-status="failed"]')).to_contain_text("assert fee == 1")
    expect(page.locator(".approval")).to_have_text("Approval: tests-approved")

    page.locator('#filters [data-status="weak"]').click()
    expect(page.locator(".item .id")).to_have_text(["AC-1"])
    expect(page.locator(".mutation .badge")).to_contain_text("Mutation: weak")
    expect(page.locator(".diff del").first).to_contain_text("return 429")
    expect(page.locator(".diff ins").first).to_contain_text("+ return")
    assert page.locator(".own-code a").get_attribute("href").endswith("/api.py#L2")


# covers: html-report#AC-4
def test_likely_and_unconfirmed_criteria_are_separate(open_report, repo):
    spec = make_spec(
        "AC-1: An expired coupon is rejected at checkout.",
        "AC-2: Invoices are archived nightly.",
        "AC-3: Passwords need twelve characters.",
        "AC-4: Sessions end at midnight.",
        "AC-5: Avatars are square.",
    )
    tests = """
        def test_expired_coupon_is_rejected_at_checkout():
            assert checkout(expired_coupon).rejected

        # covers: AC-4
        def test_other():
            # The session is short, otherwise AC-3 applies.
            assert other()
    """
    page = open_report(repo.write_files({"specs/shop.md": spec, "test_shop.py": tests}))
    expect(page.locator("#likely .id")).to_have_text(["shop#AC-1"])
    expect(page.locator("#likely .candidate")).to_contain_text(["test_expired_coupon"])
    expect(page.locator("#untested .id")).to_have_text(["shop#AC-2", "shop#AC-5"])
    expect(page.locator("#unconfirmed .id")).to_have_text(["shop#AC-3"])
    expect(page.locator("header")).to_contain_text("specproof suggest --interactive")
