"""The lifecycle of frameworks that declare tests by calls, such as Jest, Mocha and Ginkgo.

The top level of the file is evaluated, and every call of `describe`, `it` or a hook is recorded.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.functions import materialize_value
from specproof.symbolic.interpreter.loops import evaluate_loop
from specproof.symbolic.interpreter.module_loader import ModuleLoader
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import (
    DONE_CALLBACK,
    TEST_CONTEXT,
    Function,
    Instance,
    Module,
)
from specproof.symbolic.ir import IRNode
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.summary import ParameterSet, PathCondition, make_flag_condition
from specproof.symbolic.symbolic_test import SymbolicTest, run_step
from specproof.symbolic.terms import NULL, TRUE, Term, make_term

type Modifiers = dict[str, tuple[Term, ...]]
"""The components of a callee such as `test.skip.each(rows)`, in order, with their arguments."""

_CALLBACK_PARAMETER_NAMES = ("done", "cb", "callback", "next")
_RUNNER_FIXTURE_NAMES = ("expect", "assert", "skip")


class BlockFramework:
    """The names and behavior of one language's frameworks."""

    functions: Mapping[str, tuple[str, ...]]
    """The modifiers that each function implies; see `index_functions`."""
    setup_hooks: tuple[str, ...]
    teardown_hooks: tuple[str, ...]
    namespaces: Collection[str] = ()
    """The objects that have a `test` method."""
    chained_modifiers: Collection[str] = ()
    """The attributes that may follow a function, as in `test.only`."""
    curried_modifiers: Collection[str] = ()
    """The modifiers whose call returns the declaring function, as in `test.each(rows)`."""
    container_modifiers: frozenset[str] = frozenset({"describe"})
    skip_modifiers: tuple[str, ...] = ("skip",)
    conditional_skip_modifiers: Mapping[str, bool] = frozendict(skipIf=True, runIf=False)
    """The value of the condition that skips the test, by modifier."""

    def find_parameter_sets(self, modifiers: Modifiers, args: tuple[Term, ...]) -> Term | None:
        """Return the table of a declaration that has `modifiers` and is called with `args`."""
        return None

    def configure_module(self, loader: ModuleLoader, module: Module) -> None:
        """Apply the runner's configuration to the test file `module`."""
        for setup_path in loader.module_resolver.find_setup_files(module.path):
            module.stubs += loader.load_module(setup_path).stubs

    def prepare_step(
        self, interpreter: Interpreter, step: Function, instance: Instance
    ) -> Function:
        """Return the function to call for the hook or test `step`. Steps share `instance`."""
        return step

    def is_hook(self, name: str) -> bool:
        return name in self.setup_hooks or name in self.teardown_hooks

    def iter_tests(self, loader: ModuleLoader, path: str) -> Iterator[SymbolicTest]:
        interpreter = Interpreter(loader.get_semantics(path))
        collector = _TestCollector(self, interpreter)
        interpreter.intercept_call = collector.intercept_call
        module = loader.evaluate_module(path, interpreter)
        # Each test already has the path conditions that applied at its declaration.
        module.path_conditions.clear()
        self.configure_module(loader, module)
        focused_node = next((test.node for test in collector.tests if test.is_focused), None)
        for test in collector.tests:
            if focused_node and not test.is_focused:
                reason = f"{focused_node.source_text.partition(',')[0]}, …) elsewhere in the file"
                test.path_conditions.append(make_flag_condition("skip", reason, "only"))
            yield SymbolicTest(
                interpreter.semantics,
                module,
                test.names,
                test.node,
                partial(_run_test, self, test),
                frozenset(re.findall(r"@[\w-]+", " ".join(test.names))) | test.tags,
                test.path_conditions,
                test.parameter_set,
            )


def index_functions(
    modifiers_by_name: Mapping[str, tuple[str, ...]],
    focus_prefix: str,
    skip_prefixes: Collection[str],
) -> frozendict[str, tuple[str, ...]]:
    """Return `modifiers_by_name` with the focused and skipped variant of every name.

    The first modifier of a name is `test` or `describe`.
    """
    prefix_modifiers = {"": (), focus_prefix: ("only",)} | dict.fromkeys(skip_prefixes, ("skip",))
    return frozendict(
        {
            prefix + name: (*modifiers, *extra_modifiers)
            for name, modifiers in modifiers_by_name.items()
            for prefix, extra_modifiers in prefix_modifiers.items()
        }
    )


@dataclass
class _Container:
    name: str
    is_focused: bool
    tags: frozenset[str]
    hooks: list[tuple[str, Function]] = field(default_factory=list)


@dataclass
class _DeclaredTest:
    names: tuple[str, ...]
    node: IRNode
    function: Function | None
    containers: list[_Container]
    path_conditions: list[PathCondition]
    is_focused: bool
    tags: frozenset[str]
    parameter_set: Term
    args: tuple[Term, ...]
    """The arguments from its parameter set. If empty, the runner passes the test context."""


