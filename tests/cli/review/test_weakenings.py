"""`review` on real commits: its findings, the files it reads, and its size limits."""

import pytest

TEST_SOURCE = """
    def test_over():
        reply = hit(6)
        assert reply.status == 429
"""


def run_review(repo):
    return repo.get_findings("review", "--base", "base")


def list_error_rules(repo):
    return [finding["rule"] for finding in run_review(repo) if finding["severity"] == "error"]


# covers: review#AC-6
def test_review_loosened_assertion_names_test_and_shows_both_versions(repo):
    repo.write_files({"tests/test_limit.py": TEST_SOURCE}).commit_all("base")
    repo.replace_text("tests/test_limit.py", "== 429", "in (200, 429)")
    (finding,) = run_review(repo)
    assert (finding["rule"], finding["path"], finding["line"]) == (
        "loosened-check",
        "tests/test_limit.py",
        3,
    )
    assert finding["subject"] == "tests/test_limit.py::test_over"
    assert finding["detail"] == (
        "before: assert reply.status == 429\nafter:  assert reply.status in (200, 429)"
    )
    repo.run_specproof("review", "--base", "base", expected_exit_code=1)


# covers: review#AC-2, review#AC-6
def test_review_changed_constant_reports_unchanged_test(repo):
    test = "from tests.codes import REFUSED\ndef test_over():\n    assert hit(6) == REFUSED\n"
    repo.write_files({"tests/test_limit.py": test, "tests/codes.py": "REFUSED = 429\n"}).commit_all(
        "base"
    )
    repo.replace_text("tests/codes.py", "429", "200")
    (finding,) = run_review(repo)
    assert finding["subject"] == "tests/test_limit.py::test_over"
    assert "`429` to `200`" in finding["message"]


# covers: review#AC-6
def test_review_weakened_shared_helper_reports_one_finding(repo):
    tests = "".join(f"def test_{i}():\n    refused(hit({i}))\n" for i in range(30))
    helper = "def refused(reply):\n    assert reply.status == 429\n"
    repo.write_files({"tests/test_limit.py": helper + tests}).commit_all("base")
    repo.replace_text("tests/test_limit.py", "assert reply.status == 429", "pass")
    (finding,) = run_review(repo)
    assert finding["message"].endswith("(and 29 other tests)")


# covers: review#AC-7
def test_review_changed_setup_reports_warning(repo):
    test = "def test_total():\n    assert Cart('EUR').total() == 5\n"
    repo.write_files({"tests/test_cart.py": test}).commit_all("base")
    repo.replace_text("tests/test_cart.py", "EUR", "USD")
    assert [(finding["rule"], finding["severity"]) for finding in run_review(repo)] == [
        ("changed-setup", "warning")
    ]
    repo.run_specproof("review", "--base", "base", expected_exit_code=0)


# covers: review#AC-8
@pytest.mark.parametrize("path", ["spec/cart_spec.rb", "test/cart_test.dart"])
def test_review_unsupported_language_reports_not_analysed(repo, path):
    repo.write_files({path: "describe 'cart' do\n  it 'adds' do\n  end\nend\n"}).commit_all("base")
    repo.replace_text(path, "adds", "sums")
    assert [(finding["rule"], finding["path"]) for finding in run_review(repo)] == [
        ("not-analysed", path)
    ]


# covers: review#AC-8
def test_review_oversized_test_reports_unreadable_test(repo):
    helpers = "".join(f"def f{i}():\n" + f"    f{i + 1}()\n" * 9 for i in range(12))
    repo.write_files(
        {"tests/test_big.py": helpers + "def test_all():\n    f0()\n    assert x() == 1\n"}
    )
    repo.commit_all("base").replace_text("tests/test_big.py", "== 1", "== 2")
    assert "unreadable-test" in list_error_rules(repo)


# covers: review#AC-5
def test_review_changed_newlines_and_bom_passes(repo):
    text = 'def test_text():\n    assert render() == """a\nb"""\n'
    repo.write_files({"tests/test_text.py": text.encode()}).commit_all("base")
    repo.write_files({"tests/test_text.py": text.replace("\n", "\r\n").encode("utf-8-sig")})
    assert run_review(repo) == []


# covers: review#AC-3
def test_review_row_removed_from_long_table_reports_that_row(repo):
    rows = "".join(f"    ({i}, {i * 2}),\n" for i in range(2000))
    test = f"@pytest.mark.parametrize('x, y', [\n{rows}])\ndef test_twice(x, y):\n"
    repo.write_files({"tests/test_twice.py": test + "    assert twice(x) == y\n"}).commit_all(
        "base"
    )
    repo.replace_text("tests/test_twice.py", "    (777, 1554),\n", "")
    (finding,) = run_review(repo)
    assert finding["message"] == "test_twice no longer runs the row `[777, 1554]`"


# covers: review#AC-5
def test_review_cyclic_helpers_and_imports_terminates(repo):
    repo.write_files(
        {
            "tests/a.py": "from tests.b import *\ndef ping(n):\n    return pong(n)\n",
            "tests/b.py": "from tests.a import *\ndef pong(n):\n    return ping(n)\n",
            "tests/test_loop.py": "from tests.a import *\ndef test_it():\n    assert ping(1)\n",
        }
    ).commit_all("base")
    repo.replace_text("tests/test_loop.py", "test_it", "test_ping")
    assert run_review(repo) == []
