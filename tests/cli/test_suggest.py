"""`specproof suggest`."""

import json

from support.repository import make_spec

SHOP_FILES = {
    "specs/shop.md": make_spec(
        "AC-1: A refused request carries `Retry-After`.",
        "AC-2: Dropping an item empties the basket.",
        "AC-3: 过期的优惠券不能使用。",
        "AC-4: An unknown account gets 404.",
    ),
    "ShopTest.java": """
        import org.junit.jupiter.api.*;

        class ShopTest {
            @Test void header() { assertEquals(1, response.retryAfter()); }
            @Test void dropsItems() { assertTrue(shop.isBare()); }
            @Test @DisplayName("优惠券过期") void coupon() { assertFalse(apply()); }
            @Test void missing() { assertEquals(404, get()); }
        }
    """,
}


def get_suggestions(repo, *specs):
    return json.loads(
        repo.run_specproof("suggest", *specs, "--format", "json", expected_exit_code=0).stdout
    )


# covers: workflow#AC-5
class TestSuggest:
    def test_shared_words_identifiers_and_literals_match_in_both_directions(self, repo):
        output = get_suggestions(repo.write_files(SHOP_FILES).commit_all())
        pairs = {(entry["line"], entry["suggestions"][0]["tag"]) for entry in output["orphans"]}
        assert pairs == {(number + 3, f"// covers: shop#AC-{number}") for number in range(1, 5)}
        top_suggestions = [entry["suggestions"][0] for entry in output["untested"]]
        assert {(entry["line"], entry["tag"]) for entry in top_suggestions} == pairs
        assert repo.run_git("status", "--short") == ""

    def test_terms_of_citing_task_count_for_item(self, repo):
        repo.write_files(
            {
                "specs/login/spec.md": make_spec(
                    "AC-1: 三次失败后锁定。", "AC-2: 会话一小时后过期。"
                ),
                "specs/login/tasks.md": "- [ ] Add `Sweeper` (AC-2)\n- [ ] Add `Lockout` (AC-1)\n",
                "specs/other.md": make_spec("AC-1: The sweeper runs."),
                "test_it.py": "def test_sweeper():\n    assert run() == 1\n",
            }
        )
        [orphan] = get_suggestions(repo, "login")["orphans"]
        assert [entry["tag"] for entry in orphan["suggestions"]] == ["# covers: login#AC-2"]

    def test_large_suite_output_is_truncated_unless_verbose(self, repo):
        tests = [
            f"def test_code_{number}():\n    assert get() == {number}\n" for number in range(200)
        ]
        criteria = [f"AC-{number}: \x1b[2JGets code {number}." for number in range(1, 200)]
        repo.write_files({"specs/a.md": make_spec(*criteria), "test_codes.py": "\n".join(tests)})
        text = repo.run_specproof("suggest", expected_exit_code=0).stdout
        assert len(text.splitlines()) <= 40 and "\x1b" not in text
        assert (
            repo.run_specproof("suggest", "--verbose", expected_exit_code=0).stdout.count(
                "test_codes.py"
            )
            > 400
        )

    def test_no_shared_terms_gives_no_suggestion(self, repo):
        repo.write_files(
            {"specs/a.md": make_spec("AC-1: ?"), "test_it.py": "def test_x():\n    assert y\n"}
        )
        output = get_suggestions(repo)
        assert [entry["suggestions"] for entry in output["orphans"] + output["untested"]] == [
            [],
            [],
        ]