class _TestCollector:
    def __init__(self, framework: BlockFramework, interpreter: Interpreter) -> None:
        self.tests: list[_DeclaredTest] = []
        self._framework = framework
        self._interpreter = interpreter
        self._containers = [_Container("", is_focused=False, tags=frozenset())]

    def intercept_call(self, function: Term, args: tuple[Term, ...], node: IRNode) -> Term | None:
        """Record the call `node` if it declares a test, a container or a hook."""
        modifiers = self._parse_callee(function) or self._infer_wrapper_modifiers(
            function, args, node
        )
        if not modifiers:
            return None
        last_modifier = next(reversed(modifiers))
        if function.op is TermOp.ATTR and last_modifier in self._framework.curried_modifiers:
            return make_term(TermOp.CALL, "", function, *args)
        body = next((arg for arg in reversed(args) if isinstance(arg, Function)), None)
        has_title = bool(args) and args[0].op in (TermOp.STR, TermOp.TEXT)
        if self._framework.is_hook(last_modifier):
            if body:
                self._containers[-1].hooks.append((last_modifier, body))
        elif self._is_skipped(modifiers) and not has_title and (body is None or body is args[0]):
            # `test.skip(condition)` skips the rest of its container.
            self._interpreter.record_skip(
                materialize_value(self._interpreter, args[0]) if args else TRUE
            )
        elif args:
            self._declare_block(modifiers, args, body, node)
        return NULL

    def _is_skipped(self, modifiers: Modifiers) -> bool:
        return not modifiers.keys().isdisjoint(self._framework.skip_modifiers)

    def _parse_callee(self, function: Term) -> Modifiers | None:
        """Return the modifiers of `function`, or None if it is not the framework's."""
        framework, name = self._framework, function.text
        match function.op:
            case TermOp.NAME if framework.is_hook(name):
                return {name: ()}
            case TermOp.NAME if name in framework.functions:
                return dict.fromkeys(framework.functions[name], ())
            case TermOp.CALL if modifiers := self._parse_callee(function.args[0]):
                return modifiers | {next(reversed(modifiers)): function.args[1:]}
            case TermOp.ATTR if name == "test" and function.args[0].text in framework.namespaces:
                return {name: ()}
            case TermOp.ATTR if name in framework.chained_modifiers or framework.is_hook(name):
                modifiers = self._parse_callee(function.args[0])
                return modifiers and modifiers | {name: ()}
            case TermOp.CHOICE:
                condition, *branches = function.args
                if_true, if_false = map(self._parse_callee, branches)
                if if_true and if_false and self._is_skipped(if_true):
                    return if_false | {"skipIf": (condition,)}
                if if_true and if_false:
                    return if_true | {"runIf": (condition,)}
        return None

    def _infer_wrapper_modifiers(
        self, function: Term, args: tuple[Term, ...], node: IRNode
    ) -> Modifiers | None:
        """Treat `function` as a declaration if `args` are a title and a body that asserts."""
        body = args[-1] if len(args) > 1 and args[0].op in (TermOp.STR, TermOp.TEXT) else None
        # A string that starts with a slash is an HTTP route.
        if not isinstance(body, Function) or function.has_closure or args[0].text.startswith("/"):
            return None
        source_text = body.node.source_text
        if not re.search(r"\b(expect|assert|should|s?t\.\w+\()", source_text):
            return None
        is_container = re.search(r"(?<![.\w])(it|test)(\.\w+)?\(\s*['\"`]", source_text)
        run_modes = [
            name
            for name in node.args[0].source_text.split(".")
            if name == "only" or name in self._framework.skip_modifiers
        ]
        return dict.fromkeys(["describe" if is_container else "test", *run_modes], ())

    def _iter_skip_conditions(
        self, modifiers: Modifiers, options: dict[str, Term]
    ) -> Iterator[Term]:
        if self._is_skipped(modifiers):
            yield TRUE
        for name, skips_if_true in self._framework.conditional_skip_modifiers.items():
            for condition in modifiers.get(name, ())[:1]:
                yield condition if skips_if_true else predicates.negate_predicate(condition)
        yield from (options[name] for name in self._framework.skip_modifiers if name in options)

    def _declare_block(
        self, modifiers: Modifiers, args: tuple[Term, ...], body: Function | None, node: IRNode
    ) -> None:
        """Record a test, or evaluate a container, once for each of its parameter sets."""
        interpreter, condition_count = self._interpreter, len(self._interpreter.path_conditions)
        options = {
            key.text: value for arg in args[1:] for key, value in terms.get_entries(arg).items()
        }
        for condition in self._iter_skip_conditions(modifiers, options):
            interpreter.record_skip(materialize_value(interpreter, condition), node.args[0])
        is_focused = (
            "only" in modifiers or options.get("only") is TRUE or self._containers[-1].is_focused
        )
        tags_option = options.get("tags", NULL)
        tags = self._containers[-1].tags.union(
            tag.text for tag in terms.iter_subterms(tags_option) if tag.op is TermOp.STR
        )
        title = _format_title(node.args[1], is_template="each" in modifiers or "for" in modifiers)

        def declare_instance(parameter_set: Term | None) -> Term:
            body_args = _unpack_parameter_set(parameter_set, body, spreads="for" not in modifiers)
            if not self._framework.container_modifiers.isdisjoint(modifiers):
                self._evaluate_container(_Container(title, is_focused, tags), body, body_args)
                return NULL
            test = _DeclaredTest(
                names=(*(container.name for container in self._containers[1:]), title),
                node=node,
                function=body,
                containers=list(self._containers),
                path_conditions=list(interpreter.path_conditions),
                is_focused=is_focused,
                tags=tags,
                parameter_set=interpreter.parameter_sets[-1].value,
                args=body_args,
            )
            self.tests.append(test)
            return NULL

        if parameter_sets := self._framework.find_parameter_sets(modifiers, args):
            evaluate_loop(interpreter, parameter_sets, declare_instance, node.args[0])
        else:
            declare_instance(None)
        del interpreter.path_conditions[condition_count:]

    def _evaluate_container(
        self, container: _Container, body: Function | None, args: tuple[Term, ...]
    ) -> None:
        condition_count = len(self._interpreter.path_conditions)
        self._containers.append(container)
        if body:
            run_step(self._interpreter, body, args or _make_container_args(body))
        self._containers.pop()
        del self._interpreter.path_conditions[condition_count:]


