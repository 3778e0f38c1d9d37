from support.repository import make_spec

CRITERIA_ONLY = make_spec("AC-1: The fourth request gets 429.")
COMPLETE_SPEC = (
    "# T\n## Requirements\n- REQ-1: Limit.\n## Acceptance criteria\n- AC-1 (REQ-1): 429.\n"
)
INSTALLATION_GUIDE = "# Setup\n## Requirements\n- Python 3.11\n- Docker\n"

SPEC_FILES = {
    "LIMITS.MD": CRITERIA_ONLY,
    "docs/anywhere/limits.md": CRITERIA_ONLY,
    "specs/001-limits/spec.md": CRITERIA_ONLY,
    "specs/002-email-templates/spec.md": CRITERIA_ONLY,
    "specs/email-template.md": CRITERIA_ONLY,
    "specs/sales-report.md": CRITERIA_ONLY,
    "specs/reports/daily.md": COMPLETE_SPEC,
    "specs/login/README.md": CRITERIA_ONLY,
    "specs/tasks.md": COMPLETE_SPEC,
    "specs/vendor/spec.md": CRITERIA_ONLY,
    "specs/agents.md": CRITERIA_ONLY,
    "specs/only-requirements.md": "# T\n## Requirements\n- Keys are limited.\n",
    "openspec/specs/templates/spec.md": "### Requirement: A\n#### Scenario: B\n- c\n",
    "docs/stories/3.1.code-review.story.md": "# Story 3.1: R\n## Acceptance Criteria\n1. One.\n",
    "doc/spec/design.md": "# D\n## A\n`dsn~a~1`\n\nIt counts.\n",
    ".claude/specs/limits/requirements.md": CRITERIA_ONLY,
}
NON_SPEC_FILES = {
    "README.md": COMPLETE_SPEC,
    "specs/README.md": COMPLETE_SPEC,
    "CLAUDE.md": COMPLETE_SPEC,
    "docs/guide.md": "# Ids\n`AC-1` is an id.\n\n- **AC-2**, like **AC-3**, is one too.\n",
    "docs/install.md": INSTALLATION_GUIDE,
    "docs/requirements.md": INSTALLATION_GUIDE,
    "specs/_template.md": COMPLETE_SPEC,
    "specs/spec-template.md": COMPLETE_SPEC,
    "specs/plan.md": CRITERIA_ONLY,
    "templates/feature.md": COMPLETE_SPEC,
    "specs/001-limits/plan.md": COMPLETE_SPEC,
    "specs/001-limits/tasks.md": COMPLETE_SPEC,
    "specs/001-limits/checklists/requirements.md": COMPLETE_SPEC,
    "docs/qa/assessments/1.1-trace.md": CRITERIA_ONLY,
    "_bmad-output/test-artifacts/atdd-checklist-1-1.md": COMPLETE_SPEC,
    "_bmad/workflows/story.md": COMPLETE_SPEC,
    ".specify/memory/constitution.md": COMPLETE_SPEC,
    ".github/ISSUE_TEMPLATE/story.md": COMPLETE_SPEC,
    "tests/fixtures/specs/a.md": COMPLETE_SPEC,
    "node_modules/x/specs/a.md": COMPLETE_SPEC,
}


# covers: reading#AC-5
class TestDiscovery:
    def test_discovery_on_mixed_markdown_selects_only_specs(self, repo):
        # Each spec has a text of its own, and each other file repeats that of the first.
        files = {
            path: text.replace("429", str(429 + index))
            for index, (path, text) in enumerate(SPEC_FILES.items())
        }
        repo.write_files(
            files
            | NON_SPEC_FILES
            | {
                "specs/002-email-templates/spec.md": COMPLETE_SPEC,
                "specs/001-limits/spec.md": COMPLETE_SPEC,
            }
        )
        assert {spec["path"] for spec in repo.get_matrix()["specs"]} == set(SPEC_FILES)

    def test_lint_with_excluded_file_names_it(self, repo):
        repo.write_files({"specs/a.md": COMPLETE_SPEC, "docs/code-review.md": CRITERIA_ONLY})
        assert "docs/code-review.md" in repo.run_specproof("lint", expected_exit_code=0).stdout

    def test_discovery_on_requested_file_treats_it_as_spec(self, repo):
        repo.write_files({"README.md": CRITERIA_ONLY})
        assert repo.get_statuses("README.md") == {"AC-1": "untested"}

    def test_check_with_unreadable_criteria_fails(self, repo):
        prose = "# T\n## Acceptance criteria\nThe fourth request gets 429.\n"
        repo.write_files({"specs/a.md": COMPLETE_SPEC, "specs/b.md": prose})
        assert "specs/b.md" in repo.run_specproof("check", expected_exit_code=1).stdout
