"""Which tests a tag applies to, and which spec it resolves to."""

import pytest

from support.repository import make_spec

TWO_SPECS = {
    "specs/011-gift-cards.md": make_spec("AC-1: A card holds 500.", "AC-2: A card expires."),
    "specs/012-store-credit.md": make_spec(
        "AC-1: A return adds 200.", "AC-3: Credit never expires."
    ),
}


def list_linked_refs(repo):
    return [ref for ref, status in repo.get_statuses().items() if status != "untested"]


def list_rule_severities(repo, *args):
    return [(finding["rule"], finding["severity"]) for finding in repo.get_findings("check", *args)]


# covers: tags#AC-3
@pytest.mark.parametrize(
    ("path", "header"),
    [
        ("tests/test_a.py", "# spec: 012-store-credit"),
        ("tests/test_a.py", "# Spec： store-credit"),
        ("tests/test_a.py", "# Feature: store-credit, Property 2"),
        ("tests/test_a.py", "# Feature: Store credit"),
        ("tests/test_a.py", '"""Returns (spec 012)."""'),
        ("tests/test_a.py", "# See specs/012-store-credit.md"),
        ("tests/test_a.py", "# See old/place/012-store-credit.md"),
        ("tests/test_a.py", "# See specs/092-store-credit/spec.md"),
        ("tests/test_store_credit.py", ""),
        ("tests/test_012_returns.py", ""),
        ("tests/test_gift_cards.py", "# spec: store-credit"),
    ],
)
def test_spec_hint_in_header_or_path_selects_spec(repo, path, header):
    test = "import shop\n\n\n# covers: AC-1\ndef test_a():\n    assert shop.a\n"
    repo.write_files({**TWO_SPECS, path: f"{header}\n\n{test}"})
    assert list_linked_refs(repo) == ["012-store-credit#AC-1"]
    assert ("inferred-criterion", "error") not in list_rule_severities(repo)


# covers: tags#AC-3
def test_spec_hint_in_nearest_scope_takes_precedence(repo):
    source = """
        // spec: gift-cards

        import { a } from "./a";

        describe("returns (spec 012)", () => {
          it("AC-1 adds credit", () => { expect(a).toBe(1); });
        });
        it("AC-2 expires", () => { expect(a).toBe(1); });
    """
    repo.write_files({**TWO_SPECS, "a.test.ts": source})
    assert list_linked_refs(repo) == ["011-gift-cards#AC-2", "012-store-credit#AC-1"]


# covers: tags#AC-4
def test_spec_hint_for_unknown_spec_links_nothing(repo):
    source = "# spec: gift-crads\n\nimport a\n\n# covers: AC-2\ndef test_a():\n    assert a\n"
    repo.write_files({**TWO_SPECS, "tests/test_a.py": source})
    assert list_linked_refs(repo) == []
    assert (
        "Did you mean `011-gift-cards`?" in repo.run_specproof("check", expected_exit_code=1).stdout
    )


# covers: tags#AC-4
def test_ambiguous_tags_in_one_file_yield_one_finding_with_working_hint(repo):
    tests = "".join(
        f"# covers: AC-1\ndef test_return_adds_{number}():\n    assert a\n" for number in range(9)
    )
    repo.write_files({**TWO_SPECS, "tests/test_a.py": f"import a\n{tests}"})
    [finding] = [
        finding for finding in repo.get_findings("check") if finding["rule"] == "ambiguous-tag"
    ]
    assert "011-gift-cards#AC-1, 012-store-credit#AC-1" in finding["message"]
    header = finding["hint"].split("`")[1]
    repo.replace_text("tests/test_a.py", "import a", f"{header}\nimport a")
    assert list_linked_refs(repo) == ["012-store-credit#AC-1"]


# covers: tags#AC-4
def test_implicit_reference_to_unknown_id_yields_warning(repo):
    source = "# covers: AC-1\ndef test_a():\n    assert f()  # unlike AC-9\n"
    repo.write_files({"specs/a.md": make_spec("AC-1: One."), "test_a.py": source})
    assert list_rule_severities(repo) == [("unknown-tag", "warning")]


# covers: tags#AC-4
def test_range_over_limit_is_rejected(repo):
    source = "# covers: AC-1..AC-99999999\ndef test_a():\n    assert 1\n"
    repo.write_files({"specs/a.md": make_spec("AC-1: One."), "test_a.py": source})
    assert "limit of 500" in repo.run_specproof("check", expected_exit_code=1).stdout


