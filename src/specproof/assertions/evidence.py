"""Builds the evidence of a test definition from the symbolic tests that it declares."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace

from specproof.assertions.constraints import MAX_STRING_LENGTH, build_constraints
from specproof.assertions.vacuity import VacuityAnalysis
from specproof.model.assertions import TestEvidence, Vacuity
from specproof.model.matrix import AssertionSource
from specproof.model.sources import TestDefinition
from specproof.symbolic import terms
from specproof.symbolic.interpreter.values import TEST_CONTEXT
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.summary import Assertion, PathCondition, TestSummary
from specproof.symbolic.symbolic_test import SymbolicTest
from specproof.syntax.nodes import get_node_text

_MAX_SOURCE_LINES = 12
_MAX_LINE_LENGTH = 300
_VERIFIER_NAME_PATTERN = (
    r"(?i:assert|verif|expect|should|ensure|snapshot|approvals|check(?-i:(?![a-z]))|validat|compare|require|must"
    r"|wait_?(?:for|until)|^(?:get|find)(?:All)?By|^fail|^panic|^exit|^done|^match|^contains$)"
)
"""A function with such a name may assert, although the interpreter has no model of it."""
_ASSERTION_START_PATTERN = r"(?m)^\s*(?:assert[ .]|expect\(|assertThat\(|t\.(?:Error|Fatal|Fail))"
_BRANCH_PATTERN = r"\bif (?!\(?(?i:false)\b)|\b(?:for|forEach|while)\b"
_OPAQUE_CONTROL_PATTERN = r"\b(?:switch|select|match|case|func|function|def|lambda)\b|[-=]>"


def build_evidence(
    definition: TestDefinition, symbolic_tests: Sequence[SymbolicTest]
) -> TestEvidence | None:
    """Return the evidence of `definition`, or None if none of `symbolic_tests` contains it."""
    tests = _select_tests(definition, symbolic_tests)
    if not tests:
        return None
    sources: dict[AssertionSource, None] = {}
    effective: list[tuple[Assertion, AssertionSource]] = []
    vacuities: list[Vacuity] = []
    inputs: list[terms.Term] = []
    is_complete = True
    for test in tests:
        summary = _filter_summary(test, definition)
        analysis = VacuityAnalysis(summary, test.module.traits)
        explicit = [assertion for assertion in summary.assertions if not assertion.is_implicit]
        if not (explicit or summary.constant_assertions) and _has_dead_assertion(test, analysis):
            vacuities += ["unreachable"] * (definition.body == "checks")
        expects_error = any(assertion.predicate.op is TermOp.RAISES for assertion in explicit)
        for assertion in explicit + summary.constant_assertions:
            source = _get_source(assertion)
            sources[source] = None
            if vacuity := analysis.find_vacuity(assertion):
                vacuities.append(vacuity)
            elif not (expects_error and assertion.predicate is terms.FALSE):
                effective.append((assertion, source))
        is_complete = is_complete and summary.is_complete and not _may_verify_otherwise(summary)
        inputs += _iter_inputs(summary)
    is_complete = is_complete and not any(
        re.search(r"\b(?:raise|throw)\b", test.source_text.partition("\n")[2]) and not effective
        for test in tests
    )
    input_terms = list(terms.iter_subterms(*inputs))
    return TestEvidence(
        tuple(source for source in sources if source.text),
        build_constraints(effective),
        vacuities[-1] if vacuities and is_complete and not effective else None,
        is_complete,
        "\n".join({term.text[:MAX_STRING_LENGTH]: None for term in input_terms if term.text}),
        tuple(float(term.text) for term in input_terms if term.op is TermOp.NUM),
    )


def _has_dead_assertion(test: SymbolicTest, analysis: VacuityAnalysis) -> bool:
    """Return whether it is certain that `test`, which records no assertion, runs none."""
    body = test.source_text.partition("\n")[2]
    if analysis.provenance.has_inherited_code or not re.search(_ASSERTION_START_PATTERN, body):
        return False
    if re.search(_OPAQUE_CONTROL_PATTERN, body):
        return False
    # Production code may have filled a collection that seems empty, or changed a flag.
    return not (analysis.provenance.production_calls and re.search(_BRANCH_PATTERN, body))


def _select_tests(definition: TestDefinition, tests: Sequence[SymbolicTest]) -> list[SymbolicTest]:
    """Return the innermost `tests` around `definition`: one for each subclass or table row."""
    spans = {
        test: syntax.end_byte - syntax.start_byte
        for test in tests
        if (syntax := test.node.syntax)
        and syntax.start_point[0] < definition.line <= syntax.end_point[0] + 1
        and (
            definition.has_string_title
            or definition.parent >= 0
            or test.names[-1].endswith(definition.name)
        )
    }
    min_span = min(spans.values(), default=0)
    return [test for test, span in spans.items() if span == min_span]


def _filter_summary(test: SymbolicTest, definition: TestDefinition) -> TestSummary:
    """Return the summary of `test`, without the assertions outside the subtest `definition`."""
    summary = test.summary
    if definition.parent < 0:
        return summary

    def is_in_subtest(assertion: Assertion) -> bool:
        return any(
            path == test.path and definition.line <= node.line <= definition.end_line
            for path, node in ((assertion.path, assertion.node), *assertion.call_sites)
        )

    explicit = [assertion for assertion in summary.assertions if not assertion.is_implicit]
    if not any(map(is_in_subtest, explicit + summary.constant_assertions)):
        return summary  # A table row has no code of its own.
    return replace(
        summary,
        assertions=[
            assertion
            for assertion in summary.assertions
            if assertion.is_implicit or is_in_subtest(assertion)
        ],
        constant_assertions=list(filter(is_in_subtest, summary.constant_assertions)),
    )


def _get_source(assertion: Assertion) -> AssertionSource:
    syntax = assertion.node.syntax
    if syntax is None:
        return AssertionSource("", assertion.path, 1)
    # The condition of `if got != expected { fail }` is not readable without its statement.
    parent = syntax.parent
    if parent and parent.type == "parenthesized_expression":
        parent = parent.parent
    if parent and parent.type == "if_statement" and not syntax.type.endswith("statement"):
        syntax = parent
    first_line, *lines = get_node_text(syntax).splitlines()[: _MAX_SOURCE_LINES + 1] or [""]
    indent = syntax.start_point[1]
    if not all(line[:indent].isspace() or not line for line in lines):
        lines, indent = textwrap.dedent("\n".join(lines)).splitlines(), 0
    lines = [first_line, *(line[indent:] for line in lines)]
    lines[_MAX_SOURCE_LINES:] = ["…"] * (len(lines) > _MAX_SOURCE_LINES)
    text = "\n".join(
        line[:_MAX_LINE_LENGTH] + "…" * (len(line) > _MAX_LINE_LENGTH) for line in lines
    )
    return AssertionSource(text, assertion.path, syntax.start_point[0] + 1)


def _may_verify_otherwise(summary: TestSummary) -> bool:
    """Return whether the test calls an unevaluated function that may assert."""
    return any(
        TEST_CONTEXT in call.args[1:]
        or re.search(_VERIFIER_NAME_PATTERN, terms.get_callee_name(call))
        for assertion in summary.assertions
        if assertion.is_effect and (call := assertion.predicate.args[0])
    )


def _is_input_call(call: terms.Term) -> bool:
    """Return False for `suppress(Error)`, which names an outcome without requiring it."""
    return terms.get_callee_name(call) != "suppress"


def _iter_recorded_errors(condition: PathCondition) -> Iterator[terms.Term]:
    """Yield the types of a handler that sets a variable or returns, which later code may verify."""
    handler = condition.cause
    if isinstance(handler, str) or handler.op is not NodeOp.HANDLER:
        return
    caught_types, _, body = handler.args
    if re.search(r"\b(?:return|append|push|add)\b|\w = ", body.source_text):
        yield from (terms.make_name(node.text) for node in (caught_types, *caught_types.args))


def _iter_inputs(summary: TestSummary) -> Iterator[terms.Term]:
    """Yield the calls, stubs and subjects of the test, which exclude its expected values."""
    yield from filter(_is_input_call, summary.calls)
    for stub in summary.stubs:
        yield from (stub.target, *stub.replacements)
    for assertion in summary.assertions:
        yield from (*_iter_recorded_errors(condition) for condition in assertion.path_conditions)
        predicate = assertion.predicate
        relation = predicate.args[0] if predicate.op is TermOp.NOT else predicate
        yield from filter(_is_input_call, relation.args[:1])
        yield from (
            condition.condition
            for condition in assertion.path_conditions
            if condition.kind == "loop"
        )
