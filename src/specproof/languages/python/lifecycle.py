"""The test lifecycle of pytest and unittest: collection, hooks, parameter sets and fixtures."""

from collections.abc import Iterable, Iterator
from functools import partial

from specproof.languages.python import conventions
from specproof.languages.python.config import (
    NamePatterns,
    PytestOptions,
    find_pytest_options,
    get_name_patterns,
)
from specproof.languages.python.marker_evaluation import (
    MarkerEvaluator,
    ParameterTable,
    list_required_parameters,
)
from specproof.symbolic import terms
from specproof.symbolic.interpreter.functions import materialize_value
from specproof.symbolic.interpreter.module_loader import ModuleLoader
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import (
    Class,
    Function,
    Instance,
    LazyValue,
    Module,
    force_value,
    get_decorator_name,
)
from specproof.symbolic.ir import ASYNC_MODIFIER, EMPTY_NODE
from specproof.symbolic.library_models.test_control import TEST_INSTANCE
from specproof.symbolic.operations import TermOp
from specproof.symbolic.summary import PathCondition, make_flag_condition
from specproof.symbolic.symbolic_test import SymbolicTest, run_parameter_sets, run_step
from specproof.symbolic.terms import FALSE, NULL, Term, make_term

_ASYNC_MODE_OPTIONS = ("asyncio_mode", "anyio_mode", "trio_mode")
_STEP_ASSERTION_DECORATOR = "then"
"""Marks a pytest-bdd or behave step definition that contains assertions."""


def iter_tests(loader: ModuleLoader, path: str) -> Iterator[SymbolicTest]:
    module, options = loader.load_module(path), find_pytest_options(loader.read_text, path)
    patterns = get_name_patterns(options)
    has_event_loop = _has_automatic_async_mode(options) or "IsolatedAsyncio" in loader.read_text(
        path
    )
    conftest_modules = [
        loader.load_module(setup_path)
        for setup_path in loader.module_resolver.find_setup_files(path)
    ]
    if module.variables.get("__test__") is FALSE:
        return
    for classes, name, function in _iter_test_functions(
        list(module.variables.items()), (), patterns
    ):
        tags, conditions = _collect_marker_names(module, classes, function), list[PathCondition]()
        if (
            ASYNC_MODIFIER in function.node.args
            and not has_event_loop
            and not tags & conventions.ASYNC_MARKERS
        ):
            conditions.append(
                make_flag_condition("skip", "async def with no mark that runs it", "idle")
            )
        if _is_ignored_default_method(name, classes, patterns):
            conditions.append(
                make_flag_condition("skip", f"{name} is not collected from this class", name)
            )
        yield SymbolicTest(
            loader.get_semantics(path),
            module,
            (*(test_class.text for test_class in classes), name),
            function.node,
            partial(_run_test, module, conftest_modules, classes, function),
            tags,
            [*conditions, *function.path_conditions],
        )


def _has_automatic_async_mode(options: PytestOptions) -> bool:
    return any(
        name.startswith(_ASYNC_MODE_OPTIONS) and list(value) != ["strict"]
        for name, value in options.items()
    )


def _iter_test_functions(
    members: Iterable[tuple[str, object]], classes: tuple[Class, ...], patterns: NamePatterns
) -> Iterator[tuple[tuple[Class, ...], str, Function]]:
    """Yield each test among `members` of `classes[-1]`, with its enclosing classes and its name."""
    for name, value in members:
        if isinstance(value, Class) and value not in classes and _is_test_class(value, patterns):
            yield from _iter_test_functions(value.iter_members(), (*classes, value), patterns)
        elif isinstance(value, Function) and (
            _is_test_function(name, value, patterns)
            or (classes and name == conventions.UNITTEST_DEFAULT_METHOD)
        ):
            yield classes, name, value


def _is_test_function(name: str, function: Function, patterns: NamePatterns) -> bool:
    decorators = function.decorators
    is_selected = (
        conventions.matches_name_pattern(name, patterns.functions)
        or _STEP_ASSERTION_DECORATOR in decorators
    )
    return is_selected and conventions.NON_TEST_DECORATORS.isdisjoint(decorators)


def _is_unittest_class(test_class: Class) -> bool:
    """Return whether an external base class of `test_class` is named like a `TestCase`."""
    return any(
        "Test" in base.text
        for ancestor in test_class.get_mro()
        for base in ancestor.bases
        if not base.has_closure
    )


def _is_test_class(test_class: Class, patterns: NamePatterns) -> bool:
    is_pytest_class = conventions.matches_name_pattern(
        test_class.text, patterns.classes
    ) and not test_class.find_member("__init__")
    return (is_pytest_class or _is_unittest_class(test_class)) and test_class.find_member(
        "__test__"
    ) is not FALSE


def _is_ignored_default_method(
    name: str, classes: tuple[Class, ...], patterns: NamePatterns
) -> bool:
    """Return whether `name` is a `runTest` outside a `TestCase`, or beside another test method."""
    if name != conventions.UNITTEST_DEFAULT_METHOD or not classes:
        return False
    if conventions.matches_name_pattern(name, patterns.functions):
        return False
    return not _is_unittest_class(classes[-1]) or any(
        isinstance(member, Function) and member_name.startswith(conventions.TEST_FUNCTION_PREFIX)
        for member_name, member in classes[-1].iter_members()
    )


def _collect_marker_names(
    module: Module, classes: tuple[Class, ...], function: Function
) -> frozenset[str]:
    definitions: list[Class | Function] = [*classes, function]
    decorator_names = [
        get_decorator_name(decorator)
        for definition in definitions
        for decorator in definition.node.args[2:]
    ]
    module_markers = terms.get_items(force_value(module.variables.get("pytestmark", NULL)))
    return frozenset(
        decorator_names
        + [terms.get_callee_name(marker) or marker.text for marker in module_markers]
    )


