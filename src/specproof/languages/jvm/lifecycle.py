"""The test lifecycle of JUnit 3 to 5 and TestNG: collection, skip annotations and hooks."""

import re
from collections.abc import Iterator
from functools import partial

from specproof.languages.jvm import conventions
from specproof.languages.jvm.meta_annotations import MetaAnnotations
from specproof.languages.jvm.parameter_sources import find_parameter_sets, unpack_parameter_set
from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.exceptions import assert_expectation
from specproof.symbolic.interpreter.functions import (
    evaluate_expecting_error,
    invoke_function,
    materialize_value,
)
from specproof.symbolic.interpreter.module_loader import ModuleLoader
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import Class, Function, Instance
from specproof.symbolic.ir import IRNode
from specproof.symbolic.library_models.test_control import TEST_INSTANCE
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.summary import PathCondition
from specproof.symbolic.symbolic_test import SymbolicTest, run_parameter_sets, run_step
from specproof.symbolic.terms import FALSE, NULL, Term, make_term

type _Attributes = dict[str, Term]
"""The evaluated arguments of an annotation."""

_NON_TEST_MODIFIERS = conventions.NON_TEST_ANNOTATIONS | {"private", "static"}
_OTHER_TEST_ANNOTATIONS = conventions.PROPERTY_TEST_ANNOTATIONS | {
    conventions.STEP_ASSERTION_ANNOTATION
}


def iter_tests(
    loader: ModuleLoader, path: str, composed_annotations: MetaAnnotations
) -> Iterator[SymbolicTest]:
    """Yield the tests in `path`. `composed_annotations` are the project's test annotations."""
    module = loader.load_module(path)
    top_level_classes = [value for value in module.variables.values() if isinstance(value, Class)]
    for top_level_class in top_level_classes:
        for classes, method in _iter_test_methods([top_level_class], composed_annotations):
            yield SymbolicTest(
                loader.get_semantics(path),
                module,
                (*(test_class.text for test_class in reversed(classes)), method.text),
                method.node,
                partial(_run_test, classes, method, composed_annotations),
                _collect_tags(classes, method),
            )


def _iter_test_methods(
    classes: list[Class], composed_annotations: MetaAnnotations
) -> Iterator[tuple[list[Class], Function]]:
    """Yield each test method within `classes[0]` with its enclosing classes, innermost first."""
    test_class = classes[0]
    is_concrete = "abstract" not in test_class.decorators
    for _, member in test_class.iter_members():
        if isinstance(member, Class):
            if member not in classes and _is_nested_test_class(member, test_class):
                yield from _iter_test_methods([member, *classes], composed_annotations)
        elif is_concrete and _is_test_method(member, test_class, composed_annotations):
            yield classes, member


def _is_nested_test_class(member: Class, outer_class: Class) -> bool:
    if outer_class.variables.get(member.text) is member:
        return "Nested" in member.decorators or "static" in member.decorators
    # A class that extends its enclosing class would otherwise inherit itself and its siblings.
    return "Nested" in member.decorators and member.environment.owner not in member.get_mro()


def _is_test_method(
    method: Function, test_class: Class, composed_annotations: MetaAnnotations
) -> bool:
    modifiers = method.decorators.keys()
    if modifiers & _NON_TEST_MODIFIERS:
        return False
    if any(
        conventions.is_test_annotation(name)
        or name in _OTHER_TEST_ANNOTATIONS
        or name in composed_annotations
        for name in modifiers
    ):
        return True
    is_junit3_test = method.text.startswith(conventions.JUNIT3_TEST_PREFIX) and any(
        base.text.endswith("TestCase")
        for ancestor in test_class.get_mro()
        for base in ancestor.bases
    )
    return "public" in modifiers and (is_junit3_test or "Test" in test_class.decorators)


def _collect_tags(classes: list[Class], method: Function) -> frozenset[str]:
    """Return the JUnit tags and categories and the TestNG groups of `method` and `classes`."""
    definitions: list[Class | Function] = [*test_class.get_mro() for test_class in classes]
    values = [
        attribute.args[0]
        for definition in (*definitions, method)
        for annotation in definition.node.args[2:]
        for attribute in annotation.args
        if annotation.text in ("Tag", "Category") or attribute.text == "groups"
    ]
    return frozenset(
        tag.text for value in values for tag in (value.args if value.op is NodeOp.LIST else [value])
    )


def _evaluate_annotations(
    interpreter: Interpreter, definition: Function | Class
) -> Iterator[tuple[IRNode, _Attributes]]:
    for annotation in definition.node.args[2:]:
        if annotation.op is NodeOp.ANNOTATION:
            value = materialize_value(
                interpreter, interpreter.evaluate_isolated(annotation, definition.environment)
            )
            yield annotation, terms.get_keyword_args(value.args)