# covers: tags#AC-5
def test_block_tags_accumulate_and_banner_and_header_tags_are_fallbacks(repo):
    source = '''
        """AC-1"""

        import a


        def test_header():
            assert a


        # covers: AC-2
        class TestBlock:
            def test_both(self):  # covers: AC-3
                assert a

            def test_exempt(self):  # covers: none (a smoke test)
                assert a


        # ---- AC-4 ----


        def test_banner():
            assert a
    '''
    criteria = (f"AC-{number}: Holds {number}." for number in range(1, 5))
    repo.write_files({"specs/a.md": make_spec(*criteria), "test_a.py": source})
    items = repo.get_matrix()["specs"][0]["criteria"]
    names = [[test.rpartition("::")[2] for test in item["tests"]] for item in items]
    assert names == [["test_header"], ["test_both"], ["test_both"], ["test_banner"]]
    assert list_rule_severities(repo) == [("inferred-criterion", "error")] * 2


# covers: tags#AC-3
def test_qualifier_with_colliding_spec_keys_resolves_by_path(repo):
    source = "# covers: web/login#AC-1\ndef test_a():\n    assert 1\n"
    spec_text = make_spec("AC-1: One.")
    repo.write_files(
        {"web/login/spec.md": spec_text, "api/login.md": spec_text, "test_a.py": source}
    )
    assert repo.get_statuses() == {"api/login#AC-1": "untested", "web/login#AC-1": "linked"}


# covers: tags#AC-3
def test_story_hint_with_restarted_numbering_selects_item(repo):
    story = (
        "### User Story {0} - Part {0}\n\n**Acceptance Scenarios**:\n\n1. Given {0}, then {0}.\n\n"
    )
    source = """
        class TestUS2:
            def test_a(self):  # covers: AC-1
                assert 1
    """
    text = "# Feature Specification: A\n\n" + story.format(1) + story.format(2)
    repo.write_files({"specs/001-a/spec.md": text, "test_a.py": source})
    assert list_linked_refs(repo) == ["US2/AC1"]


# covers: tags#AC-1
def test_id_patterns_setting_links_custom_id(repo):
    repo.write_files(
        {
            "specproof.toml": "id-patterns = ['\\d{3}x\\d']",
            "specs/a.md": make_spec("101x2: One."),
            "test_a.py": "def test_a():\n    assert 1  # as 101x2 says\n",
        }
    )
    assert list_linked_refs(repo) == ["101x2"]


# covers: tags#AC-6
def test_show_linked_and_broken_tags_prints_reason(repo):
    source = "import a\n\n# covers: AC-1, AC-2\ndef test_a():\n    assert a\n"
    repo.write_files({**TWO_SPECS, "tests/test_a.py": source})
    assert (
        "only this spec has the id"
        in repo.run_specproof("show", "ac2", expected_exit_code=0).stdout
    )
    for ref in ("011-gift-cards#AC-1", "tests/test_a.py:5", "test_a"):
        assert (
            "not linked: AC-1 at tests/test_a.py:3"
            in repo.run_specproof("show", ref, expected_exit_code=0).stdout
        )
    assert (
        "AC-3"
        in repo.run_specproof("show", "specs/012-store-credit.md", expected_exit_code=0).stdout
    )
    assert (
        "Did you mean"
        in repo.run_specproof("show", "011-gift-cards#AC-7", expected_exit_code=2).stderr
    )


# covers: tags#AC-5
def test_class_tag_applies_to_inherited_tests(repo):
    repo.write_files(
        {
            "specs/a.md": make_spec("AC-1: One."),
            "Base.java": "abstract class Base { @Test void works() { assertTrue(a); } }",
            "DiskTest.java": '@Tag("AC-1") class DiskTest extends Base {}',
            "Other.java": "class Other { @Test void works() { assertTrue(a); } }",
        }
    )
    assert repo.get_matrix()["specs"][0]["criteria"][0]["tests"] == ["Base.java::Base::works"]


# covers: tags#AC-3
@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("AC-1: a returned parcel adds its price to the shopper's credit", ["returns#AC-1"]),
        ("AC-1: the happy path", []),
        ("covers: AC-1 (a returned parcel adds its price to the shopper's credit)", []),
    ],
)
def test_text_similarity_resolves_only_clear_implicit_reference(repo, comment, expected):
    repo.write_files(
        {
            "specs/cards.md": make_spec(
                "AC-1: A gift card holds the price paid.", "AC-2: It expires."
            ),
            "specs/returns.md": make_spec("AC-1: A returned parcel adds its price to the credit."),
            "test_a.py": f"import a\n\n# {comment}\ndef test_a():\n    assert a\n",
        }
    )
    assert list_linked_refs(repo) == expected
    assert (("inferred-criterion", "error") in list_rule_severities(repo)) == bool(expected)


# covers: tags#AC-4
def test_spec_reference_to_duplicate_file_name_resolves_neither(repo):
    source = "# covers: AC-1\ndef test_a():\n    assert 1\n"
    repo.write_files({**TWO_SPECS, "ui/test_speed.py": source})
    repo.replace_text("specs/011-gift-cards.md", "# Sample", "# Sample\n\nSee `test_speed.py`.")
    assert list_linked_refs(repo) == ["011-gift-cards#AC-1"]
    assert list_linked_refs(repo.write_files({"api/test_speed.py": source})) == []
