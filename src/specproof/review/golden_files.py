"""Finds changes to expected values that are stored in files: snapshots, golden files and tables."""

import re
from collections.abc import Iterator
from functools import cache

from specproof.model.findings import Finding
from specproof.review.impact_analysis import ImpactAnalysis
from specproof.review.intent import IntentAnalysis
from specproof.review.protocol import get_review_rules
from specproof.review.value_edits import Hunk, TestVocabulary
from specproof.review.value_tokens import iter_changed_ranges, split_tokens
from specproof.review.violations import Violation, WeakeningKind
from specproof.review.weakenings import INTENDED_CHANGE_HINT, MAX_TEST_NAME_LENGTH
from specproof.symbolic.printer import format_before_after
from specproof.text.formatting import truncate_text

_DATA_FILE_PATTERN = r"\.(json|ya?ml|csv|tsv|txt|xml|html|golden|ambr|out|expected)$"
_GOLDEN_FILE_PATTERN = r"(?i)golden|expected|\.(approved|verified)\.|\.ambr$|__snapshots__/"
_HINTS: frozendict[WeakeningKind, str] = frozendict(
    {
        "changed-expectation": "Restore it and fix the code.",
        "dropped-row": "Restore the rows and fix the code.",
        "changed-setup": "Read its diff: tests may expect values from it.",
    }
)


def find_golden_file_changes(impact: ImpactAnalysis, intent: IntentAnalysis) -> Iterator[Violation]:
    old, new = impact.old, impact.new
    for path in impact.changed_paths:
        is_test_data = (
            re.search(_DATA_FILE_PATTERN, path)
            and impact.languages.is_test_code(path)
            and not new.exclusions.is_config_file(path)
        )
        if is_test_data and old.tree.has_path(path) and new.tree.has_path(path):
            yield from _compare_data_file(
                intent, path, old.loader.read_text(path), new.loader.read_text(path)
            )
        elif path.endswith(".snap"):
            yield from _compare_snapshot_file(impact, intent, path)


def _compare_data_file(
    intent: IntentAnalysis, path: str, old_text: str, new_text: str
) -> Iterator[Violation]:
    is_reformatted = "".join(old_text.split()) == "".join(new_text.split())
    if is_reformatted or not _subtract_lines(old_text, new_text):
        return
    kind: WeakeningKind
    if re.search(_GOLDEN_FILE_PATTERN, path):
        kind, message = "changed-expectation", "this expected output changed"
    elif path.endswith((".csv", ".tsv")) and not _subtract_lines(new_text, old_text):
        kind, message = "dropped-row", "this table lost rows"
    else:
        kind, message = "changed-setup", "this test data changed"
    violation = _build_weakening(kind, message, path, old_text, new_text)
    hunk = (
        _find_followed_hunk(intent, old_text, new_text) if kind == "changed-expectation" else None
    )
    # Any test may read the file.
    yield (
        _demote_violation(violation, hunk)
        if hunk and not intent.guards.has_guarded_test()
        else violation
    )


def _compare_snapshot_file(
    impact: ImpactAnalysis, intent: IntentAnalysis, path: str
) -> Iterator[Violation]:
    old_snapshots = _parse_snapshots(impact.old.loader.read_text(path))
    new_snapshots = _parse_snapshots(impact.new.loader.read_text(path))
    test_path = path.replace("__snapshots__/", "").removesuffix(".snap")
    rules = get_review_rules(test_path, impact.languages)
    # A runner regenerates a missing snapshot from the current output of the code.
    regenerated_names = set(map(rules.get_first_snapshot_name, impact.new.get_tests(test_path)))
    is_guarded = cache(lambda: any(map(intent.is_guarded, impact.old.get_tests(test_path))))
    for name, old_text in old_snapshots.items():
        new_text = new_snapshots.get(name)
        if new_text == old_text or (new_text is None and name not in regenerated_names):
            continue
        state = (
            "was deleted, but its test still exists"
            if new_text is None
            else "expects a different value"
        )
        message = f"the snapshot of {truncate_text(name, MAX_TEST_NAME_LENGTH)} {state}"
        violation = _build_weakening("changed-expectation", message, path, old_text, new_text or "")
        hunk = _find_followed_hunk(intent, old_text, new_text) if new_text else None
        yield _demote_violation(violation, hunk) if hunk and not is_guarded() else violation


def _find_followed_hunk(intent: IntentAnalysis, old_text: str, new_text: str) -> Hunk | None:
    """Return a production hunk if each changed range of lines follows one."""
    old_lines, new_lines = old_text.splitlines(), new_text.splitlines()
    first_hunk = None
    for old_range, new_range in iter_changed_ranges(old_lines, new_lines):
        old_tokens = split_tokens("\n".join(old_lines[old_range]))
        new_tokens = split_tokens("\n".join(new_lines[new_range]))
        if old_tokens != new_tokens:
            if not (hunk := intent.value_edits.find_hunk(old_tokens, new_tokens, TestVocabulary())):
                return None
            first_hunk = first_hunk or hunk
    return first_hunk


def _demote_violation(violation: Violation, hunk: Hunk) -> Violation:
    finding = violation.finding
    finding.message += f", and follows an edit of {hunk.path}:{hunk.line}"
    finding.severity, finding.hint, finding.cause = "warning", INTENDED_CHANGE_HINT, hunk.cause
    return violation


def _parse_snapshots(text: str) -> dict[str, str]:
    """Return each snapshot by name, without the escaping and type names that vary by version."""
    snapshots = {}
    for entry in re.split(r"(?m)^exports\[`", text)[1:]:
        name, _, value = entry.partition("`] = `")
        value = re.sub(r"\\|\b(?:Object|Array) (?=[{\[])", "", value.rstrip().removesuffix("`;"))
        snapshots[name.replace(" > ", " ")] = "\n".join(map(str.strip, value.strip().splitlines()))
    return snapshots


def _subtract_lines(text: str, other_text: str) -> str:
    """Return the lines of `text` that `other_text` lacks, ignoring indents and trailing commas."""
    lines, other_lines = (
        [line.strip().rstrip(",") for line in content.splitlines()]
        for content in (text, other_text)
    )
    excluded_lines = {"", *other_lines}
    return "\n".join(line for line in lines if line not in excluded_lines)


def _build_weakening(
    kind: WeakeningKind, message: str, path: str, old_text: str, new_text: str
) -> Violation:
    detail = format_before_after(
        _subtract_lines(old_text, new_text), _subtract_lines(new_text, old_text)
    )
    return Violation(kind, Finding(message, path, None, _HINTS[kind], path, detail))
