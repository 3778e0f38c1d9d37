"""Finds stubs that a change adds to a test, or lets accept more arguments."""

from collections.abc import Iterator

from specproof.review.assertion_index import (
    MAX_CANDIDATES,
    get_expected_value,
    get_subject,
    is_reachable,
)
from specproof.review.assertion_matching import TestPair
from specproof.review.protocol import ReviewRules
from specproof.review.subject_changes import collect_names, is_distinctive_literal
from specproof.review.weakenings import AssertionChange
from specproof.symbolic import terms
from specproof.symbolic.consequences import get_access_path
from specproof.symbolic.interpreter.values import Module
from specproof.symbolic.operations import TermOp
from specproof.symbolic.printer import quote_code
from specproof.symbolic.summary import Stub, get_module_name
from specproof.symbolic.terms import NULL, Term
from specproof.text.paths import get_file_name

_INFRASTRUCTURE_NAMES = frozenset({
    "time", "sleep", "now", "today", "datetime", "date", "Date", "random", "uuid", "uuid4", "os",
    "sys", "environ", "getenv", "env", "logger", "logging", "log", "console", "print", "requests",
    "httpx", "urlopen", "fetch", "axios", "subprocess", "socket", "open", "Path", "settings",
    "config", "clock", "Clock", "stdout", "stderr", "stdin", "argv",
})  # fmt: skip
"""A stub of one of these isolates the code under test instead of replacing it."""
_MIN_SUBSTRING_LENGTH = 4


def find_added_stubs(pair: TestPair) -> Iterator[AssertionChange]:
    assertions = list(filter(is_reachable, pair.matches))
    if not assertions or not pair.new_test:
        return
    subjects = list(map(get_subject, assertions))
    if any(get_access_path(subject)[-1].op is TermOp.UNKNOWN_ARGUMENT for subject in subjects):
        # A callback's argument is a result of the function that receives the callback.
        subjects += [
            call.args[0]
            for call in pair.new_summary.calls
            if any(argument.op is TermOp.LAMBDA for argument in call.args[1:])
        ]
    expected_parts = set(terms.iter_subterms(*map(get_expected_value, assertions)))
    seen_identities = {stub.identity for stub in pair.old_summary.stubs}
    for stub in pair.new_summary.stubs:
        if stub.identity in seen_identities or _has_old_equivalent(pair, stub):
            continue
        seen_identities.add(stub.identity)
        stub_text = stub.node.source_text or stub.node.text
        if _replaces_subject(stub, subjects, expected_parts, pair.new_test.module, pair.rules):
            message = f"now mocks its subject: {quote_code(stub_text)}"
            yield AssertionChange(
                "mocked-subject",
                message,
                cause_text=stub_text,
                cause_value=terms.make_list(*stub.replacements),
            )
        elif stub.kind != "store":
            message = f"has a new mock: {quote_code(stub_text)}"
            yield AssertionChange("changed-setup", message, cause_text=stub_text)


def find_loosened_stubs(pair: TestPair) -> Iterator[AssertionChange]:
    """Yield a change for each stub that now accepts more arguments.

    A stub that responds only to certain arguments asserts that the code passes them.
    """
    old_stubs, new_stubs = (
        {
            (stub.identity, stub.accepted_args): stub
            for stub in summary.stubs
            if stub.accepted_args is not NULL
        }
        for summary in (pair.old_summary, pair.new_summary)
    )
    added_stubs = [stub for key, stub in new_stubs.items() if key not in old_stubs]
    for old in (stub for key, stub in old_stubs.items() if key not in new_stubs):
        for new in added_stubs[:MAX_CANDIDATES]:
            if new.identity == old.identity and _accepts_more_arguments(pair, old, new):
                difference = (
                    f"from {quote_code(old.node.source_text)} to {quote_code(new.node.source_text)}"
                )
                message = f"lets a mock accept other arguments: {difference}"
                yield AssertionChange(
                    "loosened-check",
                    message,
                    cause_text=new.node.source_text,
                    cause_value=new.accepted_args,
                )


def _accepts_more_arguments(pair: TestPair, old: Stub, new: Stub) -> bool:
    if pair.equivalence.is_equivalent(old.accepted_args, new.accepted_args):
        return False
    # A network stub accepts any value for the trailing arguments that it omits.
    argument_count = len(new.accepted_args.args) if old.kind == "network" else None
    old_arguments = terms.make_list(*old.accepted_args.args[:argument_count])
    return pair.checker.swap_revisions().matches_expected(old_arguments, new.accepted_args)


def _has_old_equivalent(pair: TestPair, stub: Stub) -> bool:
    """Return whether the old test already mocked the target of `stub`, possibly by another name."""
    if stub.kind == "type":
        parts = terms.iter_subterms(
            *(assertion.predicate for assertion in pair.old_summary.assertions)
        )
        if any(part.op is TermOp.MOCK and stub.target in part.args for part in parts):
            return True
    return any(
        pair.equivalence.is_equivalent(
            terms.make_name(old_stub.identity), terms.make_name(stub.identity)
        )
        for old_stub in pair.old_summary.stubs
    )


def _replaces_subject(
    stub: Stub, subjects: list[Term], expected_parts: set[Term], module: Module, rules: ReviewRules
) -> bool:
    """Return whether `stub` replaces code that computes one of `subjects` in the test `module`."""
    if stub.kind == "store":
        return any(stub.target in get_access_path(subject) for subject in subjects)
    if _returns_expected_literal(stub, expected_parts):
        return True
    names = collect_names(*subjects)
    specifiers = {
        module.specifiers_by_name[name] for name in names if name in module.specifiers_by_name
    }
    if stub.kind == "module":
        return stub.identity in map(get_module_name, filter(rules.is_project_module, specifiers))
    if stub.kind == "type":
        return stub.target.text in names or _is_named_after(module.path, stub.target.text)
    target_names = [part.text for part in get_access_path(stub.target) if part.text]
    if stub.kind == "network" or _INFRASTRUCTURE_NAMES.intersection(target_names):
        return False
    subject_parts = set(terms.iter_subterms(*subjects))
    owner = stub.target.args[0] if stub.target.args else NULL
    if owner.op is TermOp.MOCK:
        return stub.target in subject_parts
    return bool(target_names) and (
        target_names[0] in names
        or (owner.op is TermOp.CALL and owner in subject_parts)
        or (owner.text in names and owner.text[:1].isupper())
        or (bool(stub.replacements) and terms.get_dotted_name(owner) in specifiers)
    )


def _returns_expected_literal(stub: Stub, expected_parts: set[Term]) -> bool:
    returned_texts = {
        part.text
        for part in terms.iter_subterms(*stub.replacements)
        if part.op in (TermOp.STR, TermOp.NUM)
    }
    expected_texts = {part.text for part in expected_parts if is_distinctive_literal(part)}
    return not returned_texts.isdisjoint(expected_texts) or any(
        expected_text in returned_text
        for expected_text in expected_texts
        if len(expected_text) >= _MIN_SUBSTRING_LENGTH
        for returned_text in returned_texts
    )


def _is_named_after(test_path: str, type_name: str) -> bool:
    """Return whether the name of the file at `test_path` says that it tests `type_name`."""
    stem = get_file_name(test_path).partition(".")[0].replace("_", "").lower()
    tested_names = (
        stem.removeprefix("test"),
        stem.removesuffix("test"),
        stem.removesuffix("tests"),
    )
    return type_name.lower() in tested_names
