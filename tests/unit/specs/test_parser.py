import contextlib

import pytest

from specproof.ids.normalize import normalize_id
from specproof.model.errors import InputError
from specproof.model.limits import MAX_MARKDOWN_NESTING, MAX_SPEC_BYTES
from specproof.model.specs import Exemption
from specproof.project.settings import Settings
from specproof.rules.lint import run_lint_rules
from specproof.specs.parser import parse_markdown_file

from support.repository import make_spec
from support.spec_parsing import (
    MARKDOWN_BY_CASE_ID,
    format_items,
    generate_random_markdown,
    parametrize_item_formats,
    parse_markdown,
)


# covers: reading#AC-1
class TestItemFormats:
    @parametrize_item_formats
    def test_parser_on_sample_yields_expected_dialect_and_items(self, case):
        spec = parse_markdown(case.markdown)
        assert spec.dialect == case.expected_dialect
        assert format_items(spec) == case.expected_items.splitlines()
        assert all(item.key == normalize_id(item.id) for item in spec.items)

    @pytest.mark.parametrize(
        "text",
        [
            "a. One\ngoes on.\nb. Two.\n\n✅ Three.\n",
            "**1.** One goes on.\n\n**2.** Two.\n\n[ ] Three.\n",
            "1. One goes on.\n\n**Integration:** 2. Two. 3. Three.\n",
        ],
    )
    def test_parser_on_list_that_markdown_treats_as_prose_yields_items(self, text):
        criteria = parse_markdown(f"## Acceptance criteria\n{text}").criteria
        assert [(item.id, item.text) for item in criteria] == [
            ("AC-1", "One goes on."), ("AC-2", "Two."), ("AC-3", "Three.")
        ]  # fmt: skip

    def test_parser_on_dialect_items_sets_aliases_story_and_title(self):
        scenario = parse_markdown(MARKDOWN_BY_CASE_ID["Spec Kit"]).criteria[1]
        assert (scenario.aliases, scenario.story) == (("US-1-AS-2", "AC-2"), "1")
        epic_criterion = parse_markdown(MARKDOWN_BY_CASE_ID["a BMAD epic"]).criteria[3]
        assert (epic_criterion.aliases, epic_criterion.story) == (("AC-2",), "4.2")
        assert parse_markdown(MARKDOWN_BY_CASE_ID["Kiro"]).requirements[0].aliases == ("1",)
        assert parse_markdown(MARKDOWN_BY_CASE_ID["OpenSpec"]).criteria[0].title == "Over the limit"

    @pytest.mark.parametrize(
        "heading",
        ["驗收標準", "受け入れ基準", "수용 기준", "Criterios de aceptación",
         "Critères d’acceptation", "Akzeptanzkriterien", "Критерии приемки",
         "验收标准 / Acceptance Criteria",
         "**ACCEPTANCE CRITERIA:**", "`1.1.2` Acceptance criteria", "Acceptance criteria for v2"],
    )  # fmt: skip
    def test_parser_on_translated_or_decorated_heading_finds_criteria(self, heading):
        assert format_items(parse_markdown(f"# T\n## {heading}\n- One.\n")) == [
            "criterion AC-1* | One."
        ]

    def test_state_changes_only_with_front_matter_or_archive_path(self):
        text = make_spec("One.")
        assert parse_markdown(f"---\nspecproof: draft\n---\n{text}").state == "draft"
        assert (
            parse_markdown(f"---\nstatus: draft\n---\n{text}\nspecproof: draft\n").state == "live"
        )
        assert (
            parse_markdown(text, "openspec/changes/archive/x/specs/y/spec.md").state == "archived"
        )
        assert parse_markdown(text, "specs/_archived/y.md").state == "archived"
        assert parse_markdown(text, "specs/archive/spec.md").state == "live"
        assert parse_markdown(text, "packages/archive/specs/y.md").state == "live"