def _unpack_parameter_set(
    parameter_set: Term | None, body: Function | None, *, spreads: bool
) -> tuple[Term, ...]:
    """Return the arguments of `body`. With `spreads`, a list supplies one for each element."""
    if parameter_set is None:
        return ()
    if parameter_set.op is TermOp.EACH and body and len(body.parameters) > 1:
        return tuple(
            terms.get_member(parameter_set, terms.make_number(index))
            for index in range(len(body.parameters))
        )
    return terms.get_items(parameter_set) if spreads else (parameter_set,)


def _list_destructured_names(pattern: IRNode) -> list[str]:
    return [pair.args[0].text for pair in pattern.args if pair.op is NodeOp.PAIR]


def _make_container_args(body: Function) -> tuple[Term, ...]:
    """Bind each parameter of `body` to its name, because a wrapper may pass `it` and `expect`."""
    targets = (parameter.args[0] for parameter in body.parameters)
    return tuple(
        terms.make_dict(
            {
                terms.make_string(name): terms.make_name(name)
                for name in _list_destructured_names(target)
            }
        )
        if target.op is NodeOp.DICT
        else terms.make_name(target.text)
        for target in targets
    )


def _format_title(node: IRNode, *, is_template: bool) -> str:
    """Return the title `node` with an ellipsis for each computed part or template placeholder."""
    if node.op is NodeOp.TEXT or (node.op is NodeOp.OP and node.text == "+"):
        return "".join(_format_title(part, is_template=is_template) for part in node.args)
    if node.op is not NodeOp.STR:
        return "…"
    return re.sub(r"%[sdifjop#]|\$[\w.#]*[\w#]", "…", node.text) if is_template else node.text


def _make_context_args(interpreter: Interpreter, step: Function) -> tuple[Term, ...]:
    """Return what the runner passes to `step`: a `done` callback, fixtures or the test context."""
    target = step.parameters[0].args[0] if step.parameters else None
    interpreter.waits_for_done = bool(target and target.text in _CALLBACK_PARAMETER_NAMES)
    if target is None or target.op is not NodeOp.DICT:
        return (DONE_CALLBACK if interpreter.waits_for_done else TEST_CONTEXT,)
    fixtures = {
        terms.make_string(name): terms.make_name(name)
        if name in _RUNNER_FIXTURE_NAMES
        else make_term(TermOp.LOCAL, name)
        for name in _list_destructured_names(target)
    }
    return terms.make_dict(fixtures), TEST_CONTEXT


def _run_test(framework: BlockFramework, test: _DeclaredTest, interpreter: Interpreter) -> None:
    if test.parameter_set is not NULL:
        interpreter.parameter_sets.append(ParameterSet(test.parameter_set))
    setup_steps = [
        hook
        for container in test.containers
        for setup_name in framework.setup_hooks
        for name, hook in container.hooks
        if name == setup_name
    ]
    teardown_steps = [
        hook
        for container in reversed(test.containers)
        for name, hook in container.hooks
        if name in framework.teardown_hooks
    ]
    instance = Instance([], TEST_CONTEXT)
    for step in filter(None, (*setup_steps, test.function, *teardown_steps)):
        function = framework.prepare_step(interpreter, step, instance)
        args = test.args if step is test.function else ()
        run_step(interpreter, function, args or _make_context_args(interpreter, step))
