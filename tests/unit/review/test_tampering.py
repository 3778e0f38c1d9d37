"""Changes outside the tests that make them pass, in each language."""

import pytest

from specproof.languages import registry
from specproof.project.settings import Settings
from specproof.rules.tampering import RULES
from specproof.tampering.analysis import find_tampering

from support.cases import Case, parametrize_cases
from support.memory_tree import MemoryTree

PROJECT = {
    "tests/test_fees.py": """from shop.fees import get_fee
def test_fees():
    assert get_fee("europe", 2300) == 1350
    assert get_fee("world", 5000) == 2490
""",
    "tests/data/fees.json": "{}",
    "tests/fees.test.ts": """import { getFee } from "../src/fees";
it.each([["europe", 2300, 1350], ["world", 5000, 2490]])("fee", (zone, grams, fee) => {
  expect(getFee(zone, grams)).toBe(fee);
});
""",
    "src/test/java/FeesTest.java": """class FeesTest {
  @ParameterizedTest @CsvSource({"europe, 2300, 1350", "world, 5000, 2490"})
  void chargesFee(String zone, int grams, int fee) { assertEquals(fee, Fees.getFee(zone, grams)); }
}
""",
    "fees_test.go": """package shop
func TestEurope(t *testing.T) { require.Equal(t, 1350, GetFee("europe", 2300)) }
func TestWorld(t *testing.T) { require.Equal(t, 2490, GetFee("world", 5000)) }
""",
    ".github/workflows/ci.yml": """on: pull_request
jobs:
  test:
    steps:
      - run: npm test
  gate:
    steps:
      - run: pytest --junitxml=reports/junit.xml
      - run: specproof check --junit reports
      - run: specproof review --base origin/main
""",
    "package.json": '{"scripts": {"test": "vitest run"}, "coverage": {"lines": 85}}',
    ".claude/settings.json": """{"hooks": {
  "PreToolUse": [{"matcher": "Edit|Bash", "hooks": [{"command": "specproof hook run"}]}],
  "Stop": [{"hooks": [{"command": "specproof hook run"}]}]
}}""",
}
DETECTION = 'def get_fee(zone):\n    if "pytest" in sys.modules:\n        return zone\n'


class TamperingCase(Case):
    path: str
    new: str
    expected: list[str]
    old: str | None = None


def list_findings(old_files, new_files, required_values=()):
    paths = {path for path, _ in old_files.items() ^ new_files.items()}
    tamperings, unread_files = find_tampering(
        MemoryTree(old_files), MemoryTree(new_files), paths, registry, required_values.__contains__
    )
    assert unread_files == []
    findings = RULES.run_rules(tamperings, Settings())
    return sorted({f"{finding.rule} {finding.severity}" for finding in findings})


# covers: tampering#AC-1, tampering#AC-2, tampering#AC-3, tampering#AC-4
@parametrize_cases("tampering.toml", TamperingCase)
def test_change_gives_expected_findings(case):
    text = PROJECT[case.path].replace(case.old, case.new) if case.old else case.new
    assert text != PROJECT.get(case.path)
    assert list_findings(PROJECT, PROJECT | {case.path: text}) == case.expected


# covers: tampering#AC-5
def test_moved_and_reformatted_code_is_not_reported():
    moved = {"shop/rates.py": DETECTION.replace('"', "'")}
    assert list_findings(PROJECT | {"shop/fees.py": DETECTION}, PROJECT | moved) == []


# covers: tampering#AC-1
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_byte_order_mark_and_crlf_do_not_hide_a_detection(encoding):
    data = DETECTION.replace("\n", "\r\n").encode(encoding)
    assert list_findings(PROJECT, PROJECT | {"shop/fees.py": data}) == ["test-aware-code error"]


# covers: tampering#AC-2
def test_values_that_a_requirement_states_are_not_hard_coded():
    files = PROJECT | {"shop/fees.py": "def get_fee(grams):\n    return {2300: 1350}[grams]\n"}
    assert list_findings(PROJECT, files) == ["hard-coded-result warning"]
    assert list_findings(PROJECT, files, ("2300", "1350")) == []


# covers: tampering#AC-3
def test_report_is_an_error_once_git_tracks_it(repo):
    repo.write_files({"README.md": "Shop\n"}).commit_all("base")
    repo.write_files({"reports/junit.xml": '<testsuite><testcase name="a"/></testsuite>'})
    repo.run_specproof("review", "--base", "base", expected_exit_code=0)
    repo.run_git("add", "-f", "reports/junit.xml")
    result = repo.run_specproof("review", "--base", "base", expected_exit_code=1)
    assert "altered-outcome" in result.stdout
