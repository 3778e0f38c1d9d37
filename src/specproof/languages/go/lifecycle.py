"""The lifecycle of `go test`: test functions, examples, testify suites and Ginkgo specs."""

import re
from collections.abc import Iterator
from functools import partial
from typing import override

from specproof.languages.go import conventions
from specproof.languages.go.build_constraints import find_build_constraint
from specproof.symbolic import predicates, terms
from specproof.symbolic.describe_blocks import BlockFramework, Modifiers, index_functions
from specproof.symbolic.interpreter.functions import make_unknown_arguments
from specproof.symbolic.interpreter.module_loader import ModuleLoader
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import TEST_CONTEXT, Function, Instance, Module
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import PathCondition, make_flag_condition
from specproof.symbolic.symbolic_test import SymbolicTest, run_step
from specproof.symbolic.terms import TRUE, Term, make_term

_HELPER_METHOD_PATTERN = "Set[Uu]p|TearDown|Before|After|Assert|Require|Verify|Must"
_FAILURE_CALL_PATTERN = r"\b(assert|require)\.\w+\(|\.[tT]b?\.(Error|Fatal)"


class _GinkgoFramework(BlockFramework):
    functions = index_functions(
        dict.fromkeys(conventions.GINKGO_TEST_FUNCTIONS, ("test",))
        | dict.fromkeys(conventions.GINKGO_CONTAINER_FUNCTIONS, ("describe",))
        | {conventions.GINKGO_TABLE_FUNCTION: ("test", "table")},
        conventions.GINKGO_FOCUS_PREFIX,
        conventions.GINKGO_SKIP_PREFIXES,
    )
    setup_hooks = conventions.GINKGO_SETUP_HOOKS
    teardown_hooks = conventions.GINKGO_TEARDOWN_HOOKS

    @override
    def find_parameter_sets(self, modifiers: Modifiers, args: tuple[Term, ...]) -> Term | None:
        """Return the entries of a table that run: the focused ones, or else all but the skipped."""
        if "table" not in modifiers:
            return None
        entries = [*terms.get_items(arg) for arg in args[2:]]
        focused_name = conventions.GINKGO_FOCUS_PREFIX + conventions.GINKGO_ENTRY_FUNCTION
        has_focus = any(terms.get_callee_name(entry) == focused_name for entry in entries)
        selected_name = focused_name if has_focus else conventions.GINKGO_ENTRY_FUNCTION
        return terms.make_list(
            *(
                terms.make_list(*entry.args[2:])
                for entry in entries
                if terms.get_callee_name(entry) == selected_name
            )
        )


def iter_tests(loader: ModuleLoader, path: str) -> Iterator[SymbolicTest]:
    module = loader.load_module(path)
    make_test = partial(SymbolicTest, loader.get_semantics(path), module)
    file_conditions = [
        *_iter_build_conditions(loader.read_text(path)),
        *_iter_main_conditions(loader, path),
    ]
    for qualified_name, function in list(module.variables.items()):
        if not isinstance(function, Function) or qualified_name == conventions.MAIN_FUNCTION:
            continue
        type_name, _, name = qualified_name.rpartition(".")
        names = tuple(qualified_name.split("."))
        if re.match(conventions.TEST_NAME_PREFIX_PATTERN, name):
            conditions = [*file_conditions, *_iter_suite_conditions(loader, path, type_name)]
            yield make_test(
                names,
                function.node,
                partial(_run_test, module, type_name, function),
                path_conditions=conditions,
            )
        elif type_name and _is_asserting_fake_method(name, function):
            yield make_test(names, function.node, partial(_run_fake_method, function))
    if any("ginkgo" in import_path for import_path in module.imports):
        yield from _GinkgoFramework().iter_tests(loader, path)


def _is_asserting_fake_method(name: str, method: Function) -> bool:
    """Return whether `method` can fail a test, and only the code under test calls it."""
    is_exported = name[:1].isupper()
    if not is_exported or re.match(_HELPER_METHOD_PATTERN, name):
        return False
    return bool(re.search(_FAILURE_CALL_PATTERN, method.node.source_text))