def _run_test(
    classes: list[Class],
    method: Function,
    composed_annotations: MetaAnnotations,
    interpreter: Interpreter,
) -> None:
    instance = Instance(classes, TEST_INSTANCE)
    ancestors = [*test_class.get_mro() for test_class in classes]
    interpreter.stubs += [*ancestor.environment.module.stubs for ancestor in ancestors]
    definitions: list[Class | Function] = [method, *classes]
    for definition in definitions:
        for annotation, attributes in _evaluate_annotations(interpreter, definition):
            _apply_annotation(interpreter, annotation, attributes, composed_annotations)
    for ancestor in ancestors:
        if ancestor not in classes:
            _apply_inherited_skips(interpreter, ancestor)
    annotations = list(_evaluate_annotations(interpreter, method))
    test_attributes = {
        **attributes for annotation, attributes in annotations if annotation.text == "Test"
    }
    tables = [
        table
        for annotation, attributes in annotations
        if (
            table := find_parameter_sets(interpreter, instance, method, annotation.text, attributes)
        )
    ]

    def run_invocation(parameter_set: Term | None) -> None:
        _run_hooks(
            interpreter, instance, conventions.SETUP_ANNOTATIONS, conventions.JUNIT3_SETUP_HOOK
        )
        args = unpack_parameter_set(parameter_set, method)
        _run_test_method(interpreter, method.bind_receiver(instance), args, test_attributes)
        _run_hooks(
            interpreter,
            instance,
            conventions.TEARDOWN_ANNOTATIONS,
            conventions.JUNIT3_TEARDOWN_HOOK,
        )

    if not tables:
        run_invocation(None)
    for table in tables:
        run_parameter_sets(interpreter, table, method.node, run_invocation)


def _apply_annotation(
    interpreter: Interpreter,
    annotation: IRNode,
    attributes: _Attributes,
    composed_annotations: MetaAnnotations,
) -> None:
    """Add the path condition of `annotation`, if it skips or repeats the test."""
    name = annotation.text
    if (
        name in conventions.SKIP_ANNOTATIONS
        or conventions.COMPOSABLE_SKIP_ANNOTATION in composed_annotations.get(name, ())
        or attributes.get("enabled") is FALSE
    ):
        interpreter.record_skip(cause=annotation)
    elif re.fullmatch(conventions.CONDITIONAL_SKIP_PATTERN, name):
        args = (value for key, value in attributes.items() if key != "disabledReason")
        interpreter.record_skip(
            make_term(TermOp.CALL, "", terms.make_name(name), *args), annotation
        )
    elif name == "RepeatedTest":
        repetitions = make_term(TermOp.RANGE, "", predicates.ZERO, attributes.get("value", NULL))
        interpreter.path_conditions.append(
            PathCondition("loop", make_term(TermOp.TRUTHY, "", repetitions), annotation)
        )


def _apply_inherited_skips(interpreter: Interpreter, base_class: Class) -> None:
    """Add the skips of `base_class` as conditional ones, because not every runner inherits them."""
    for annotation, attributes in _evaluate_annotations(interpreter, base_class):
        name = annotation.text
        if name in conventions.SKIP_ANNOTATIONS or re.fullmatch(
            conventions.CONDITIONAL_SKIP_PATTERN, name
        ):
            interpreter.record_skip(
                make_term(TermOp.INHERITED, name, *attributes.values()), annotation
            )


def _run_test_method(
    interpreter: Interpreter, method: Function, args: tuple[Term, ...], test_attributes: _Attributes
) -> None:
    expected_types = test_attributes.get("expected") or test_attributes.get("expectedExceptions")
    if not expected_types:
        # A test factory returns its dynamic tests, which the runner then calls.
        materialize_value(interpreter, run_step(interpreter, method, args), is_unconditional=True)
        return
    action_call = evaluate_expecting_error(
        interpreter, lambda: invoke_function(interpreter, method, args)
    )
    interpreter.statement = method.decorators["Test"]
    pattern = test_attributes.get("expectedExceptionsMessageRegExp", NULL)
    assert_expectation(
        interpreter, make_term(TermOp.RAISING, "", expected_types, pattern), action_call
    )


def _run_hooks(
    interpreter: Interpreter,
    instance: Instance,
    annotation_names: tuple[str, ...],
    junit3_name: str,
) -> None:
    """Run each class's methods with one of `annotation_names`, or else its method `junit3_name`."""
    for test_class in reversed(instance.classes):
        methods = [
            member for _, member in test_class.iter_members() if isinstance(member, Function)
        ]
        hooks = [
            method for name in annotation_names for method in methods if name in method.decorators
        ]
        for hook in hooks or [method for method in methods if method.text == junit3_name]:
            args = tuple(
                make_term(TermOp.LOCAL, parameter.args[0].text) for parameter in hook.parameters
            )
            run_step(interpreter, hook.bind_receiver(instance), args)
