import pytest

from specproof.project.settings import Settings
from specproof.rules import spec_structure, spec_style
from specproof.rules.lint import run_lint_rules
from specproof.specs.parser import parse_markdown_file

from support.spec_parsing import VALID_SPEC, edit_spec

SECOND_CRITERION = "No key gets status 401."

VIOLATING_EDITS = [
    ("no-items", 1, VALID_SPEC, "# Limits\n"),
    ("duplicate-id", 15, "AC-2 (", "ac_01 ("),
    ("duplicate-id", 16, SECOND_CRITERION, f"{SECOND_CRITERION}\n  - AC-1: Nested."),
    ("misplaced-item", 17, "## Plan", "## Rollout\n- AC-3: Later.\n## Plan"),
    ("misplaced-item", 18, "code.\n", "code.\n- AC-3 (REQ-1): Appended.\n"),
    ("misplaced-item", 12, "One counter a key.", "**REQ-3**: Counters expire."),
    ("misplaced-item", 10, "Billing.", "AC-3: Dropped."),
    ("unclosed-block", 18, "code.\n", "code.\n```\n- AC-3: Hidden.\n"),
    ("unclosed-block", 18, "code.\n", "code.\n<!-- ask\n- AC-3: Hidden.\n"),
    ("unclosed-block", 16, "## Plan", "```\n- AC-3: Hidden.\n```sh\nls\n```\n## Plan"),
    ("dangling-reference", 15, "(REQ-2)", "(REQ-2, REQ-7)"),
    ("requirement-without-criterion", 8, "(REQ-2)", "(REQ-1)"),
    ("bad-waiver", 15, SECOND_CRITERION, f"{SECOND_CRITERION} [manual]"),
    ("bad-waiver", 15, SECOND_CRITERION, f"{SECOND_CRITERION} [waived: slow, until 2020-01-31]"),
    ("bad-waiver", 15, SECOND_CRITERION, f"{SECOND_CRITERION} [waived: slow, until 2099-13-45]"),
    ("unfilled-item", 15, SECOND_CRITERION, "TODO: one input."),
    ("unfilled-item", 15, SECOND_CRITERION, "待定"),
    ("uncited-requirements", 14,
     " (REQ-1): The fourth request gets status 429.\n- AC-2 (REQ-2)", ": A.\n- AC-2"),
    ("missing-section", 1, "## Out of scope\n- Billing.\n", ""),
    ("missing-section", 1, "## Design\nOne counter a key.\n", ""),
    ("empty-section", 9, "- Billing.", "<!-- what to leave alone -->"),
    ("placeholder", 12, "One counter a key.", "Storage: [NEEDS CLARIFICATION: which?]"),
    ("vague-wording", 15, SECOND_CRITERION, "No key gets an appropriate error."),
    ("vague-wording", 15, SECOND_CRITERION, "没有密钥时返回友好的提示。"),
    ("no-outcome", 15, SECOND_CRITERION, "Authentication works correctly."),
    ("no-outcome", 15, SECOND_CRITERION, "Given no key, when a request arrives."),
    ("compound-criterion", 15, SECOND_CRITERION,
     "When it is new, then it passes. When it is old, then not."),
    ("repeated-text", 15, SECOND_CRITERION, "The fourth request gets status 429"),
    ("long-spec", 1, "Cap each key.", "word " * 2500),
    ("bad-suppression", 5, "Cap each key.", "Cap. <!-- specproof: ignore vague-words -->"),
]  # fmt: skip
VALID_EDITS = [
    (SECOND_CRITERION, "No key gets an appropriate error: status 401."),
    (
        SECOND_CRITERION,
        "Given a user-friendly name, when it is sent, then it is stored in lower case.",
    ),
    (SECOND_CRITERION, "TODO comments link nothing, and `TBD` is kept."),
    (SECOND_CRITERION, "適切なエラーを返し、友好的に表示する。"),
    (SECOND_CRITERION, "不等待定时任务即可返回。"),
    (SECOND_CRITERION, f"{SECOND_CRITERION} [waived: slow, until 2999-01-01]"),
    ("needs a key.", "needs a key.\n- REQ-3: It is pretty. [manual: look at it]"),
    ("code.\n", "code.\n- AC-2: second\n## Traceability\n| AC-1 | a test |\n"),
    ("Billing.", "REQ-3: Put off."),
    ("(REQ-2)", "(req_02)"),
]


