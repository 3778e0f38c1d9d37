"""Result matching on in-memory test definitions and cases."""

import pytest

from specproof.languages import registry
from specproof.linking.test_ids import collect_tests
from specproof.matching.pipeline import create_matcher, match_results
from specproof.model import results, sources


def make_test(name, line=1, **fields):
    """Return a three-line test definition. `*` in `name` is a computed part."""
    return sources.TestDefinition(
        name.replace("*", sources.WILDCARD), line, 0, 0, line + 2, **fields
    )


def make_file(path, *tests, containers=(), **fields):
    language = registry.detect_language(path)
    return sources.SourceFile(path, language, list(tests), list(containers), **fields)


def make_case(classname, name, outcome="passed", **fields):
    return results.TestCaseResult(name, classname, outcome, **fields)


def match_cases(files, *cases):
    """Return the outcome of each test by id, and the names of the suite failures."""
    report = results.JUnitReport("junit.xml", list(cases), [])
    tests, failures = match_results(collect_tests(files), files, [report], registry)
    return {test.id: test.outcome for test in tests}, [failure.name for failure in failures]


def make_class_file(path, package=""):
    containers = [sources.TestContainer("CartTest", 1)]
    return make_file(
        path, make_test("adds", container_index=0), containers=containers, package=package
    )


def make_titled_file(path, title="adds", **fields):
    containers = [sources.TestContainer("Cart", 1, has_string_title=True)]
    return make_file(
        path,
        make_test(title, container_index=0, has_string_title=True, **fields),
        containers=containers,
    )


FILES = [
    make_file("tests/test_cart.py", make_test("test_adds")),
    make_class_file("src/test/CartTest.java", "shop"),
    make_class_file("src/test/CartTest.kt", "store"),
    make_class_file("Tests/CartTest.cs", "Shop.Tests"),
    make_class_file("tests/CartTest.php", "App"),
    make_file("cart/cart_test.go", make_test("TestAdds")),
    make_titled_file("web/cart.test.ts", "adds * items", is_parametrized=True),
    make_titled_file("spec/cart_spec.rb", "#total sums"),
    make_titled_file("features/cart.feature", "Checkout"),
]


# covers: results#AC-5
@pytest.mark.parametrize(
    ("name", "classname", "file", "expected_path"),
    [
        ("test_adds[1-2]", "tests.test_cart", "", "tests/test_cart.py"),
        ("adds(int)[1]", "shop.CartTest", "", "src/test/CartTest.java"),
        ("adds()", "store.CartTest", "", "src/test/CartTest.kt"),
        ("Shop.Tests.CartTest.adds(n: 1)", "Shop.Tests.CartTest", "", "Tests/CartTest.cs"),
        ("adds with data set #0", "App\\CartTest", "", "tests/CartTest.php"),
        ("TestAdds/empty", "example.invalid/shop/cart", "", "cart/cart_test.go"),
        ("Cart > adds 3 items", "", "/ci/web/cart.test.js", "web/cart.test.ts"),
        ("Cart adds 3 items", "", "", "web/cart.test.ts"),
        ("Cart#total sums", "spec.cart_spec", "./spec/cart_spec.rb", "spec/cart_spec.rb"),
        ("Checkout", "Cart", "", "features/cart.feature"),
    ],
)
def test_find_tests_runner_name_returns_its_test(name, classname, file, expected_path):
    matcher = create_matcher(collect_tests(FILES), FILES, registry)
    [test] = matcher.find_tests(name, classname, file)
    assert test.path == expected_path
    assert not test.cases


# covers: results#AC-7
@pytest.mark.parametrize(
    ("name", "classname"),
    [
        ("test_removes", "tests.test_cart"),
        ("test_adds", "e2e.test_cart"),
        ("adds", "bank.CartTest"),
    ],
)
def test_find_tests_unknown_name_returns_nothing(name, classname):
    assert create_matcher(collect_tests(FILES), FILES, registry).find_tests(name, classname) == []


# covers: results#AC-7
def test_find_tests_ambiguous_name_returns_every_candidate():
    files = [make_file(f"{module}/test_a.py", make_test("test_a")) for module in ("api", "web")]
    tests = collect_tests(files)
    assert create_matcher(tests, files, registry).find_tests("test_a", "test_a") == tests


# covers: results#AC-9
@pytest.mark.parametrize(
    ("case_outcomes", "expected"),
    [
        ([], "not-run"),
        (["skipped"], "skipped"),
        (["skipped", "passed"], "passed"),
        (["passed", "errored"], "failed"),
    ],
)
def test_matching_several_parameter_sets_aggregates_outcomes(case_outcomes, expected):
    files = [make_file("test_a.py", make_test("test_a", is_parametrized=True))]
    cases = [
        make_case("test_a", f"test_a[{index}]", outcome)
        for index, outcome in enumerate(case_outcomes)
    ]
    assert match_cases(files, *cases) == ({"test_a.py::test_a": expected}, [])


# covers: results#AC-7
@pytest.mark.parametrize(
    ("case_outcomes", "expected"),
    [(["passed", "failed"], ["passed", "failed"]), (["passed"], ["ambiguous", "ambiguous"])],
)
def test_matching_duplicate_titles_uses_order_only_if_all_ran(case_outcomes, expected):
    files = [
        make_file("a.test.js", *(make_test("adds", line, has_string_title=True) for line in (1, 5)))
    ]
    cases = [make_case("a.test.js", "adds", outcome) for outcome in case_outcomes]
    outcomes, _ = match_cases(files, *cases)
    assert list(outcomes.values()) == expected


# covers: results#AC-7
def test_matching_subclass_without_case_makes_inherited_test_not_run():
    containers = [
        sources.TestContainer("Contract", 1, collected=False),
        sources.TestContainer("TestDisk", 5, bases=("Contract",)),
        sources.TestContainer("TestMemory", 7, bases=("Contract",)),
    ]
    files = [
        make_file("test_a.py", make_test("test_saves", container_index=0), containers=containers)
    ]
    disk, memory = (
        make_case(f"test_a.{container.name}", "test_saves") for container in containers[1:]
    )
    test_id = "test_a.py::Contract::test_saves"
    assert match_cases(files, disk) == ({test_id: "not-run"}, [])
    assert match_cases(files, disk, memory) == ({test_id: "passed"}, [])


# covers: results#AC-8
def test_matching_collection_failure_blocks_tests_of_module():
    files = [make_file("test_a.py", make_test("test_a"))]
    case = make_case("", "test_a", "errored", message="collection failure")
    assert match_cases(files, case) == ({"test_a.py::test_a": "not-run"}, ["test_a"])


# covers: results#AC-6
def test_matching_case_without_source_becomes_one_test():
    cases = [make_case("Cart", "adds[one]"), make_case("Cart", "adds[two]", "failed")]
    assert match_cases([], *cases) == ({"Cart::adds": "failed"}, [])
