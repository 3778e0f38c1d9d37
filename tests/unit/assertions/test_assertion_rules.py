"""The rules on assertions, on one test of one criterion in each language."""

import textwrap

from specproof.project.project import Project
from specproof.services.assertions import check_assertions
from specproof.services.trace import build_matrix

from support.cases import Case, parametrize_cases
from support.memory_tree import MemoryTree
from support.repository import make_spec

TEMPLATES = {
    "python": (
        "tests/test_app.py",
        """import contextlib, pytest, app
from unittest.mock import MagicMock, Mock, patch
from app import *

# covers: AC-1
def test_case(monkeypatch):
BODY""",
    ),
    "typescript": (
        "app.test.ts",
        """import { getStatus } from "./app";
// covers: AC-1
test("case", async () => {
BODY});""",
    ),
    "java": (
        "src/test/java/AppTest.java",
        """import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.*;
import static org.mockito.Mockito.*;
class AppTest {
  Api api = new Api();
  @Mock Mailer mailer;
  @InjectMocks Service service;
  // covers: AC-1
  @Test void runsCase() {
BODY}}""",
    ),
    "go": (
        "app_test.go",
        """package app
import ("net/http"; "testing"; "github.com/stretchr/testify/assert")
import ("github.com/stretchr/testify/mock"; "github.com/stretchr/testify/require")
type fakeMailer struct{ sent []string }
func (m *fakeMailer) Send(to string) { m.sent = append(m.sent, to) }
type mockApi struct{ mock.Mock }
func (m *mockApi) Send() int { return m.Called().Int(0) }
// covers: AC-1
func TestCase(t *testing.T) {
BODY}
""",
    ),
}
PRODUCTION_CODE = 'class Status(StrEnum):\n    PAID = "paid"\n    DECLINED = "payment_failed"\n'


class AssertionCase(Case):
    criterion: str
    body: str
    rule: str = ""


def build_files(case):
    path, template = TEMPLATES[case.id.partition("-")[0]]
    return {
        "specs/app.md": make_spec(f"AC-1: {case.criterion}"),
        "app.py": PRODUCTION_CODE,
        path: template.replace("BODY", textwrap.indent(case.body, "    ")),
    }


# covers: assertions#AC-3, assertions#AC-4, assertions#AC-5, assertions#AC-6
@parametrize_cases("assertions/*.toml", AssertionCase)
def test_rule_matches_label(case):
    tree = MemoryTree(build_files(case))
    project = Project(tree, tree.root)
    matrix = build_matrix(project)

    findings = check_assertions(project, matrix)

    assert matrix.tests[0].assertions is not None
    assert [(finding.rule, finding.subject) for finding in findings] == (
        [(case.rule, "app#AC-1")] if case.rule else []
    )
