"""Result matching on reports that the installed node:test writes."""

import pytest

from support.repository import make_spec, require_program

pytestmark = pytest.mark.integration

IMPORTS = "import assert from 'node:assert';\nimport { describe, test } from 'node:test';\n"


def run_node(repo, source):
    repo.write_files({"specs/s.md": make_spec("AC-1: It gives 1.", "AC-2: It gives 2.")})
    repo.write_files({"a.test.mjs": IMPORTS + source})
    repo.run_command(
        require_program("node"),
        "--test",
        "--test-reporter=junit",
        "--test-reporter-destination=r.xml",
    )


# covers: results#AC-5
def test_node_subtest_and_skipped_block_match_their_tests(repo):
    run_node(
        repo,
        """
        describe('utils.js', () => test('parent', async (t) => {
          await t.test('AC-1 child', () => assert.ok(1));
        }));
        describe.skip('off', () => test('AC-2 inner', () => assert.ok(1)));
        """,
    )
    assert repo.get_statuses("--junit", "r.xml") == {"AC-1": "passed", "AC-2": "skipped"}
    assert len(repo.get_matrix("--junit", "r.xml")["tests"]) == 2


# covers: results#AC-8
def test_node_parent_failing_after_subtests_fails_gate(repo):
    run_node(
        repo,
        """
        test('AC-1 AC-2 parent', async (t) => {
          await t.test('child', () => assert.ok(1));
          assert.fail('still open');
        });
        """,
    )
    assert repo.run_specproof("check", "--junit", "r.xml").returncode == 1
    assert repo.get_statuses("--junit", "r.xml") == {"AC-1": "failed", "AC-2": "failed"}


# covers: results#AC-7
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("await passSubtest(t); assert.fail()", "await failSubtest(t)", ["failed", "failed"]),
        ("await passSubtest(t); assert.fail()", "await passSubtest(t)", ["ambiguous", "ambiguous"]),
        ("await passSubtest(t)", "await failSubtest(t)", ["passed", "failed"]),
    ],
)
def test_node_summary_failure_count_is_attributed_to_parents(repo, first, second, expected):
    run_node(
        repo,
        f"""
        const [passSubtest, failSubtest] = [1, 0].map((n) => (parent) =>
          parent['test']('c', () => assert.ok(n)));
        describe('block', () => {{
          test('AC-1 first', async (t) => {{ {first}; }});
          test('AC-2 second', async (t) => {{ {second}; }});
        }});
        """,
    )
    assert list(repo.get_statuses("--junit", "r.xml").values()) == expected
