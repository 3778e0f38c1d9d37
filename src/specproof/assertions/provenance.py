"""Separates the values that a test determines itself from those that production code does."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from posixpath import splitext

from specproof.symbolic import predicates, terms
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.summary import Assertion, Stub, TestSummary
from specproof.symbolic.terms import Term
from specproof.text.paths import get_file_name

_PURE_LIBRARY_NAMES = terms.parse_word_set(
    "= str int float bool list dict tuple set len sum min max round sorted print range call type "
    "isinstance SimpleNamespace Decimal timedelta date Exception ValueError RuntimeError Error "
    "JSON Math Promise Object Array String Number Boolean Map Set Symbol console "
    "List Arrays ArrayList HashMap Optional BigDecimal Duration LocalDate Integer Long "
    "deque defaultdict OrderedDict Counter frozenset HashSet LinkedList ArrayDeque Stream "
    "RuntimeException IllegalStateException times never only "
    "errors fmt strings strconv context int64 float64 string make append httptest"
)
"""Library functions and classes that cannot reach production code except through an argument."""
_MOCK_METHODS = terms.parse_word_set("Called MethodCalled NewController EXPECT")
_MOCK_LIFECYCLE_PATTERN = r"(clear|reset|restore)AllMocks|(open|init)Mocks|mock(Clear|Reset)"
_PARTIAL_MOCK_PATTERN = r"(?i)wraps|spy|real_?method|actual|original|callThrough"
_CALL_RECORD_PATTERN = r"\w*(?:args|args_list|[cC]alls?)|mock|results|instances"
_INERT_BASE_PATTERN = r"\w*TestCase|object|ABC|Protocol|NamedTuple|\w*(?:Error|Exception)"
_RESULT_ATTRIBUTES = ("return_value", "side_effect")
_LEAF_OPS = terms.SCALAR_OPS | {TermOp.REGEX, TermOp.TEST_CONTEXT}
_EXTERNAL_OPS = frozenset(
    {TermOp.LOCAL, TermOp.OTHER, TermOp.TRUNCATED, TermOp.UNKNOWN_ARGUMENT, TermOp.ROWS}
    | {TermOp.AMONG, TermOp.PRINTED, TermOp.RESPONSE, TermOp.INHERITED}
)
_MUTABLE_OPS = terms.CONTAINER_OPS - {TermOp.PAIR} | {TermOp.CALL}
_OBJECT_OPS = frozenset({TermOp.LOCAL, TermOp.NEW, TermOp.LAMBDA})


def get_root(value: Term) -> Term:
    """Return the term at the start of a chain of attributes, indexes and calls."""
    while value.op in (TermOp.ATTR, TermOp.INDEX, TermOp.CALL, TermOp.AWAIT, TermOp.RESULT):
        value = value.args[0]
    return value


class Provenance:
    """Answers, for one test, whether production code can influence a term."""

    def __init__(self, summary: TestSummary) -> None:
        self._stubs = summary.stubs
        self._calls = [
            assertion
            for assertion in summary.assertions
            if assertion.is_implicit and assertion.predicate.args[0].op is TermOp.CALL
        ]
        self._expected_methods = {
            assertion.predicate.args[0]
            for assertion in summary.assertions
            if assertion.predicate.text == "calledwith"
            and re.search(r"\.On\(|\.EXPECT\(", assertion.node.source_text)
        }
        """The methods of generated or hand-written mocks, which only an expectation reveals."""
        self._expected_mocks = {*method.args[:1] for method in self._expected_methods}
        self.has_inherited_code = any(
            not re.fullmatch(_INERT_BASE_PATTERN, base.text) for base in summary.external_bases
        )
        """It constructs a factory or another subclass whose inherited code is not evaluated."""
        self._is_mock = cache(self._is_pure_mock)
        self.is_own_value = cache(self._is_own_value)

    @cached_property
    def production_calls(self) -> list[Term]:
        """The calls that may execute production code."""
        calls = dict.fromkeys(call.predicate.args[0] for call in self._calls)
        return [
            call
            for call in calls
            if not (call in self._stubbed_calls or self._is_library_call(call))
        ]

    @cached_property
    def _escaped_terms(self) -> frozenset[Term]:
        return frozenset(terms.iter_subterms(*self.production_calls))

    @cached_property
    def _stubbed_calls(self) -> dict[Term, Assertion]:
        """The calls of a mock or of a replaced function, each with its last occurrence."""
        members = [self._add_results(stub) for stub in self._stubs if stub.kind == "member"]
        unpatched_calls = {
            call.predicate.args[0]
            for call in self._calls
            if (stubs := [stub for stub in members if _is_replaced_by(stub, call)])
            and all(_is_outside_patch(call, stub) for stub in stubs)
        }
        return {
            call.predicate.args[0]: call
            for call in self._calls
            if self._is_mock_call(call.predicate.args[0])
            or call.predicate.args[0].args[0] in self._expected_methods
            or (
                call.predicate.args[0] not in unpatched_calls
                and any(_is_replaced_by(stub, call) for stub in members)
            )
        }

    def _add_results(self, stub: Stub) -> Stub:
        """Return `stub` with the results that the test assigns to the mock that `patch` creates."""
        mock = terms.make_term(TermOp.MOCK, stub.target.text)
        results = (*store.replacements for store in self._stubs if get_root(store.target) is mock)
        return stub._replace(replacements=stub.replacements or tuple(results))

    @cached_property
    def _replacement_terms(self) -> frozenset[Term]:
        return frozenset(terms.iter_subterms(*(*stub.replacements for stub in self._stubs)))

    def _is_mock_call(self, call: Term) -> bool:
        """Return whether `call` calls a mock, and not a value that the mock has received."""
        return self._is_mock(get_root(call)) and not any(
            term.op is TermOp.ATTR and re.fullmatch(_CALL_RECORD_PATTERN, term.text)
            for term in terms.iter_subterms(call.args[0])
        )

    def _is_pure_mock(self, value: Term) -> bool:
        """Return whether `value` is a mock that does not delegate to a real implementation."""
        if value.op is not TermOp.MOCK:
            return False
        stubs = [stub for stub in self._stubs if get_root(stub.target) is value]
        behaviors = [*value.args, *(*stub.replacements for stub in stubs)]
        return not _may_delegate(behaviors) and not any(
            re.search(_PARTIAL_MOCK_PATTERN, terms.get_callee_name(call.predicate.args[0]))
            for call in self._calls
        )

    def _is_library_call(self, call: Term) -> bool:
        name, root = terms.get_callee_name(call), get_root(call)
        if call in self._expected_mocks or re.fullmatch(_MOCK_LIFECYCLE_PATTERN, name):
            return True
        if any(term.text in _MOCK_METHODS for term in terms.iter_subterms(call.args[0])):
            return True
        if any(map(_is_production_function, call.args[1:])):
            return False
        if root.op is TermOp.NAME:
            return root.text in _PURE_LIBRARY_NAMES
        return root.op in (TermOp.STR, TermOp.NUM, TermOp.LIST) or (
            root.op is TermOp.DICT and not root.text
        )

    def has_stub(self, value: Term) -> bool:
        """Return whether `value` is read from a mock or from a replaced function."""
        return any(
            term.op is TermOp.MOCK
            or term in self._stubbed_calls
            or term in self._expected_mocks
            or terms.get_callee_name(term) in _MOCK_METHODS
            for term in terms.iter_subterms(value)
        )

    def is_own_predicate(self, predicate: Term) -> bool:
        """Return whether only the test's literals and stubs determine `predicate`."""
        if predicate.op in terms.LOGICAL_OPS:
            return all(map(self.is_own_predicate, predicate.args))
        has_stub = self.has_stub(predicate)
        if self.has_inherited_code and not has_stub:
            return False
        if not has_stub and self.production_calls and self._may_be_modified(predicate):
            return False
        return all(
            self.is_own_value(operand)
            or (has_stub and operand in self._replacement_terms and not self.has_stub(operand))
            for operand in predicate.args
        ) or (predicate.op is TermOp.TYPE and has_stub and self.is_own_value(predicate.args[0]))

    def _may_be_modified(self, predicate: Term) -> bool:
        """Return whether `predicate` may state that production code left an argument unchanged."""
        if predicates.decide_predicate(predicate) is not True:
            return True
        operands = set(terms.iter_subterms(*predicate.args))
        containers = [term for term in self._escaped_terms if term.op in terms.CONTAINER_OPS]
        if not operands.isdisjoint(terms.iter_subterms(*containers)):
            return True
        is_initial = any(
            term in predicates.FALSY_VALUES or (term.op in terms.CONTAINER_OPS and not term.args)
            for term in operands
        )
        return is_initial or (
            any(term.op in _OBJECT_OPS for term in self._escaped_terms)
            and any(term.op in terms.CONTAINER_OPS for term in operands)
        )

    def _is_own_value(self, value: Term) -> bool:
        op = value.op
        if op in _LEAF_OPS:
            return True
        if value in self._stubbed_calls:
            calls = filter(self._stubbed_calls.__contains__, terms.iter_subterms(value))
            return not self.production_calls or any(map(self._has_configured_result, calls))
        if op is TermOp.NAME:
            return value.text in _PURE_LIBRARY_NAMES
        if value in self._expected_mocks:
            return not self.production_calls
        if op is TermOp.MOCK:
            return self._is_mock(value) and (
                not self.production_calls or self._is_called_only_by_test(value)
            )
        if op is TermOp.INDEX and value.args[1].op is TermOp.OTHER:  # A slice.
            return all(map(self.is_own_value, (value.args[0], *value.args[1].args)))
        if op is TermOp.ATTR and self._is_called_only_by_test(value):
            return True
        # The message of a struct is the result of its `Error` method.
        is_method_result = op is TermOp.MESSAGE and not self.has_stub(value)
        if op in _EXTERNAL_OPS or value.has_closure or is_method_result:
            return False
        if op is TermOp.CALL and not self._is_library_call(value):
            return False
        if op in _MUTABLE_OPS and value in self._escaped_terms:
            return False
        return all(map(self.is_own_value, value.args))

    def _has_configured_result(self, call: Term) -> bool:
        """Return whether the test sets the result of the stubbed `call`.

        If not, production code may have assigned the member, or `patch` may have a real object.
        """
        callee = call.args[0]
        targets = (callee, *(terms.get_field(callee, name) for name in _RESULT_ATTRIBUTES))
        return (
            get_root(call).op is not TermOp.MOCK
            or (callee.op is TermOp.MOCK and bool(callee.args))
            or any(
                target in targets
                for stub in self._stubs
                for target in (stub.target, *stub.target.args[:1] * (stub.kind == "store"))
            )
        )

    def _is_called_only_by_test(self, method: Term) -> bool:
        """Return whether the test calls the mock `method`, and no production code runs later."""
        stub_nodes = {stub.node for stub in self._stubs}
        first_index = min(
            (
                call.call_index
                for term, call in self._stubbed_calls.items()
                if method in (term.args[0], terms.make_term(TermOp.MOCK, term.args[0].text))
                and call.node not in stub_nodes
            ),
            default=None,
        )
        if first_index is None or any(term.op is TermOp.LAMBDA for term in self._escaped_terms):
            return False
        later_calls = (call for call in self._calls if call.call_index > first_index)
        if not set(self.production_calls).isdisjoint(
            call.predicate.args[0] for call in later_calls
        ):
            return False
        # A constructor only stores the mock; any other call may have used it.
        actions = (call for call in self.production_calls if not _is_constructor_call(call))
        return get_root(method) not in terms.iter_subterms(*actions)