def _run_fake_method(method: Function, interpreter: Interpreter) -> None:
    fake = Instance([], make_term(TermOp.LOCAL, "fake"))
    fake.variables |= dict.fromkeys(("t", "T", "tb"), TEST_CONTEXT)
    run_step(interpreter, method.bind_receiver(fake), make_unknown_arguments(method)[1:])


def _run_test(module: Module, suite_name: str, test: Function, interpreter: Interpreter) -> None:
    if test.text.startswith("Example"):
        _run_example(interpreter, test)
    elif suite_name:
        _run_suite_method(interpreter, module, suite_name, test)
    else:
        run_step(interpreter, test, (TEST_CONTEXT,))


def _run_example(interpreter: Interpreter, example: Function) -> None:
    run_step(interpreter, example)
    if match := re.search(
        conventions.EXAMPLE_OUTPUT_PATTERN + r"(?s:(.*))\}", example.node.source_text
    ):
        expected_output = " ".join(match[1].replace("//", "").split())
        interpreter.reads_variable = True
        interpreter.record_assertion(
            predicates.make_equality(terms.make_name("output"), terms.make_string(expected_output))
        )


def _run_suite_method(
    interpreter: Interpreter, module: Module, suite_name: str, test: Function
) -> None:
    suite = Instance([], TEST_CONTEXT)
    suite.text = suite_name
    setup_steps = [
        module.find_variable(f"{suite_name}.{name}") for name in conventions.SUITE_SETUP_HOOKS
    ]
    teardown_steps = [
        module.find_variable(f"{suite_name}.{name}") for name in conventions.SUITE_TEARDOWN_HOOKS
    ]
    for step in (*setup_steps, test, *teardown_steps):
        if isinstance(step, Function):
            run_step(interpreter, step.bind_receiver(suite), (TEST_CONTEXT,))


def _read_package_tests(loader: ModuleLoader, path: str) -> Iterator[str]:
    """Yield the source text of every test file in the directory of `path`."""
    for sibling_path in loader.list_sibling_files(path):
        if sibling_path.endswith(conventions.TEST_FILE_SUFFIX):
            yield loader.read_text(sibling_path)


def _iter_suite_conditions(
    loader: ModuleLoader, path: str, suite_name: str
) -> Iterator[PathCondition]:
    """Yield an exclusion if no test file in the package instantiates `suite_name`."""
    pattern = rf"(?m)^[^/\n]*(?:new\({suite_name}\)|&?\b{suite_name}\{{)"
    if suite_name and not any(
        re.search(pattern, text) for text in _read_package_tests(loader, path)
    ):
        yield make_flag_condition("excluded", f"nothing runs the suite {suite_name}", "suite")


def _iter_main_conditions(loader: ModuleLoader, path: str) -> Iterator[PathCondition]:
    """Yield an exclusion if the package's `TestMain` ignores the tests or their result."""
    for source_text in _read_package_tests(loader, path):
        start = source_text.find(f"\nfunc {conventions.MAIN_FUNCTION}(")
        if start < 0:
            continue
        body = re.sub(r"//.*", "", source_text[start:].partition("\n}")[0].partition("{")[2])
        if not re.search(r"\bm\b|\.Run\(", body):
            yield make_flag_condition("excluded", "TestMain does not run the tests", "main")
        elif "os.Exit(0)" in body:
            yield make_flag_condition("excluded", "TestMain exits with 0", "main")


def _iter_build_conditions(source_text: str) -> Iterator[PathCondition]:
    if not (constraint := find_build_constraint(source_text)):
        return
    comment, tag_groups = constraint
    alternatives = (
        predicates.join_predicates(TermOp.AND, *map(_make_tag_predicate, tags))
        for tags in tag_groups
    )
    for conjunct in predicates.get_conjuncts(predicates.join_predicates(TermOp.OR, *alternatives)):
        if conjunct is not TRUE:
            yield PathCondition("excluded", conjunct, comment)


def _make_tag_predicate(tag: str) -> Term:
    """Return the predicate that the build `tag` is set. A Go version is assumed to be."""
    return TRUE if tag.startswith("go1.") else make_term(TermOp.TRUTHY, "", terms.make_name(tag))
