"""Go's `testing` package, testify, Gomega, gocheck, gotest.tools, go-cmp."""

import re
from typing import override

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.exceptions import match_exception
from specproof.symbolic.interpreter.functions import (
    call_expecting_error,
    invoke_function,
    materialize_value,
)
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import TEST_CONTEXT, Function
from specproof.symbolic.library_models.assertion_chains import AssertionChainModel
from specproof.symbolic.library_models.assertions import (
    NON_ASSERTION_METHODS,
    AssertionModel,
    build_unknown_predicate,
)
from specproof.symbolic.library_models.stdlib import get_short_path
from specproof.symbolic.library_models.test_control import NO_OP_FUNCTIONS, run_subtest
from specproof.symbolic.library_terms import make_thrown
from specproof.symbolic.matchers import (
    apply_matcher,
    find_matcher,
    match_expected,
    normalize_comparison,
    parse_matcher_name,
)
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import FALSE, NULL, TRUE, Term, make_term

_FATAL_METHODS = frozenset({"Fatal", "Fatalf", "FailNow"})
_FAILURE_METHODS = _FATAL_METHODS | {"Error", "Errorf", "Fail", "Failf"}
_SKIP_METHODS = frozenset({"Skip", "Skipf", "SkipNow"})
_CONTEXT_FACTORIES = terms.parse_word_set(
    "assert.New require.New NewWithT NewGomegaWithT is.New qt.New"
)
_TESTIFY_OPERAND_COUNTS = (
    (r"(No)?(File|Dir)Exists|Is(Non)?(In|De)creasing", 1),
    (r"(JSON|YAML)Eq|(Not)?(Subset|Implements)|EqualExportedValues", 2),
    (r"Within(Duration|Range)|In(Delta|Epsilon)(Slice|MapValues)", 3),
)
"""For assertions that the matcher table lacks. The arguments after the operands are a message."""
_GOMEGA_NEGATED_METHODS = frozenset({"ToNot", "NotTo", "ShouldNot"})
_GOMEGA_METHODS = _GOMEGA_NEGATED_METHODS | {"To", "Should"}


def model_testing_call(interpreter: Interpreter, call: Call) -> Term | None:
    """Model the methods of `testing.T`, their equivalents in libraries, `panic` and `recover`."""
    name, path, is_context_method = (
        call.name,
        terms.get_dotted_name(call.function),
        call.receiver is TEST_CONTEXT,
    )
    if path.removeprefix("gomega.") in _CONTEXT_FACTORIES or (
        is_context_method and name in ("T", "Require", "Assert") and not call.args
    ):
        return TEST_CONTEXT
    if _is_failure_call(call):
        interpreter.record_failure(is_fatal=name in _FATAL_METHODS)
    elif name in _SKIP_METHODS and (is_context_method or call.receiver is None):
        interpreter.record_skip()
    elif name == "recover" and call.receiver is None:
        interpreter.has_recovered = True
        return make_thrown(interpreter.last_call)
    elif path in ("panic", "log.Fatal", "log.Fatalf"):
        interpreter.exit_kind = "throw"
    elif is_context_method and name == "Run" and call.args and isinstance(call.args[-1], Function):
        run_subtest(interpreter, call.args[-1])
    elif not (name in NO_OP_FUNCTIONS and (is_context_method or call.is_static)):
        return None
    return NULL


def _is_failure_call(call: Call) -> bool:
    if call.name not in _FAILURE_METHODS:
        return False
    # The `Error` method of a testify suite asserts that its first argument is an error.
    has_operand = (
        call.name == "Error" and call.args and call.args[0].op not in (TermOp.STR, TermOp.TEXT)
    )
    if has_operand and call.has_import("github.com/stretchr/testify/suite"):
        return False
    return call.receiver is TEST_CONTEXT or (call.is_static and call.name.startswith("Fail"))


