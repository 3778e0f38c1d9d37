"""From an untagged suite to confirmed tags."""

import json

import pytest

from specproof import api

from support.lifecycle_project import approve_spec
from support.repository import make_spec

TESTS = """
    from fees import get_fee, get_archive_name, renew

    def test_fee_is_capped_at_500_cents():
        assert get_fee(overdue_days=90) == 500

    def test_renewal_adds_14_days():
        assert renew(loan_days=7) == 21

    def test_archive_name_contains_date():
        assert get_archive_name("2026-03-04") == "backup-2026-03-04.tar"
"""
CAP_TEST_ID = "tests/test_loans.py::test_fee_is_capped_at_500_cents"


@pytest.fixture
def library(repo):
    spec = make_spec(
        "AC-1: The fee of an overdue book is capped at 500 cents.",
        "AC-2: A renewal adds 14 days to the loan.",
        "AC-3: A reserved book is due on its original date.",
    )
    return repo.write_files({"specs/fees.md": spec, "tests/test_loans.py": TESTS}).commit_all()


def apply_tags(repo, entries, expected_exit_code=0):
    return repo.run_specproof(
        "suggest", "--apply", "-", stdin=json.dumps(entries), expected_exit_code=expected_exit_code
    )


def list_orphan_names(repo, *specs):
    matrix = api.build_matrix(api.open_project(repo.root), api.TraceOptions(specs))
    return [test.name for test in matrix.tests if test.orphan]


# covers: adoption#AC-7
def test_text_output_has_only_likely_suggestions(library):
    text = library.run_specproof("suggest", expected_exit_code=0).stdout
    assert "covers: fees#AC-1" in text and "covers: fees#AC-2" in text and "AC-3" not in text
    output = json.loads(library.run_specproof("suggest", "--format", "json").stdout)
    confidences = [entry["suggestions"][0]["confidence"] for entry in output["orphans"]]
    assert confidences == ["likely", "likely", "possible"]


# covers: adoption#AC-8
class TestApply:
    def test_second_application_changes_nothing(self, library):
        entries = [{"test": CAP_TEST_ID, "ref": "fees#AC-1"}] * 2
        assert apply_tags(library, entries).stdout == "Tagged 1 test in 1 file.\n"
        assert apply_tags(library, entries).stdout == "No tag to write.\n"
        assert library.run_git("diff", "--numstat") == "1\t0\ttests/test_loans.py"

    @pytest.mark.parametrize(
        "entry",
        [
            {"test": CAP_TEST_ID, "ref": "fees#AC-9"},
            {"test": CAP_TEST_ID, "ref": "fees"},
            {"test": "test_missing", "ref": "fees#AC-1"},
            {"test": CAP_TEST_ID},
        ],
    )
    def test_invalid_entry_writes_nothing(self, library, entry):
        apply_tags(library, [{"test": CAP_TEST_ID, "ref": "fees#AC-1"}, entry], 2)
        assert library.run_git("status", "--short") == ""

    @pytest.mark.parametrize("key", ["002-test-notes-field", "AC-7-login"])
    def test_key_that_resembles_prose_or_an_id_links(self, library, key):
        library.write_files({f"specs/{key}.md": make_spec("AC-8: Eight.", "AC-9: Nine.")})
        apply_tags(library, [{"test": CAP_TEST_ID, "ref": f"{key}#AC-{n}"} for n in (8, 9)])
        assert api.build_matrix(api.open_project(library.root)).broken_tags == []

    def test_tag_that_would_not_link_is_rejected(self, library):
        library.write_files({"specs/c++.md": make_spec("AC-1: One.")}).commit_all()
        result = apply_tags(library, [{"test": CAP_TEST_ID, "ref": "c++#AC-1"}], 2)
        assert "would not link to c++#AC-1" in result.stderr
        assert library.run_git("status", "--short") == ""

    def test_approved_test_can_gain_a_tag(self, library):
        library.write_files({"specs/cap.md": make_spec("AC-1: The cap is 500.")})
        apply_tags(library, [{"test": CAP_TEST_ID, "ref": "cap#AC-1"}])
        approve_spec(library, "cap")
        apply_tags(library, [{"test": CAP_TEST_ID, "ref": "fees#AC-1"}])
        assert library.run_specproof("check", "cap").returncode == 0


