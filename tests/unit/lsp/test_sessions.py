import gc
import sys

from specproof import api
from specproof.lsp.sessions import ProjectSession

from support.sample_project import PASSING_FILES

TEST_PATH = "tests/test_a.py"


def count_blocks_after_edits(repo, session, numbers):
    for number in numbers:
        repo.write_files({"app.py": f"LIMIT = {'1' * (number + 1)}\n"})
        text = f"# covers: AC-1, AC-9{number}\ndef test_{number}():\n    assert get({number})\n"
        session.update_snapshot({TEST_PATH: text})
        snapshot = session.snapshot
        assert "unknown-tag" in [
            each.rule for each in snapshot.list_findings([TEST_PATH])[TEST_PATH]
        ]
        snapshot.attach_assertions(snapshot.get_tests(TEST_PATH))
    api.release_terms()
    gc.collect()
    return sys.getallocatedblocks()


# covers: editors#AC-13
def test_edits_and_reloaded_results_retain_no_memory(repo):
    repo.write_files(PASSING_FILES | {"specproof.toml": 'junit = ["reports"]'})
    session = ProjectSession(repo.root)
    initial_count = count_blocks_after_edits(repo, session, range(10))
    final_count = count_blocks_after_edits(repo, session, range(10, 50))
    # One retained matrix of this project has over 100 blocks.
    assert final_count - initial_count < 40 * 25
