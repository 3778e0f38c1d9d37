"""`review` compares the tests that only a runner's or a project's conventions define."""

import pytest

from specproof.languages import registry
from specproof.review.compare import find_weakenings

from support.memory_tree import MemoryTree

RUN_TEST_SOURCE = """
import unittest

class CartCase(unittest.TestCase):
    def runTest(self):
        self.assertEqual(total(), 100)
"""
PROJECTS = {
    "composed annotation": {
        "src/test/java/Fast.java": "import org.junit.jupiter.api.Test; @Test @interface Fast {}",
        "src/test/java/CartChecks.java": (
            "class CartChecks { @Fast void checksTotal() { assertEquals(100, total()); } }"
        ),
    },
    "runTest": {"tests/test_cart.py": RUN_TEST_SOURCE},
    "python_files": {
        "pytest.ini": "[pytest]\npython_files = check_*.py\n",
        "checks/check_cart.py": "def test_total():\n    assert total() == 100\n",
    },
}


def find_rule_names(old_files, old_text, new_text):
    """Return the rules that report replacing `old_text` with `new_text` in `old_files`."""
    new_files = {path: text.replace(old_text, new_text) for path, text in old_files.items()}
    changes = {path: "M" for path in old_files if old_files[path] != new_files[path]}
    comparison = find_weakenings(MemoryTree(old_files), MemoryTree(new_files), changes, registry)
    return [weakening.kind for weakening in comparison.weakenings]


# covers: review#AC-2
@pytest.mark.parametrize("files", PROJECTS.values(), ids=PROJECTS)
def test_review_with_changed_expected_value_reports_it(files):
    assert find_rule_names(files, "100", "99") == ["changed-expectation"]


# covers: review#AC-4
def test_review_with_test_method_added_beside_run_test_reports_skip():
    new_methods = "    def test_nothing(self): pass\n    def runTest"
    assert find_rule_names(PROJECTS["runTest"], "    def runTest", new_methods) == ["disabled-test"]
