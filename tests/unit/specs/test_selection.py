"""Which documents are specs, and which of their items are gated."""

import textwrap

import pytest

from specproof.approvals.schema import Approval, ApprovedItem
from specproof.approvals.spec_drift import find_item_drift, record_item
from specproof.project.project import Project
from specproof.services.check import check_project
from specproof.services.lint import lint_specs
from specproof.services.trace import build_matrix

from support.memory_tree import MemoryTree
from support.repository import make_spec
from support.spec_parsing import parse_markdown

LIMITS = {"specs/limits/spec.md": make_spec("AC-1: The fourth request gets status 429.")}
SCENARIO = "### Requirement: Expiry\n#### Scenario: Idle session\n- WHEN idle\n- THEN 401\n"


def make_project(files):
    tree = MemoryTree(files)
    return Project(tree, tree.root)


def get_gated_statuses(files):
    matrix = build_matrix(make_project(files))
    return {item.ref: item.status for spec in matrix.specs for item in spec.items if item.gated}


def make_test_file(comment, header=""):
    return {"test_a.py": f"{header}\nimport a\n\n# {comment}\ndef test_a():\n    assert a\n"}


# covers: dialects#AC-1
@pytest.mark.parametrize(
    ("path", "criteria", "expected_refs"),
    [
        ("specs/limits/design.md", ["AC-1: Too many.", "AC-7: It resets."], ["design#AC-7"]),
        ("specs/limits/design.md", ["AC-1: Too many."], []),
        ("docs/reviews/ratings.md", ["AC-1: Six stars are refused."], ["ratings#AC-1"]),
        ("docs/orders-report.md", ["AC-1: COMPLETED orders are listed.", "AC-2: B.", "AC-3: C."],
         ["orders-report#AC-1", "orders-report#AC-2", "orders-report#AC-3"]),
        ("docs/summary.md", ["AC-1: Fourth request gets 429"], []),
        ("docs/summary.md", ["AC-1: ✅ Throttling works"], []),
        ("docs/qa/1.1-trace.md", ["AC-1: Throttling works"], []),
        ("docs/other.md", ["AC-1: The fifth request gets status 429."], ["other#AC-1"]),
    ],
)  # fmt: skip
def test_document_is_spec_only_for_its_own_ids(path, criteria, expected_refs):
    statuses = get_gated_statuses(LIMITS | {path: make_spec(*criteria)})
    assert sorted(statuses) == sorted(["limits#AC-1", *expected_refs])


# covers: dialects#AC-1
def test_gsd_notes_cite_requirements():
    files = {
        ".planning/REQUIREMENTS.md": "# R\n## v1 Requirements\n- [x] **FEE-01**: A day costs 25\n",
        ".planning/PROJECT.md": "# P\n## Requirements\n- Fees (FEE-01)\n## Out of Scope\n- Tax\n",
        ".planning/phases/01/01-RESEARCH.md": "# R\n## Requirements\n- **FEE-01**: Use cents\n",
    }
    assert list(get_gated_statuses(files)) == [".planning#FEE-01"]


# covers: dialects#AC-2
@pytest.mark.parametrize("run_service", [check_project, lint_specs])
def test_unread_document_yields_warning(run_service):
    files = {
        "docs/release-checklist.md": make_spec("The invoice has a total."),
        "specs/billing/spec.md": "# Billing\nInvoices are due after 30 days.\n",
        "specs/limits/tasks.md": make_spec("The counter class exists."),
    }
    findings = run_service(make_project(LIMITS | files)).findings
    assert [(item.path, item.severity) for item in findings if item.rule == "skipped-document"] == [
        ("docs/release-checklist.md", "warning"),
        ("specs/billing/spec.md", "warning"),
    ]


# covers: dialects#AC-1, dialects#AC-2
@pytest.mark.parametrize(("path", "is_reported"), [("docs/copy.md", True), ("docs/prd.md", False)])
def test_copy_of_spec_is_not_gated(path, is_reported):
    text = make_spec("AC-1: The status is 200.", "AC-2: The status is 429.")
    matrix = build_matrix(make_project({"docs/prd/limits.md": text, path: text}))
    assert [traced.spec.path for traced in matrix.specs] == ["docs/prd/limits.md"]
    assert matrix.skipped_paths == [path] * is_reported


