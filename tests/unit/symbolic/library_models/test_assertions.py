"""Library models reduce the spellings of one assertion to the same predicates."""

from support.cases import Case, parametrize_cases
from support.memory_tree import MemoryTree
from support.symbolic_tests import list_symbolic_tests

TEST_FILE_TEMPLATES = {
    "python": (
        "tests/test_cart.py",
        "class TestCart(TestCase):\n    def test_total(self):\n        STATEMENT\n",
    ),
    "javascript": ("cart.test.js", 'test("total", () => { STATEMENT; });'),
    "java": (
        "src/test/java/CartTest.java",
        """
        import static org.hamcrest.Matchers.*;
        import static org.mockito.Mockito.*;
        import org.junit.jupiter.api.Test;
        class CartTest { @Test void checksTotal() { STATEMENT; } }
        """,
    ),
    "go": (
        "cart_test.go",
        """
        package cart
        import . "github.com/onsi/gomega"
        func TestTotal(t *testing.T) { STATEMENT }
        """,
    ),
}


class EquivalenceCase(Case):
    language: str
    statement: str
    equivalent_statement: str


def collect_predicates(language, statement):
    """Return the explicit assertions of a test in `language` whose body is `statement`."""
    path, template = TEST_FILE_TEMPLATES[language]
    tree = MemoryTree({path: template.replace("STATEMENT", statement)})
    (test,) = list_symbolic_tests(tree, path)
    return [
        assertion.predicate for assertion in test.summary.assertions if not assertion.is_implicit
    ]


# covers: review#AC-5
@parametrize_cases("symbolic/equivalent_assertions.toml", EquivalenceCase)
def test_models_with_equivalent_statements_record_same_predicates(case):
    predicates = collect_predicates(case.language, case.statement)
    assert predicates
    assert predicates == collect_predicates(case.language, case.equivalent_statement)
