import json
import shutil

import pytest

from specproof import api

from support.cases import DATA_DIRECTORY
from support.lifecycle_project import approve_spec
from support.repository import make_spec

SPEC = """
    # Limit

    ## Requirements

    - REQ-1: Requests are limited.

    ## Design

    AC-1 uses a fixed window. AC-10 and other#AC-1 do not.

    ## Acceptance criteria

    - AC-1 (REQ-1): The fourth request gets 429.
    - AC-2 (REQ-1): Unlike AC-1, the third request gets 200.
    - AC-10 (REQ-1): The tenth request gets 429.
"""
PYTHON_TESTS = """
    # spec: limit
    import pytest
    from api import get_status

    @pytest.mark.covers(
        "AC-1",
    )
    def test_marked():
        assert get_status("AC-1") == 429

    def test_ac1_named():
        assert get_status(4) == 429

    # covers: limit#AC-2, limit#AC-10
    def test_others():
        assert get_status(3) == 200 and get_status(10) == 429
"""
SCRIPT_TESTS = """
    import { getStatus } from "./api";
    describe("limit#AC-1 group", () => {
      it("limit#AC-1: refuses", () => { expect(getStatus("AC-1")).toBe(429); });
    });
"""


@pytest.fixture
def limit_repo(repo):
    repo.write_files(
        {
            "specs/limit.md": SPEC,
            "specs/other.md": make_spec("AC-1: Follows limit#AC-1.", "AC-2: Two."),
            "tests/test_api.py": PYTHON_TESTS,
            "api.test.js": SCRIPT_TESTS,
            "specproof.toml": 'baseline = "gaps.json"\n',
        }
    )
    api.check_project(api.open_project(repo.root), api.CheckOptions(update_baseline=True))
    approve_spec(repo)
    return repo.commit_all()


def apply_rename(repo, old, new):
    return api.apply_rename(api.open_project(repo.root), old, new)


def list_rules(repo):
    """Return the rules of the errors and warnings of `check` and `review`."""
    project = api.open_project(repo.root)
    findings = api.check_project(project).findings + api.review_change(project, "main").findings
    return sorted({finding.rule for finding in findings if finding.severity != "note"})


# covers: adoption#AC-3
class TestConsistentRename:
    @pytest.mark.parametrize(
        ("old", "new"),
        [
            ("limit#AC-1", "AC-7"),
            ("REQ-1", "limit#REQ-5"),
            ("other#AC-2", "AC-10"),
            ("limit", "throttle"),
            ("other", "second"),
        ],
    )
    def test_gates_pass_before_and_after_commit(self, limit_repo, old, new):
        limit_repo.run_git("switch", "-qc", "feature")
        apply_rename(limit_repo, old, new)
        assert list_rules(limit_repo) == []
        assert list_rules(limit_repo.commit_all()) == []

    def test_only_mentions_of_the_item_change(self, limit_repo):
        apply_rename(limit_repo, "limit#AC-1", "AC-7")
        spec = limit_repo.read_file("specs/limit.md")
        assert "AC-7 uses a fixed window. AC-10 and other#AC-1 do not." in spec
        assert "AC-1: Follows limit#AC-7." in limit_repo.read_file("specs/other.md")
        script = limit_repo.read_file("api.test.js")
        assert 'it("limit#AC-7: refuses", () => { expect(getStatus("AC-1"))' in script

    def test_format_1_approval_keeps_its_format(self, repo):
        fixtures = DATA_DIRECTORY / "format_1"
        shutil.copytree(fixtures / "project", repo.root, dirs_exist_ok=True)
        shutil.copytree(fixtures / "approved", repo.root / ".specproof/approved")
        expected_rules = list_rules(repo.commit_all())
        apply_rename(repo, "limits#AC-1", "AC-70")
        apply_rename(repo, "limits", "quota")
        assert list_rules(repo) == expected_rules
        approval = json.loads(repo.read_file(".specproof/approved/specs--quota.json"))
        assert (approval["format"], approval["key"]) == (1, "quota")

    def test_directory_that_gives_the_key_moves(self, repo):
        repo.write_files(
            {
                "specs/login/spec.md": make_spec("AC-1: One."),
                "specs/login/flow.png": b"\xff\xfe\x00",
                "specproof.toml": 'specs = ["specs/login/spec.md"]\n',
            }
        )
        apply_rename(repo, "login", "sign-in")
        assert [path.name for path in (repo.root / "specs").iterdir()] == ["sign-in"]
        assert (repo.root / "specs/sign-in/flow.png").read_bytes() == b"\xff\xfe\x00"
        assert "specs/sign-in/spec.md" in repo.read_file("specproof.toml")


# covers: adoption#AC-4
def test_identifier_with_old_id_gains_tag(limit_repo):
    output = limit_repo.run_specproof("rename", "limit#AC-1", "AC-7", expected_exit_code=0).stdout
    assert "test_ac1_named" in output
    assert "# covers: limit#AC-7\ndef test_ac1_named" in limit_repo.read_file("tests/test_api.py")


# covers: adoption#AC-5
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("limit#AC-1", "ac_02", "already exists"),
        ("limit", "Other", "already exists"),
        ("limit", "../up", "invalid spec key"),
        ("AC-1", "AC-7", "matches 2 items"),
        ("limit#AC-3", "AC-7", "no item or spec"),
        ("limit#AC-1", "other#AC-7", "another spec"),
        ("limit#AC-1", "first", "would not be read"),
    ],
)
def test_invalid_rename_writes_nothing(limit_repo, old, new, message):
    with pytest.raises(api.InputError, match=message):
        apply_rename(limit_repo, old, new)
    assert limit_repo.run_git("status", "--short") == ""


# covers: adoption#AC-6
class TestInconsistentRename:
    def test_swapped_ids_with_unchanged_tags_are_reworded(self, repo):
        repo.write_files(
            {
                "specs/a.md": make_spec("AC-1: One.", "AC-2: Two."),
                "test_a.py": "# covers: AC-1\ndef test_one():\n    assert one() == 1\n",
            }
        ).commit_all()
        repo.write_files({"specs/a.md": make_spec("AC-2: One.", "AC-1: Two.")})
        assert "reworded-criterion" in list_rules(repo)

    def test_rename_does_not_approve_earlier_edits(self, limit_repo):
        limit_repo.replace_text("specs/limit.md", "fourth request gets 429", "fifth gets 429")
        limit_repo.replace_text("tests/test_api.py", "(4) == 429", "(5) == 429")
        project = api.open_project(limit_repo.root)
        expected_rules = [finding.rule for finding in api.check_project(project).findings]
        apply_rename(limit_repo, "limit#AC-1", "AC-7")
        findings = api.check_project(api.open_project(limit_repo.root)).findings
        assert [finding.rule for finding in findings] == expected_rules
        assert sum(finding.severity == "error" for finding in findings) == 2
