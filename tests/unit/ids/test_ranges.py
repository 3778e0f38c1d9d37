import pytest

from specproof.ids.normalize import normalize_id
from specproof.ids.ranges import parse_range
from specproof.ids.references import IdReferenceScanner
from specproof.model.limits import MAX_RANGE_SPAN

from support.spec_parsing import parse_markdown

KEYS = ["REQ-1", "REQ-2", "REQ-3"]


def parse_citation(citation, requirement_ids=KEYS):
    requirements = "".join(f"- {raw_id}: Text.\n" for raw_id in requirement_ids)
    text = f"## Requirements\n{requirements}## Acceptance criteria\n- AC-1 ({citation}): One.\n"
    return parse_markdown(text).criteria[0]


# covers: reading#AC-1, tags#AC-1
@pytest.mark.parametrize(
    "separator",
    ["..", "...", " .. ", "~", "〜", "-", " - ", "–", "—", " — ", " to ", " through ", " thru ",
     "至", " 至 ", "到"],
)  # fmt: skip
def test_range_in_citation_and_in_tag_gives_same_ids(separator):
    text = f"REQ-1{separator}REQ-3"
    references = IdReferenceScanner({"REQ"}, KEYS).scan_prose(text, ignore_case=True)
    criterion = parse_citation(text)
    assert [reference.key for reference in references] == KEYS
    assert [normalize_id(raw_id) for raw_id in criterion.requirements] == KEYS
    assert criterion.text == "One."


# covers: reading#AC-1
def test_citation_of_defined_hyphenated_id_is_not_a_range():
    assert parse_citation("REQ-1-3, REQ-2", [*KEYS, "REQ-1-3"]).requirements == ("REQ-1-3", "REQ-2")


# covers: reading#AC-1
def test_citation_range_keeps_zero_padding():
    assert parse_citation("FR-008..010").requirements == ("FR-008", "FR-009", "FR-010")


# covers: tags#AC-1
@pytest.mark.parametrize("last_key", ["FR-3", "REQ-1-3", "REQ-3-B"])
def test_parse_range_with_different_prefixes_returns_none(last_key):
    assert parse_range("REQ-1", last_key) is None


# covers: tags#AC-1
@pytest.mark.parametrize(
    "last_number", ["1", "5", str(6 + MAX_RANGE_SPAN), pytest.param("9" * 5000, id="huge")]
)
def test_range_when_descending_or_too_wide_has_no_inner_numbers(last_number):
    assert not parse_range("REQ-5", f"REQ-{last_number}").inner_numbers
