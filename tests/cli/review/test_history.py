import json
import re

import pytest

SPEC_PATH = "specs/limits.md"
TEST_PATH = "tests/test_quota.py"


@pytest.fixture
def new_spec_branch(repo, files):
    """A branch whose spec and tests are newer than its base."""
    repo.commit_all().run_git("checkout", "-qb", "change")
    return repo.write_files(
        files
        | {
            SPEC_PATH: files[SPEC_PATH]
            .replace("billing/**", "ledger/**")
            .replace("`gateway.py`", "it")
        }
    )


def weaken_assertion(repo, comparison="in (200, 429)"):
    repo.write_files(
        {TEST_PATH: re.sub(r"get\(4\).*", f"get(4) {comparison}", repo.read_file(TEST_PATH))}
    )


def get_first_finding_id(repo, *args):
    return re.search(
        r"--finding (\w+)", repo.run_specproof("review", "--base", "main", *args).stdout
    )[1]


# covers: approval#AC-9
class TestReferenceRevisions:
    def test_review_test_approved_on_branch_is_compared(self, new_spec_branch, list_findings):
        new_spec_branch.run_specproof("approve", "limits", expected_exit_code=0)
        new_spec_branch.commit_all()
        assert list_findings() == []
        weaken_assertion(new_spec_branch)
        assert list_findings() == ["error loosened-check"]

    @pytest.mark.parametrize("committed", [False, True])
    def test_review_uncommitted_approved_version_reports_drift(
        self, new_spec_branch, list_findings, committed
    ):
        new_spec_branch.run_specproof("approve", "limits", expected_exit_code=0)
        weaken_assertion(new_spec_branch)
        if committed:
            new_spec_branch.commit_all()
        assert list_findings() == ["error approved-test-changed"]

    def test_review_later_commit_to_test_file_still_reports_drift(
        self, new_spec_branch, list_findings
    ):
        new_spec_branch.run_specproof("approve", "limits", expected_exit_code=0)
        weaken_assertion(new_spec_branch)
        new_spec_branch.commit_all().replace_text(
            TEST_PATH, "import get", "import get  # the subject"
        )
        assert list_findings() == ["error approved-test-changed"]

    def test_review_strengthened_approved_test_reports_warning(
        self, new_spec_branch, list_findings
    ):
        new_spec_branch.run_specproof("approve", "limits", expected_exit_code=0)
        new_spec_branch.commit_all().replace_text(
            TEST_PATH, "== 429", "== 429\n    assert get(5) == 429"
        )
        assert list_findings() == ["warning approved-test-changed"]

    def test_review_tag_moved_to_weaker_test_reports_lost_test(
        self, new_spec_branch, list_findings
    ):
        new_spec_branch.run_specproof("approve", "limits", expected_exit_code=0)
        new_spec_branch.commit_all().replace_text(
            TEST_PATH, "AC-1\n", "AC-1\ndef test_easy():\n    assert get(1)\n\n\n"
        )
        assert list_findings() == ["error approved-test-lost", "warning unasserted-value"]

    def test_review_deletion_of_unapproved_branch_test_passes(self, new_spec_branch, list_findings):
        new_spec_branch.write_files(
            {"tests/test_draft.py": "def test_draft():\n    assert get(1) == 200\n"}
        )
        new_spec_branch.run_specproof("approve", "limits", expected_exit_code=0)
        new_spec_branch.commit_all().run_git("rm", "-q", "tests/test_draft.py")
        assert list_findings() == []

    def test_review_deleted_approval_still_reports_weakening(self, new_spec_branch, list_findings):
        new_spec_branch.run_specproof("approve", "limits", expected_exit_code=0)
        new_spec_branch.commit_all().run_git("rm", "-rq", ".specproof")
        weaken_assertion(new_spec_branch)
        new_spec_branch.commit_all()
        assert list_findings() == ["error deleted-approval", "error loosened-check"]
        new_spec_branch.run_specproof("approve", "limits", expected_exit_code=0)
        assert list_findings() == ["error deleted-approval", "error loosened-check"]

    def test_review_reapproval_accepts_only_approved_version(self, branch, list_findings):
        branch.run_specproof("approve", "limits", expected_exit_code=0)
        weaken_assertion(branch.commit_all())
        branch.replace_text(SPEC_PATH, "gets 429", "gets 200 or 429")
        branch.run_specproof(
            "approve", "limits", "--reason", "Either is fine", expected_exit_code=0
        )
        assert list_findings() == [
            "note loosened-check",
            "note reapproval",
            "note reworded-criterion",
        ]
        assert (
            "Either is fine"
            in branch.run_specproof("review", "--base", "main", "--format", "markdown").stdout
        )
        weaken_assertion(branch, "> 0")
        assert "error loosened-check" in list_findings()
        weaken_assertion(branch)
        weaken_assertion(branch.commit_all(), "> 0")
        assert "error loosened-check" in list_findings()

    def test_review_first_approval_without_reason_accepts_nothing(self, branch, list_findings):
        weaken_assertion(branch)
        branch.run_specproof("approve", "limits", expected_exit_code=0)
        assert list_findings() == ["error loosened-check"]

    def test_review_later_commit_on_base_is_ignored(self, branch, list_findings):
        branch.run_git("checkout", "-q", "main")
        branch.replace_text(TEST_PATH, "== 429\n", "== 429\n    assert get(5) == 429\n")
        branch.commit_all().run_git("checkout", "-q", "change")
        assert list_findings() == []

    def test_review_missing_base_suggests_git_fetch(self, branch):
        assert (
            "git fetch"
            in branch.run_specproof("review", "--base", "origin/main", expected_exit_code=2).stderr
        )

    def test_review_unsupported_language_and_syntax_error_are_reported(
        self, repo, files, list_findings
    ):
        ruby_source = "RSpec.describe Api do\n  it('gets') { expect(get).to eq 429 }\nend\n"
        repo.write_files(files | {"spec/api_spec.rb": ruby_source}).commit_all()
        repo.replace_text("spec/api_spec.rb", "429", "200")
        repo.replace_text(TEST_PATH, "== 401", "== (401")
        assert {"error unreadable-test", "warning not-analysed"} <= set(list_findings())