def lint_texts(*texts, **options):
    specs = [
        parse_markdown_file(f"specs/{number}.md", text.encode(), Settings(), True).spec
        for number, text in enumerate(texts)
    ]
    return run_lint_rules(specs[:1], Settings(), all_specs=specs, **options)


# covers: reading#AC-9
class TestRules:
    @pytest.mark.parametrize(
        ("rule", "line", "old", "new"), VIOLATING_EDITS, ids=[edit[0] for edit in VIOLATING_EDITS]
    )
    def test_lint_on_violation_reports_its_rule_and_line(self, rule, line, old, new):
        assert [(finding.rule, finding.line) for finding in lint_texts(edit_spec(old, new))] == [
            (rule, line)
        ]

    def test_violating_edits_cover_every_rule(self):
        rules = [*spec_structure.RULES.checks, *spec_style.RULES.checks]
        assert {rule.name for rule in rules} == {edit[0] for edit in VIOLATING_EDITS}

    @pytest.mark.parametrize(("old", "new"), VALID_EDITS)
    def test_lint_on_valid_edit_reports_nothing(self, old, new):
        assert lint_texts(edit_spec(old, new)) == []

    def test_citation_in_criteria_only_spec_resolves_in_other_specs(self):
        criteria = "# Acceptance criteria\n- AC-1 (REQ-2): One.\n- AC-2 (REQ-20): Two.\n"
        (finding,) = lint_texts(criteria, VALID_SPEC)
        assert (finding.line, finding.severity, finding.hint) == (
            3,
            "error",
            "Did you mean `REQ-2`?",
        )

    def test_citation_in_complete_spec_ignores_other_specs(self):
        (finding,) = lint_texts(edit_spec("(REQ-2)", "(REQ-2, REQ-3)"), edit_spec("REQ-2", "REQ-3"))
        assert finding.rule == "dangling-reference"


# covers: reading#AC-10
class TestSuppression:
    VAGUE_SPEC = edit_spec("gets status 4", "is fast. ").replace(" 29.", "").replace(" 01.", "")
    COMMENT = "<!-- specproof: ignore vague-wording (measured elsewhere) -->"

    @pytest.mark.parametrize(
        ("old", "new"),
        [("- AC-1", f"{COMMENT}\n- AC-1"), ("\n- AC-2", f" {COMMENT}\n- AC-2"),
         ("\n- AC-2", f"\n  {COMMENT}\n- AC-2")],
    )  # fmt: skip
    def test_suppression_next_to_item_applies_only_to_it(self, old, new):
        findings = lint_texts(self.VAGUE_SPEC.replace(old, new))
        assert [(finding.severity, finding.accepted) for finding in findings] == [
            ("note", "measured elsewhere"),
            ("warning", ""),
        ]

    def test_suppression_with_ignore_file_applies_to_every_item(self):
        findings = lint_texts(self.VAGUE_SPEC + self.COMMENT.replace("ignore", "ignore-file"))
        assert [finding.severity for finding in findings] == ["note", "note"]

    @pytest.mark.parametrize(("reason", "severity"), [("", "error"), ("(a principle)", "note")])
    def test_suppression_of_error_requires_reason(self, reason, severity):
        comment = f"<!-- specproof: ignore-file requirement-without-criterion {reason} -->"
        (finding,) = lint_texts(edit_spec("(REQ-2)", "(REQ-1)") + comment)
        assert finding.severity == severity