def _is_constructor_call(call: Term) -> bool:
    """Return whether `call` is `Service(...)`. A Go method is capitalized too, but is no name."""
    return call.args[0].op is TermOp.NAME and call.args[0].text[:1].isupper()


def _is_replaced_by(stub: Stub, call: Assertion) -> bool:
    """Return whether `stub` determines the result of the implicit assertion `call`."""
    callee, *args = call.predicate.args[0].args
    if callee.text != stub.target.text or _may_delegate(stub.replacements):
        return False
    # A method that is replaced in its class is replaced in every instance.
    receiver = callee.args[0] if callee.op is TermOp.ATTR else terms.NULL
    is_in_class = receiver.op is TermOp.CALL and receiver.args[:1] == stub.target.args
    if callee is stub.target or is_in_class:
        is_accepted = stub.accepted_args in (terms.NULL, terms.make_list(*args))
        return is_accepted and bool(stub.replacements)
    # A name is replaced only in the module that the target names.
    name = terms.get_dotted_name(callee)
    if "." not in name:
        name = f"{splitext(get_file_name(call.path))[0]}.{name}"
    return f".{terms.get_dotted_name(stub.target)}".endswith(f".{name}")


def _is_outside_patch(call: Assertion, stub: Stub) -> bool:
    """Return whether `call` precedes `stub` in its block, or follows its `with` statement."""
    patch, statement = stub.node.syntax, call.node.syntax
    if patch is None:
        return False
    while patch.parent and not patch.type.endswith(("statement", "declaration")):
        patch = patch.parent
    while statement and statement.parent != patch.parent:
        statement = statement.parent
    if statement is None or statement == patch:
        return False
    return statement.start_byte < patch.start_byte or stub.node.op is NodeOp.WITH


def _may_delegate(behaviors: Iterable[Term]) -> bool:
    """Return whether a stub that is configured with `behaviors` may call production code."""
    subterms = list(terms.iter_subterms(*behaviors))
    # In `models.Order(...)`, `models` is not a function.
    modules = {
        term.args[0] for term in subterms if term.op is TermOp.ATTR and term.text[:1].isupper()
    }
    return any(
        (term.op is TermOp.LAMBDA and not term.args[0].is_literal)
        or (_is_production_function(term) and term not in modules)
        or (term.op is not TermOp.STR and re.search(_PARTIAL_MOCK_PATTERN, term.text))
        for term in subterms
    )


def _is_production_function(value: Term) -> bool:
    is_name = value.op is TermOp.NAME and value.text[:1].islower()
    return is_name and value.text not in _PURE_LIBRARY_NAMES
