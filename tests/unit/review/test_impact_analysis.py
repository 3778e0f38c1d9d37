"""`review` reports a changed file if only static discovery finds one of its tests."""

from specproof.languages import registry
from specproof.review.analyzed_tree import AnalyzedTree
from specproof.review.compare import find_weakenings
from specproof.review.impact_analysis import ImpactAnalysis

from support.memory_tree import MemoryTree

PLAIN_TEST = "test('adds', () => {\n  expect(add(1, 1)).toBe(2);\n});\n"
UNCALLED_TEST = """
function declareTests() {
  test('totals', () => {
    expect(total()).toBe(100);
  });
}
"""
BASE_CLASS = "class CartContract:\n    def test_total(self):\n        assert self.total() == 100\n"


def list_unanalyzed_paths(old_files):
    new_files = {path: text.replace("100", "99") for path, text in old_files.items()}
    changes = {path: "M" for path in old_files if old_files[path] != new_files[path]}
    return find_weakenings(
        MemoryTree(old_files), MemoryTree(new_files), changes, registry
    ).unanalyzed_paths


# covers: review#AC-8
def test_review_static_only_test_with_analyzed_sibling_lists_file():
    assert list_unanalyzed_paths({"cart.test.js": PLAIN_TEST + UNCALLED_TEST}) == ["cart.test.js"]


# covers: review#AC-8
def test_review_inherited_test_is_analyzed_in_subclass():
    subclass = "from tests.test_base import CartContract\nclass TestCart(CartContract):\n    pass\n"
    files = {"tests/test_base.py": BASE_CLASS, "tests/test_cart.py": subclass}
    assert list_unanalyzed_paths(files) == []


# covers: review#AC-8
def test_review_row_of_package_level_table_is_analyzed_in_its_test():
    source = """
        package cart

        var cases = []struct{ name string; total int }{
            {name: "full", total: 100},
        }

        func TestTotal(t *testing.T) {
            for _, tc := range cases {
                t.Run(tc.name, func(t *testing.T) { assert.Equal(t, tc.total, Total()) })
            }
        }
        """
    assert list_unanalyzed_paths({"cart_test.go": source}) == []


# covers: review#AC-5
def test_edit_of_pytest_hook_affects_no_test_file():
    hook = "def pytest_report_header():\n    return {}\n"
    test_file = {"tests/test_cart.py": "def test_total():\n    assert total() == 100\n"}
    old, new = (
        AnalyzedTree(MemoryTree(test_file | {"tests/conftest.py": hook.format(text)}), [], registry)
        for text in ("'old'", "'new'")
    )
    impact = ImpactAnalysis(old, new, ["tests/conftest.py"], registry)
    assert impact.affected_paths == ["tests/conftest.py"]
