import msgspec
import pytest
from msgspec.structs import replace

from specproof.approvals.schema import Acceptance
from specproof.model.findings import Finding
from specproof.services.acceptances import AcceptanceIndex, compute_finding_id

from support.repository import DATA_DIRECTORY

LEGACY_RECORDS = [
    msgspec.json.decode(path.read_bytes(), type=Acceptance)
    for path in (DATA_DIRECTORY / "format_1/accepted").iterdir()
]
FINDING = Finding(
    "a message that 0.1.0 never wrote",
    "tests/test_quota.py",
    subject="tests/test_quota.py::test_over_limit",
    detail="before: assert get(4) == 429\nafter:  assert get(4) >= 400",
    rule="loosened-check",
)


# covers: approval#AC-10
def test_finding_id_ignores_message_and_line():
    assert compute_finding_id(replace(FINDING, message="x", line=9)) == compute_finding_id(FINDING)


# covers: approval#AC-10
def test_legacy_record_matches_finding_with_reworded_message():
    assert AcceptanceIndex(LEGACY_RECORDS).find_acceptance(FINDING).rule == "loosened-check"


# covers: approval#AC-10
@pytest.mark.parametrize("field", ["rule", "subject", "path", "detail"])
def test_finding_with_other_identity_has_other_id_and_no_acceptance(field):
    finding = replace(FINDING, **{field: f"{getattr(FINDING, field)}0"})
    assert compute_finding_id(finding) != compute_finding_id(FINDING)
    assert AcceptanceIndex(LEGACY_RECORDS).find_acceptance(finding) is None
