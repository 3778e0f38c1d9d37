"""Decides whether an assertion can fail because of a fault in production code."""

import re
from collections import Counter
from collections.abc import Iterator

from specproof.assertions.provenance import Provenance
from specproof.model.assertions import Vacuity
from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.exceptions import can_catch_assertions
from specproof.symbolic.ir import IRNode
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.summary import Assertion, PathCondition, TestSummary
from specproof.symbolic.terms import Term
from specproof.symbolic.traits import LanguageTraits

_SUPPRESSION_PATTERN = r"suppress\([^)]*\b(?:AssertionError|(?:Base)?Exception)\b|\.catch\("
_FAILURE_FORWARDING_PATTERN = (
    r"\b(?:raise|throw|append|push|add|done|reject|continue|sleep)\b"
    r"|(?i:fail\(|assert[ .(A-Z]\w*[ (.]|expect\()|= ?\w"
)
"""A handler that matches may report the failure later, or retry."""
_IDENTITY_PATTERN = r"\bis\b|assert(?:Is|Same)\b|isSameAs"


class VacuityAnalysis:
    def __init__(self, summary: TestSummary, traits: LanguageTraits) -> None:
        self.provenance = Provenance(summary)
        self._traits = traits
        self._calls = [call.predicate.args[0] for call in summary.assertions if call.is_implicit]
        self._call_counts = Counter(self._calls)
        self._last_calls = {
            call.call_index: call.predicate.args[0]
            for call in summary.assertions
            if call.is_implicit
        }

    def find_vacuity(self, assertion: Assertion) -> Vacuity | None:
        """Return why `assertion` cannot detect a fault, or None if it can or may."""
        predicate, conditions = assertion.predicate, assertion.path_conditions
        if any(map(self._is_swallowing, conditions)):
            return "swallowed"
        if any(condition.kind in ("unawaited", "unreported") for condition in conditions):
            return "unawaited"
        if predicate is terms.FALSE:
            return None
        if _is_tautology(assertion):
            return "constant"
        if self._is_self_comparison(assertion):
            return "constant" if predicate.args[0].is_literal else "self-comparison"
        if any(
            condition.kind in ("callback", "foreign", "handler")
            or (condition.kind == "if" and not self.provenance.is_own_value(condition.condition))
            for condition in conditions
        ):
            return None
        if self.provenance.is_own_predicate(predicate):
            return "stub" if self.provenance.has_stub(predicate) else "own-value"
        return None

    def _is_swallowing(self, condition: PathCondition) -> bool:
        cause = condition.cause
        if condition.kind != "swallowed" or isinstance(cause, str):
            return False
        if cause.op is not NodeOp.HANDLER:
            return bool(re.search(_SUPPRESSION_PATTERN, cause.source_text.partition(":\n")[0]))
        code = re.sub(r"""(?://|#).*|".*?"|'.*?'""", "", cause.args[2].source_text)
        return can_catch_assertions(
            cause, self._traits.exception_includes_assertions
        ) and not re.search(_FAILURE_FORWARDING_PATTERN, code)

    def _is_self_comparison(self, assertion: Assertion) -> bool:
        """Return whether both operands are one value, and not its state before and after a call."""
        predicate = assertion.predicate
        is_reflexive = predicate.op in (TermOp.EQ, TermOp.LE, TermOp.GE, TermOp.NEAR)
        if not is_reflexive or predicate.args[0] is not predicate.args[1]:
            return False
        operand = predicate.args[0]
        if operand.op is TermOp.ATTR and re.search(_IDENTITY_PATTERN, assertion.node.source_text):
            return False  # It may verify that a property is cached.
        operands = Counter(node.normalized_text for node in _iter_operands(assertion.node))
        if any(count > 1 and text and "(" not in text for text, count in operands.items()):
            return not operand.is_literal or len(operands) == 1
        subterms = list(terms.iter_subterms(operand))
        last_call = self._last_calls.get(assertion.call_index)
        return last_call in subterms and self._call_counts[last_call or operand] == 1


def _iter_operands(node: IRNode) -> Iterator[IRNode]:
    """Yield the operands of the comparison, or the arguments of the call chain, at `node`."""
    if node.op is NodeOp.OP:
        yield from node.args
    elif node.args and node.op in (NodeOp.ASSERT, NodeOp.AWAIT, NodeOp.ATTR, NodeOp.CALL):
        yield from _iter_operands(node.args[0])
        if node.op is NodeOp.CALL:
            yield from node.args[1:]


def _is_tautology(assertion: Assertion) -> bool:
    predicate = assertion.predicate
    if predicate is terms.TRUE:
        return True
    if predicate.op is TermOp.GE and _is_size(predicate.args[0]):
        return predicate.args[1] is predicates.ZERO
    if predicate.op is TermOp.TRUTHY and predicate.args[0].op is TermOp.LIST:
        return (
            bool(predicate.args[0].args)
            and assertion.node.op is NodeOp.ASSERT
            and (assertion.node.args[0].op is NodeOp.LIST)
        )
    # `assert a or not a`, and `if a: assert a`.
    return any(
        condition.kind == "if" and condition.condition is predicate
        for condition in assertion.path_conditions
    )


def _is_size(value: Term) -> bool:
    return value.op in (TermOp.LEN, TermOp.COUNT)