# covers: dialects#AC-3
@pytest.mark.parametrize(
    ("markdown", "is_gated"),
    [
        ("- ~~AC-2: Cards are accepted.~~", False),
        ("- AC-2: ~~Cards are accepted.~~ (removed in v2)", False),
        ("- AC-2: Cards are accepted. (deferred to v2)", False),
        ("- AC-2：支持银行卡。（已废弃）", False),
        ("### Deferred\n- AC-2: Cards are accepted.", False),
        ("- AC-2: ~~30~~ 15 minutes pass.", True),
        ("- AC-2: ~~Cards are accepted.~~ Cash is accepted.", True),
        ("- AC-2: A late payment is deferred to Monday.", True),
        ("### Deferred payments\n- AC-2: Cards are accepted.", True),
    ],
)
def test_withdrawn_item_is_not_gated(markdown, is_gated):
    files = {"specs/a.md": f"# A\n## Acceptance criteria\n- AC-1: One.\n{markdown}\n"}
    assert ("a#AC-2" in get_gated_statuses(files)) == is_gated


# covers: dialects#AC-3
def test_gsd_deferred_section_is_not_gated():
    text = """
        ## v1 Requirements
        - **FEE-01**: A day costs 25
        ## v2 Requirements
        Deferred to a future release.
        - **PAY-01**: Cards are accepted
    """
    assert list(get_gated_statuses({"specs/a.md": text})) == ["a#FEE-01"]


# covers: dialects#AC-4
def test_story_with_own_file_is_gated_once():
    story = "{0} Story 1.{1}: Fees\n{0}# Acceptance Criteria\n1. The fee is {1}.\n"
    files = {
        "docs/epics.md": "# Epics\n" + story.format("##", 1) + story.format("##", 2),
        "docs/stories/1.1.md": story.format("#", 1),
        "other/docs/stories/1.2.md": story.format("#", 2),
    }
    assert set(get_gated_statuses(files)) == {"epics#1.2/AC-1", "1.1#AC-1", "1.2#AC-1"}


# covers: dialects#AC-4
def test_openfasttrace_item_without_needs_is_not_gated():
    text = "## A\n`dsn~a~1`\n\nIt counts.\n\nNeeds: utest\n## B\n`dsn~b~1`\n\nIt is free.\n"
    assert list(get_gated_statuses({"doc/design.md": text})) == ["design#dsn~a~1"]


# covers: dialects#AC-5
def test_tag_links_each_current_version_of_scenario():
    files = {
        "openspec/specs/auth/spec.md": SCENARIO,
        "openspec/changes/shorter/specs/auth/spec.md": f"## MODIFIED Requirements\n{SCENARIO}",
        "openspec/changes/archive/first/specs/auth/spec.md": SCENARIO,
    }
    statuses = get_gated_statuses(files | make_test_file("covers: auth#idle-session"))
    assert list(statuses.values()) == ["linked", "linked"]


# covers: dialects#AC-6
def test_scenario_keyword_in_sentence_links_scenario():
    test_file = make_test_file("Checks it (Requirement: Expiry, Scenario: Idle session).")
    statuses = get_gated_statuses({"openspec/specs/auth/spec.md": SCENARIO} | test_file)
    assert statuses == {"auth#idle-session": "linked"}


# covers: dialects#AC-6
def test_name_before_spec_keyword_selects_spec():
    files = {"specs/fees.md": make_spec("AC-1: One."), "specs/loans.md": make_spec("AC-1: Two.")}
    statuses = get_gated_statuses(files | make_test_file("covers: AC-1", '"""fees spec"""'))
    assert statuses == {"fees#AC-1": "linked", "loans#AC-1": "untested"}


# covers: dialects#AC-7
@pytest.mark.parametrize(
    ("column", "cell", "expected"),
    [
        ("검증 방법", "[수동]", "manual"),
        ("Verified by", "Manual", "manual"),
        ("Mode", "Manual", "untested"),
    ],
)
def test_manual_cell_in_verification_column_exempts_row(column, cell, expected):
    text = f"""\
        ## Acceptance criteria
        | ID | Criterion | {column} |
        | --- | --- | --- |
        | AC-1 | A receipt prints. | {cell} |
    """
    assert get_gated_statuses({"specs/a.md": textwrap.dedent(text)}) == {"a#AC-1": expected}


# covers: dialects#AC-8
@pytest.mark.parametrize(("requirement_number", "drift_count"), [(1, 0), (2, 1)])
def test_citation_stored_as_text_is_no_drift(requirement_number, drift_count):
    spec = parse_markdown("## 需求\n1. 限额。\n2. 密钥。\n## 验收标准\n1. 返回 429。（需求 1）\n")
    stored_item = ApprovedItem("AC-1", f"返回 429。（需求 {requirement_number}）")
    items = [*map(record_item, spec.requirements), stored_item]
    approval = Approval(1, spec.path, spec.key, "open", [], items, [], [])
    assert len(list(find_item_drift(approval, spec))) == drift_count
