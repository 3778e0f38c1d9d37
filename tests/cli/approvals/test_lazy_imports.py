import pytest

from support.repository import make_spec

TEST_PATH = "tests/test_quota.py"
TEST_SOURCE = """
    import tests.patches
    import gateway
    from tests.limits import QUOTA


    # covers: AC-1
    def test_rejected():
        assert gateway.get(QUOTA + 1) == 429
    """


@pytest.fixture
def project(repo):
    return repo.write_files(
        {
            "specs/limits.md": make_spec("AC-1: The fourth request gets 429."),
            "tests/patches.py": "import clock\nclock.freeze(0)\n",
            "tests/seeds.py": "import random\nrandom.seed(1)\n",
            "tests/limits.py": "import tests.seeds\nQUOTA = 3\n",
            TEST_PATH: TEST_SOURCE,
        }
    )


def get_rules(project):
    return {finding["rule"] for finding in project.get_findings("check")}


# covers: approval#AC-2
@pytest.mark.parametrize(
    "statement", ["import gateway", "from tests.limits import QUOTA", "import tests.patches"]
)
def test_check_import_made_lazy_fails(project, statement):
    project.run_specproof("approve", "limits", expected_exit_code=0)
    project.replace_text(TEST_PATH, statement, f"lazy {statement}")
    assert get_rules(project) == {"approved-helper-changed"}


# covers: approval#AC-2
def test_check_changed_setup_behind_lazy_import_fails(project):
    project.replace_text(TEST_PATH, "from tests.limits", "lazy from tests.limits")
    project.run_specproof("approve", "limits", expected_exit_code=0)
    approval = project.read_file(".specproof/approved/specs--limits.json")
    assert "lazy from tests.limits import QUOTA" in approval
    assert get_rules(project) == set()
    project.replace_text("tests/seeds.py", "seed(1)", "seed(2)")
    assert get_rules(project) == {"approved-helper-changed"}