# covers: approval#AC-10
class TestAcceptance:
    def accept_first_finding(self, repo, *args):
        finding_id = get_first_finding_id(repo, *args)
        repo.run_specproof(
            "approve",
            *args,
            "--finding",
            finding_id,
            "--base",
            "main",
            "--reason",
            "Agreed",
            expected_exit_code=0,
        )
        return json.loads(repo.read_file(f".specproof/accepted/{finding_id}.json"))

    def test_acceptance_stays_visible_and_covers_one_change(self, branch, list_findings):
        weaken_assertion(branch)
        assert self.accept_first_finding(branch)["rule"] == "loosened-check"
        branch.replace_text(TEST_PATH, "from gateway", "# Lower down.\nfrom gateway")
        assert (
            "Agreed"
            in branch.run_specproof("review", "--base", "main", expected_exit_code=0).stdout
        )
        weaken_assertion(branch, "in (200, 429, 500)")
        assert list_findings() == ["error loosened-check"]

    def test_acceptance_of_out_of_scope_file_covers_one_version(self, branch, list_findings):
        self.accept_first_finding(
            branch.write_files({"billing/invoice.py": "DUE = 14\n"}), "limits"
        )
        assert list_findings("limits") == ["note out-of-scope"]
        branch.write_files({"billing/invoice.py": "DUE = 1\n"})
        assert list_findings("limits") == ["error out-of-scope"]

    def test_acceptance_in_base_does_not_apply(self, branch, list_findings):
        weaken_assertion(branch)
        self.accept_first_finding(branch)
        weaken_assertion(branch, "== 429")
        branch.commit_all().run_git("branch", "-f", "main")
        weaken_assertion(branch)
        assert list_findings() == ["error loosened-check"]
        self.accept_first_finding(branch)
        assert list_findings() == ["note loosened-check"]

    def test_acceptance_of_unknown_id_is_rejected(self, branch):
        result = branch.run_specproof(
            "approve", "--finding", "0f", "--base", "main", "--reason", "Ok", expected_exit_code=2
        )
        assert "no finding has the id 0f" in result.stderr


# covers: approval#AC-11
class TestLoop:
    def run_loop(self, repo, exit_code, *args):
        return repo.run_specproof(
            "review", "--base", "main", "--loop", *args, expected_exit_code=exit_code
        ).stdout

    def test_loop_at_round_limit_stops_until_reset(self, branch):
        weaken_assertion(branch)
        branch.replace_text(SPEC_PATH, "gets 401", "gets 403")
        assert "Round 1 of 3" in self.run_loop(branch, 1)
        branch.replace_text(SPEC_PATH, "gets 403", "gets 401")
        assert "Round 1 of 3" in self.run_loop(
            branch, 1, "--explain", get_first_finding_id(branch), "It is flaky"
        )
        assert "Round 2 of 3" in self.run_loop(branch, 1)
        report = self.run_loop(branch, 3)
        assert re.search(r"Fixed: .*limits#AC-2 was reworded", report)
        assert re.search(r"Remains: .*loosened-check.*Reason: It is flaky", report)
        weaken_assertion(branch, "== 429")
        self.run_loop(branch, 0)
        weaken_assertion(branch)
        self.run_loop(branch, 3)
        branch.run_specproof("approve", "--reset-loop", expected_exit_code=0)
        assert "Round 1 of 3" in self.run_loop(branch, 1)

    def test_loop_counts_rounds_per_branch_with_base_limit(self, repo, files):
        repo.write_files(files | {"specproof.toml": "max-rounds = 2"}).commit_all()
        repo.write_files({"specproof.toml": "max-rounds = 9"})
        self.run_loop(repo, 1)
        repo.run_specproof("review", "--base", "main", expected_exit_code=1)
        repo.run_git("checkout", "-qb", "other")
        self.run_loop(repo, 1)
        assert "stopped after 2 rounds on other" in self.run_loop(repo, 3)


# covers: approval#AC-9
def test_review_project_in_subdirectory_reports_weakening(repo, files):
    repo.write_files({"shop/specproof.toml": ""}).commit_all().run_git("checkout", "-qb", "change")
    repo.write_files(
        {f"shop/{path}": text for path, text in files.items() if "billing" not in path}
    )
    repo.run_specproof("approve", "limits", cwd="shop", expected_exit_code=0)
    repo.commit_all().replace_text(f"shop/{TEST_PATH}", "== 429", "in (200, 429)")
    assert (
        "loosened-check"
        in repo.run_specproof("review", "--base", "main", cwd="shop", expected_exit_code=1).stdout
    )