# covers: adoption#AC-9
class TestInteractive:
    @pytest.mark.parametrize("answers", ["what\ny\nn\nq\n", "y\n"])
    def test_only_confirmed_test_is_tagged(self, library, answers):
        text = library.run_specproof("suggest", "-i", stdin=answers, expected_exit_code=0).stdout
        assert "assert renew(loan_days=7) == 21" in text and "A renewal adds 14 days" in text
        assert library.read_file("tests/test_loans.py").count("covers:") == 1

    def test_inferred_link_becomes_explicit(self, library):
        source = "def test_x():\n    # Here AC-3 applies too.\n    assert reserved_book() == 1\n"
        library.write_files({"tests/test_loans.py": source})
        assert library.get_statuses()["AC-3"] == "unconfirmed"
        library.run_specproof("suggest", "-i", stdin="y\n", expected_exit_code=0)
        assert library.get_statuses()["AC-3"] == "linked"


# covers: adoption#AC-10
def test_first_report_separates_likely_tests(library):
    options = ("-o", "m.md", "-o", "m.csv", "-o", "m.json", "-o", "-")
    terminal_text = library.run_specproof("report", *options, expected_exit_code=0).stdout
    for text in terminal_text, library.read_file("m.md").replace("\\_", "_"):
        assert text.count("No test cites an id") == 1
        assert "with a likely test" in text and "likely test_renewal_adds_14_days" in text
    assert library.read_file("m.csv").count("candidate, not linked") == 2
    first, _, third = json.loads(library.read_file("m.json"))["specs"][0]["criteria"]
    assert (first["status"], first["candidates"]) == ("untested", [CAP_TEST_ID])
    assert third["candidates"] == []


# covers: adoption#AC-11
def test_report_counts_cited_requirements(repo):
    spec = make_spec("AC-1: One.") + "\n## Requirements\n\n- FR-1: First.\n- FR-2: Second.\n"
    repo.write_files({"specs/a.md": spec, "test_a.py": "def test_fr1():\n    assert f() == 1\n"})
    text = repo.run_specproof("report", expected_exit_code=0).stdout
    assert "Tests cite 1 of 2 requirements" in text and 'cover = "requirements"' in text


# covers: adoption#AC-12
class TestQuietDefaults:
    def test_agent_directory_is_read_only_if_tagged(self, library):
        source = "def test_skill():\n    assert run() == 1\n"
        library.write_files(
            {
                ".claude/skills/pdf/test_pdf.py": source,
                ".claude/hooks/test_hook.py": f"# covers: AC-1\n{source}",
            }
        )
        assert "test_skill" not in list_orphan_names(library)
        assert library.get_statuses()["AC-1"] == "linked"

    def test_init_names_cargo_and_dotnet(self, library):
        library.write_files(
            {
                "Cargo.toml": "",
                "src/lib.rs": "#[test]\nfn adds() { assert_eq!(add(1), 1); }\n",
                "CartTests.cs": "class CartTests { [Fact] public void Adds() { Add(); } }\n",
            }
        )
        text = library.run_specproof("init", expected_exit_code=0).stdout
        assert "cargo nextest run" in text and "dotnet test --logger junit" in text


# covers: adoption#AC-13
def test_orphans_of_named_spec_ignore_other_specs(library):
    library.write_files({"test_a.py": "def test_ac1():\n    assert a()\ndef test_b():\n    b()\n"})
    assert list_orphan_names(library, "fees") == ["test_b"]
    library.write_files({"specs/other.md": make_spec("AC-9: Nine.")})
    assert list_orphan_names(library, "fees") == ["test_b"]


# covers: adoption#AC-14
def test_tag_brief_lists_criteria_and_tests_across_languages(library):
    criteria = (f"AC-{number}: 逾期费用有上限。" for number in range(1, 42))
    library.write_files({"specs/fees.md": make_spec(*criteria)})
    text = library.run_specproof("brief", "--for", "tags", expected_exit_code=0).stdout
    assert "`fees#AC-40`: 逾期费用有上限。" in text and "AC-41" not in text and "--page 2" in text
    assert "`test_fee_is_capped_at_500_cents`, line 3" in text and "suggest --apply" in text
    text = library.run_specproof("brief", "fees", "--for", "tags", "--page", "2").stdout
    assert "AC-41" in text and "AC-40" not in text
