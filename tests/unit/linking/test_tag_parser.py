"""The forms of text that do and do not count as a tag."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from specproof.ids.normalize import normalize_id
from specproof.linking.item_index import ItemIndex
from specproof.linking.spec_hints import SpecHintParser
from specproof.linking.tag_parser import TagParser
from specproof.model.matrix import TracedItem, TracedSpec
from specproof.model.specs import Item, Spec

RAW_IDS = """AC-1 AC-2 AC-3 AC-4 AC-1.10 FR-001 FR-005a FR-010 FR-014 FR-A1 SC-001 REQ-AUTH-001
    REQ-2 US1 US4 1.1 1.2 1.3 1.4 2.5 10.4 dsn~create-table~1 0088-PPRF-001 4.1/AC-9 auth.expiry"""
ITEMS = [
    *(Item("criterion", raw_id, normalize_id(raw_id), 1, "") for raw_id in RAW_IDS.split()),
    Item("criterion", "US4/AC6", "US-4-AC-6", 1, "", aliases=("US-4-AS-6",)),
    Item("criterion", "valid-login", "VALID-LOGIN", 1, "", title="Valid login"),
]
SPEC = Spec("specs/013-login/spec.md", "inline", "", [], ITEMS, key="013-login")
PARSER = TagParser(
    ItemIndex([TracedSpec(SPEC, [], [TracedItem(SPEC, item) for item in ITEMS], [])])
)


def format_keys(tags):
    return " ".join(f"{tag.qualifier}#" * bool(tag.qualifier) + tag.key for tag in tags)


# covers: tags#AC-1
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("covers: AC-1, AC2 and AC #3; ac_04", "AC-1 AC-2 AC-3 AC-4"),
        ("Covers：ＡＣ－１、AC\u00a02", "AC-1 AC-2"),
        ("covers: AC-1,\n  AC-2", "AC-1 AC-2"),
        ("covers: rate-limit#AC-1, specs/a.md#AC-2", "rate-limit#AC-1 specs/a.md#AC-2"),
        ("覆盖：限流#AC-1", "限流#AC-1"),
        ("验证AC-1的行为", "AC-1"),
        ("Verifies: AC#4", "AC-4"),
        ("(AC 1, 2 and 3)", "AC-1 AC-2 AC-3"),
        ("AC-1.10.", "AC-1-10"),
        ("AC-1.2", "AC-1-2"),
        ("AC1-AC4", "AC-1 AC-2 AC-3 AC-4"),
        ("AC-2 through AC-4", "AC-2 AC-3 AC-4"),
        ("AC-2 - AC-4", "AC-2 AC-3 AC-4"),
        ("FR-010..FR-012", "FR-10 FR-11 FR-12"),
        ("FR-001~003", "FR-1 FR-2 FR-3"),
        ("FR-010/014", "FR-10 FR-14"),
        ("SC-001 / FR-005a: the limit", "SC-1 FR-5-A"),
        ("FR-A1 and REQ-AUTH-001", "FR-A-1 REQ-AUTH-1"),
        ("**Validates: Requirements 1.1, 1.2**", "REQ-1-1 REQ-1-2"),
        ("Requirements: 1.2–1.4", "REQ-1-2 REQ-1-3 REQ-1-4"),
        ("Validates: 1.1-1.3", "REQ-1-1 REQ-1-2 REQ-1-3"),
        ("Req 2.5", "REQ-2-5"),
        ("需求 10.4", "REQ-10-4"),
        ("需求10.4、2.5", "REQ-10-4 REQ-2-5"),
        ("covers: search#1.2, 1.3", "search#REQ-1-2 search#REQ-1-3"),
        ("covers: ui#1.1", "ui#REQ-1-1"),
        ("covers: AC#1.10", "AC-1-10"),
        ("US4-AS6", "US-4-AS-6"),
        ("US4 acceptance scenario 6", "US-4-AS-6"),
        ("User Story 4, Scenario 6", "US-4-AS-6"),
        ("covers: shop#US4/AC6", "shop#US-4-AS-6"),
        ("covers: epic#4.1/AC-9", "epic#4-1-AC-9"),
        ("[utest->dsn~create-table~1]", "DSN-CREATE-TABLE-1"),
        ("covers: design#dsn~create-table~1", "design#DSN-CREATE-TABLE-1"),
        ("r[verify auth.expiry]", "AUTH-EXPIRY"),
        ("checks 0088-PPRF-001", "88-PPRF-1"),
        ("covers: auth#valid-login", "auth#VALID-LOGIN"),
        ("Scenario: valid login", "=VALID-LOGIN"),
        ("covers: CA-1", "CA-1"),
        ("covers: AC-1, AC-x", "AC-X AC-1"),
        ("AC-1: does not refuse it", "AC-1"),
        ("AC-1: user is not verified", "AC-1"),
        ("AC-1 is covered by this test", "AC-1"),
        ("AC-1 未覆盖的文件被列出", "AC-1"),
    ],
)
def test_parse_text_supported_forms_yield_keys(text, expected):
    assert format_keys(PARSER.parse_text(text)) == expected


# covers: tags#AC-2
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("does not cover AC-1", ""),
        ("Not tested here: AC-1, AC-2", ""),
        ("AC-1 and AC-2 are not covered yet", ""),
        ("AC-1 is covered in test_other.py", ""),
        ("未覆盖：AC-1", ""),
        ("covers: AC-1, but not login#AC-2", "AC-1"),
        ("covers: AC-1; TODO AC-2", "AC-1"),
        ("covers: AC-1..AC-4 except AC-3", "AC-1 AC-2 AC-4"),
    ],
)
def test_parse_text_negated_ids_are_omitted(text, expected):
    assert format_keys(PARSER.parse_text(text)) == expected


# covers: tags#AC-2
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("UTF-8, SHA-256, ISO-8601, ADR-0010, CVE-2024-1, T001, task 6.1, HVAC3", ""),
        ("waits 1.2 seconds", ""),
        ("req2 gives us 1 row", ""),
        ("Covers: retries and timeouts", ""),
        ("Covers: auth.py", ""),
        ("Feature: login, Property 2: limits", ""),
        ("AC-1, 3 requests pass", "AC-1"),
        ("AC-1 - 3 requests", "AC-1"),
        ("AC-1 to 200", "AC-1"),
        ("AC-1/429", "AC-1"),
        ("Requirements 1.1, 5 times", "REQ-1-1"),
    ],
)
def test_parse_text_id_like_prose_yields_no_extra_tag(text, expected):
    assert format_keys(PARSER.parse_text(text)) == expected


# covers: tags#AC-1
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("test_fr014_limit", "FR-14"),
        ("TestSC001_Fast", "SC-1"),
        ("testAc1Works", "AC-1"),
        ("test_ac1_ac2", "AC-1 AC-2"),
        ("test_ac_1_10_rows", "AC-1-10"),
        ("test_us4_as6", "US-4-AS-6"),
        ("test_req_auth_001", "REQ-AUTH-1"),
        ("test_requirement_2_5", "REQ-2-5"),
        ("test_hvac3", ""),
        ("test_us_2_letter_codes", ""),
    ],
)
def test_parse_identifier_embedded_ids_yield_keys(name, expected):
    assert format_keys(PARSER.parse_identifier(name)) == expected


TEXT_FRAGMENTS = (
    "AC AC- FR- US Requirements covers: spec: none ( ) # - – .. / , . 0 1 99999 ٣ ² é 需求 \n ~ ["
)


# covers: tags#AC-2
@settings(derandomize=True, database=None, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from([*TEXT_FRAGMENTS.split(" "), " "]), max_size=14).map("".join))
def test_parsers_arbitrary_text_keeps_line_offsets_in_range(text):
    SpecHintParser([SPEC]).parse_text(text)
    tags = PARSER.parse_text(text) + PARSER.parse_identifier(text)
    assert all(0 <= tag.line_offset <= text.count("\n") for tag in tags)


# covers: tags#AC-2
@pytest.mark.parametrize(
    "fragment", ["a-", "a", "1.", "AC-", "spec ", " ", "#", "covers:", "a/", "a~"]
)
def test_parsers_long_line_does_not_backtrack(fragment):
    text = f"covers: 1 {fragment * 30_000}"
    SpecHintParser([SPEC]).parse_text(text)
    assert len(PARSER.parse_text(text)) <= 1