def _run_test(
    module: Module,
    conftest_modules: list[Module],
    classes: tuple[Class, ...],
    test: Function,
    interpreter: Interpreter,
) -> None:
    interpreter.stubs += [*conftest.stubs for conftest in conftest_modules]
    _TestExecution(interpreter, module, conftest_modules, classes, test).run_invocations()


@terms.cache_terms
def _list_autouse_names(scope: Module | Class) -> list[str]:
    return [
        name
        for name, value in scope.variables.items()
        if isinstance(value, Function)
        and "autouse=True" in value.decorators.get("fixture", EMPTY_NODE).source_text
    ]


class _TestExecution:
    """Evaluates one test with its markers, hooks and fixtures."""

    def __init__(
        self,
        interpreter: Interpreter,
        module: Module,
        conftest_modules: list[Module],
        classes: tuple[Class, ...],
        test: Function,
    ) -> None:
        self._interpreter, self._module, self._test = interpreter, module, test
        self._instance = Instance([classes[-1]], TEST_INSTANCE) if classes else None
        self._ancestors = [*test_class.get_mro() for test_class in reversed(classes)]
        self._fixture_scopes = [ancestor.variables for ancestor in self._ancestors]
        """The namespaces that may define a fixture, innermost first."""
        self._fixture_scopes += [
            module.variables,
            *(conftest.variables for conftest in conftest_modules),
        ]
        scopes: list[Module | Class] = [*self._ancestors, module, *conftest_modules]
        self._autouse_names = [*_list_autouse_names(scope) for scope in reversed(scopes)]
        self._markers = MarkerEvaluator(interpreter, test)

    def run_invocations(self) -> None:
        self._run_combinations(self._markers.apply_markers(self._ancestors, self._module), {})

    def _run_combinations(self, tables: list[ParameterTable], values: dict[str, Term]) -> None:
        """Run the test for every combination of the rows of `tables`, added to `values`."""
        if not tables:
            self._run_invocation(dict(values))
            return
        table, *remaining_tables = tables

        def run_row(row: Term) -> None:
            self._run_combinations(remaining_tables, values | self._markers.bind_row(table, row))

        run_parameter_sets(self._interpreter, table.rows, table.node, run_row)

    def _run_invocation(self, values: dict[str, Term]) -> None:
        """Run the test once. `values` has its parameters, and caches the fixture values."""
        self._run_hooks(conventions.SETUP_HOOKS)
        for name in self._autouse_names + self._markers.used_fixture_names:
            self._resolve_fixture(name, values)
        parameter_names = list_required_parameters(self._test)
        values |= dict(zip(parameter_names, self._markers.injected_mocks, strict=False))
        args = tuple(
            make_term(TermOp.KW, name, self._resolve_fixture(name, values))
            for name in parameter_names
        )
        function = self._markers.decorated_test
        if self._instance and "staticmethod" not in self._test.decorators:
            function = function.bind_receiver(self._instance)
        run_step(self._interpreter, function, args)
        self._run_hooks(conventions.TEARDOWN_HOOKS)

    def _run_hooks(self, names: tuple[str, ...]) -> None:
        for name in names:
            hook = (
                self._instance and self._instance.find_member(name)
            ) or self._module.variables.get(name)
            if isinstance(hook, Function) and "fixture" not in hook.decorators:
                run_step(self._interpreter, hook)

    def _resolve_fixture(
        self, name: str, values: dict[str, Term], first_scope_index: int = 0
    ) -> Term:
        """Return the value of the fixture `name`, searching scopes from `first_scope_index`."""
        if name in values and not first_scope_index:
            return values[name]
        values[name] = make_term(TermOp.LOCAL, name)
        for scope_index, variables in enumerate(
            self._fixture_scopes[first_scope_index:], first_scope_index
        ):
            fixture = variables.get(name)
            fixture = force_value(fixture) if isinstance(fixture, LazyValue) else fixture
            if isinstance(fixture, Function) and "fixture" in fixture.decorators:
                values[name] = self._run_fixture(name, fixture, values, scope_index)
                break
        return values[name]

    def _run_fixture(
        self, name: str, fixture: Function, values: dict[str, Term], scope_index: int
    ) -> Term:
        interpreter, args = self._interpreter, list[Term]()
        for dependency in list_required_parameters(fixture):
            # A fixture that requests its own name receives the fixture that it overrides.
            first_scope_index = scope_index + 1 if dependency == name else 0
            args.append(
                make_term(
                    TermOp.KW,
                    dependency,
                    self._resolve_fixture(dependency, values, first_scope_index),
                )
            )
        for option in fixture.decorators["fixture"].args[1:]:
            if option.text == "params":
                params = materialize_value(
                    interpreter, interpreter.evaluate_isolated(option.args[0], fixture.environment)
                )
                interpreter.path_conditions.append(
                    PathCondition(
                        "loop",
                        make_term(TermOp.TRUTHY, "", make_term(TermOp.AMONG, "", params)),
                        option,
                    )
                )
        is_method = (
            isinstance(fixture.environment.owner, Class)
            and "staticmethod" not in fixture.decorators
        )
        if self._instance and is_method:
            fixture = fixture.bind_receiver(self._instance)
        yielded_values: list[Term] = []
        interpreter.on_yield = yielded_values.append
        result = run_step(interpreter, fixture, tuple(args))
        return yielded_values[0] if yielded_values else result