# covers: reading#AC-2
@pytest.mark.parametrize(
    ("marker", "expected_exemption"),
    [
        ("[waived: no clock]", Exemption("waived", "no clock")),
        ("[Waived: no clock, until 2030-06-30]", Exemption("waived", "no clock", "2030-06-30")),
        ("[waived: until 2030-06-30, see [x](y)]", Exemption("waived", "see [x](y)", "2030-06-30")),
        ("[waived: until the cache lands]", Exemption("waived", "until the cache lands")),
        ("[waived: slow, until June 2030]", Exemption("waived", "slow", "June 2030")),
        ("[waived: slow, until 30/06/2030]", Exemption("waived", "slow", "30/06/2030")),
        ("[waived: until 2030-06-30]", Exemption("waived", "", "2030-06-30")),
        ("[waived: TBD]", Exemption("waived", "")),
        ("**[waived]**", Exemption("waived", "")),
        ("[manual:\n  look at it]", Exemption("manual", "look at it")),
        ("【豁免：暂无时钟，截至 2030年6月3日】", Exemption("waived", "暂无时钟", "2030-06-03")),
        ("［手動：在測試環境查看］", Exemption("manual", "在測試環境查看")),
    ],
)
def test_marker_in_item_text_is_parsed_and_removed(marker, expected_exemption):
    (item,) = parse_markdown(make_spec(f"AC-1: One. {marker} 【已有】")).criteria
    assert (item.text, item.mark, item.existing) == ("One.", expected_exemption, True)


# covers: reading#AC-2
@pytest.mark.parametrize(
    "text", ["`[waived: x]`", "[manual](docs/manual.md)", "<!-- [waived: x] -->", "[manual steps]"]
)
def test_marker_in_code_link_or_comment_is_ignored(text):
    assert parse_markdown(make_spec(f"AC-1: See {text}")).criteria[0].mark is None


# covers: reading#AC-4
def test_section_with_paths_and_prose_yields_only_paths():
    text = """## Out of scope
- Billing (`src/billing/**`), **docs/api/**, lib/old.py, and `Makefile`.
- `GET /api/orders`, `/health`, and/or CI/CD, Node.js, `os.path`, `application/json`, I/O, e.g. v1.2
- https://example.invalid/a/b.py <!-- `src/hidden/` -->
## Plan
1. Edit `src/a.py:12` and `web\\app.ts`, then tests/test_a.py.
"""
    out_of_scope, plan = parse_markdown(text).sections
    assert out_of_scope.paths == ("src/billing/**", "docs/api/", "lib/old.py", "Makefile")
    assert plan.paths == ("src/a.py", "web/app.ts", "tests/test_a.py")


# covers: reading#AC-6
@parametrize_item_formats
@pytest.mark.parametrize(
    "transform",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r").replace("#", "\x1b[0m#"),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace("\n", "  \n").rstrip(),
        lambda text: f"---\ntitle: x\n# note\ntags:\n- AC-9\n---\n{text}",
        lambda text: f"---\n{text}\n---\n",
    ],
)
def test_parser_on_other_whitespace_or_front_matter_yields_same_items(case, transform):
    assert format_items(parse_markdown(transform(case.markdown))) == format_items(
        parse_markdown(case.markdown)
    )


# covers: reading#AC-7
class TestInvalidInput:
    def test_parser_on_oversized_spec_raises_input_error(self):
        with pytest.raises(InputError, match=r"specs/sample\.md.*MiB"):
            parse_markdown("x" * (MAX_SPEC_BYTES + 1))

    def test_parser_past_nesting_limit_raises_input_error(self):
        def make_nested_spec(depth):
            return (
                make_spec("One.")
                + "".join(f"{'  ' * level}- x\n" for level in range(1, depth))
                + "- Two.\n"
            )

        assert len(parse_markdown(make_nested_spec(MAX_MARKDOWN_NESTING)).criteria) == 2
        with pytest.raises(InputError, match="nested"):
            parse_markdown(make_nested_spec(MAX_MARKDOWN_NESTING + 1))


# covers: reading#AC-8
class TestMalformedInput:
    def test_parser_on_random_lines_yields_valid_items(self):
        for seed in range(600):
            text = generate_random_markdown(seed)
            spec = parse_markdown(text)
            for item in spec.items:
                assert item.key, text
                assert 1 <= item.line <= item.end_line <= text.count("\n") + 1, text
            assert all(finding.hint for finding in run_lint_rules([spec], Settings()))

    @pytest.mark.parametrize(
        "fragment", ["> # a\nb\n", "[waived: ", "(REQ-1, ", "`", "<!--", "*", "| a", "AC-1.", "> "]
    )
    def test_parser_on_long_repetition_terminates(self, fragment):
        text = make_spec("AC-1: One.") + "\n" + fragment * 20_000
        with contextlib.suppress(InputError):
            assert parse_markdown(text).criteria[0].id == "AC-1"


# covers: reading#AC-5
def test_parser_on_related_document_yields_referenced_files():
    text = b"- [x] T001 Write `tests/test_a.py` and web\\a.test.ts with Node.js."
    document = parse_markdown_file("specs/001-a/tasks.md", text, Settings(), False)
    assert (document.spec, document.referenced_files) == (
        None,
        ("tests/test_a.py", "web/a.test.ts"),
    )
