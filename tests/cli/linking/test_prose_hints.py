import pytest

from support.repository import make_spec


# covers: tags#AC-3
@pytest.mark.parametrize(
    ("tag", "header", "expected_status"),
    [
        ("AC-1", "Checks the rate-limit headers.", "unconfirmed"),
        ("AC-1", "Checks the rate-limit spec.", "linked"),
        ("AC-2", "Checks the rate-limit headers.", "linked"),
    ],
)
def test_slug_in_prose_resolves_colliding_id_only_by_inference(repo, tag, header, expected_status):
    repo.write_files(
        {
            "specs/rate-limit.md": make_spec("AC-1: One.", "AC-2: Two."),
            "specs/login.md": make_spec("AC-1: Three."),
            "test_a.py": f'"""{header}"""\n\n\n# covers: {tag}\ndef test_a():\n    assert a()\n',
        }
    )
    assert repo.get_statuses()[f"rate-limit#{tag}"] == expected_status