class GoAssertionModel(AssertionModel):
    @override
    def model_call(self, interpreter: Interpreter, call: Call) -> Term | None:
        """Model testify's `Condition` as an assertion on the result of its callback."""
        if self.normalize_name(call) != "Condition" or not self.is_assertion(call):
            return super().model_call(interpreter, call)
        callback = next((arg for arg in call.args if arg is not TEST_CONTEXT), None)
        if not isinstance(callback, Function):
            return super().model_call(interpreter, call)
        result = materialize_value(interpreter, invoke_function(interpreter, callback, ()))
        if result is FALSE:
            interpreter.record_failure(is_fatal=False)
        else:
            interpreter.record_assertion(result)
        return TRUE

    @override
    def is_assertion(self, call: Call) -> bool:
        name = call.name
        if call.receiver is TEST_CONTEXT:
            return name not in NON_ASSERTION_METHODS
        if name == "So":
            return True
        if TEST_CONTEXT not in call.args[:1]:
            return False
        if re.search(
            r"(?i)(^|\.)(assert|check|verify|expect|require)",
            terms.get_dotted_name(call.function) or name,
        ):
            return True
        is_matcher = find_matcher(name) or re.search("Panic|Equal|Match", name)
        return bool(is_matcher and name and len(call.args) > 1)

    @override
    def normalize_name(self, call: Call) -> str:
        """Remove the suffix of a variant that takes a format string, such as `Equalf`."""
        return re.sub(r"(?<=[a-z])f$", "", call.name)

    @override
    def select_operands(self, name: str, args: tuple[Term, ...]) -> tuple[Term, ...]:
        for pattern, operand_count in _TESTIFY_OPERAND_COUNTS:
            if re.fullmatch(pattern, name):
                return args[:operand_count]
        return args

    @override
    def puts_expected_first(self, call: Call) -> bool:
        return True

    @override
    def build_predicate(
        self, interpreter: Interpreter, call: Call, name: str, args: tuple[Term, ...]
    ) -> Term:
        if name in ("Assert", "Check", "So") and args:
            operands = (
                arg for arg in args if terms.get_callee_name(arg) != "Commentf" or arg is args[0]
            )
            return normalize_comparison(
                _apply_checker(*operands), interpreter.traits.has_strict_booleans
            )
        if not parse_matcher_name(name)[0]:
            return build_unknown_predicate(call, name, args)
        return super().build_predicate(interpreter, call, name, args)


def _apply_checker(subject: Term, checker: Term = NULL, *args: Term) -> Term:
    """Return the predicate of `c.Assert(subject, checker, args)` or `assert.Check(t, subject)`."""
    if subject.op is TermOp.STR and checker is not NULL:
        # `golden.Assert` takes the name of the golden file first.
        return make_term(TermOp.IS, "golden", checker, subject)
    if terms.get_dotted_name(checker):
        return apply_matcher(checker.text, subject, args)
    if checker.op is TermOp.CALL:
        return make_term(
            TermOp.IS, terms.get_callee_name(checker), subject, *checker.args[1:], *args
        )
    if (
        subject.op is TermOp.CALL
        and subject.args[1:]
        and terms.get_dotted_name(subject.args[0]).startswith("cmp.")
    ):
        return apply_matcher(terms.get_callee_name(subject), subject.args[1], subject.args[2:])
    return predicates.make_truthy(subject)


class GomegaChainModel(AssertionChainModel):
    @override
    def model_link(self, interpreter: Interpreter, call: Call, chain: Term) -> Term:
        if call.name not in _GOMEGA_METHODS or not call.args:
            return super().model_link(interpreter, call, chain)
        subject, matcher = chain.args[0], materialize_value(interpreter, call.args[0])
        if matcher.text == "MatchError" and matcher.args:
            predicate = match_exception(
                materialize_value(interpreter, subject), matcher.args[0], exact=True
            )
        elif matcher.text == "Panic":
            predicate = make_term(TermOp.RAISES, "", call_expecting_error(interpreter, subject))
        else:
            predicate = normalize_comparison(
                match_expected(materialize_value(interpreter, subject), matcher),
                interpreter.traits.has_strict_booleans,
            )
        is_negated = call.name in _GOMEGA_NEGATED_METHODS
        interpreter.record_assertion(
            predicates.negate_predicate(predicate) if is_negated else predicate
        )
        return TRUE


def model_cmp_options(interpreter: Interpreter, call: Call) -> Term | None:
    """Model `cmp.Diff` and `cmp.Equal` with options, which relax the equality."""
    if len(call.args) <= 2 or (path := get_short_path(call)) not in ("cmp.Diff", "cmp.Equal"):
        return None
    expected, actual, *option_args = call.args
    options = (
        materialize_value(
            interpreter,
            make_term(TermOp.OPTION, terms.get_callee_name(arg), *arg.args[1:])
            if arg.op is TermOp.CALL
            else arg,
        )
        for arg in option_args
    )
    equality = make_term(
        TermOp.IS, "equalwith", *predicates.make_equality(actual, expected).args, *options
    )
    return equality if path == "cmp.Equal" else make_term(TermOp.DIFF, "", equality, TRUE)
