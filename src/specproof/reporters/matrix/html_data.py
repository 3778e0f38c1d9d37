"""The data embedded in the HTML report. Defaults are omitted and repeated strings interned."""

import re

from msgspec import Struct

from specproof.model.matrix import NON_GAP_STATUSES, STATUSES, TracedItem, TracedSpec, TracedTest
from specproof.model.mutation import MutationVerdict
from specproof.model.results import FAILING_OUTCOMES
from specproof.model.sources import WILDCARD
from specproof.reporters.assertions import build_value_pattern
from specproof.reporters.matrix.assertion_limit import has_omitted_assertions
from specproof.reporters.matrix.localization import Translator
from specproof.reporters.matrix.stack_frames import FrameResolver
from specproof.reporters.matrix.view import (
    STATUS_SYMBOLS,
    MatrixView,
    describe_gap,
    describe_link,
    format_exemption,
    get_display_status,
    get_item_parents,
)
from specproof.reporters.source_urls import Remote
from specproof.text.escaping import escape_unprintable
from specproof.text.formatting import truncate_text
from specproof.text.named_values import find_outcome_values

MAX_MESSAGE_CHARACTERS = 2000
_GAP_SECTION_IDS = ("untested", "failing", "unconfirmed", "likely")
"""In the order of `MatrixView.gap_lists`."""
_STRENGTH_SYMBOLS = {"effective": "✓", "weak": "△", "unreached": "✗", "unknown": "?"}
_VERDICT_RULES = ("weak-criterion", "unreached-criterion", "unknown-strength")


class _Row(Struct, omit_defaults=True, gc=False):
    pass


class ItemRow(_Row):
    id: str
    kind: str
    line: int
    text: str
    status: str
    gated: bool = False
    nested: bool = False
    marks: str = ""
    cause: str = ""
    cites: tuple[str, ...] = ()
    parent: bool = False
    elsewhere: tuple[str, ...] = ()
    """Items that cite it, and are not nested under it."""
    links: tuple[tuple[int, int], ...] = ()
    """A test's index, and the index of the string that describes the link."""
    candidates: tuple[int, ...] = ()
    value_pattern: str = ""
    """A regular expression for the outcome values that its text names."""
    mutation: dict[str, object] | None = None


class SpecRow(_Row):
    key: str
    title: str
    file: int
    state: str
    items: list[ItemRow]
    approval: str = ""
    """Its lifecycle state, if any spec has an approval."""


class FailureRow(_Row):
    message: str
    name: str = ""
    """Omitted if its test has only one case."""
    frames: tuple[dict[str, int], ...] = ()


class TestRow(_Row):
    local: str
    """Its id, without the path."""
    file: int
    line: int | None
    status: str
    name: str = ""
    """Omitted if the id ends with it."""
    display: str = ""
    why: str = ""
    joined: int = 0
    cases: int = 0
    flaky: bool = False
    exempt: str = ""
    assertions: list[tuple[int, int, int]] | None = None
    """The index of its text, the index of its file, and its line."""
    failures: tuple[FailureRow, ...] = ()


class _StringTable(dict[str, int]):
    """Assigns each string an index on first use."""

    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return self[text]


class _Builder:
    def __init__(self, view: MatrixView, translator: Translator) -> None:
        self.translator = translator
        self.frame_resolver = FrameResolver(view.project.tree)
        self.has_approvals = view.has_approvals
        self.texts, self.files = _StringTable({"": 0}), _StringTable({"": 0})
        self.tests = {test: index for index, test in enumerate(view.matrix.tests)}

    def make_spec_row(self, traced: TracedSpec) -> SpecRow:
        spec = traced.spec
        parents = get_item_parents(traced)
        items = [self.make_item_row(item, parents) for item in parents]
        return SpecRow(
            spec.key,
            escape_unprintable(spec.title),
            self.files[spec.path],
            spec.state,
            items,
            traced.lifecycle_state if self.has_approvals else "",
        )

    def make_item_row(
        self, traced: TracedItem, parents: dict[TracedItem, TracedItem | None]
    ) -> ItemRow:
        item, translate_clauses = traced.item, self.translator.translate_clauses
        return ItemRow(
            item.id,
            item.kind,
            item.line,
            escape_unprintable(item.text),
            get_display_status(traced),
            traced.gated,
            parents[traced] is not None,
            escape_unprintable(translate_clauses(format_exemption(traced))),
            escape_unprintable(describe_gap(traced))
            if traced.gated and traced.status not in NON_GAP_STATUSES
            else "",
            item.requirements,
            bool(traced.criteria),
            tuple(
                [
                    criterion.ref
                    for criterion in traced.criteria
                    if parents.get(criterion) is not traced
                ]
            ),
            tuple(
                [
                    (self.tests[link.test], self.texts[translate_clauses(describe_link(link))])
                    for link in traced.links
                ]
            ),
            tuple([self.tests[test] for test in traced.candidates]),
            _build_item_value_pattern(item.text)
            if any(link.test.assertions for link in traced.links)
            else "",
            self.make_mutation_row(traced.mutation) if traced.mutation else None,
        )

    def make_mutation_row(self, verdict: MutationVerdict) -> dict[str, object]:
        return {
            "strength": verdict.strength,
            "reason": escape_unprintable(verdict.reason),
            "code": [
                {"file": self.files[code.path], "line": code.line, "end_line": code.end_line}
                for code in verdict.own_code
            ],
            "survivors": [
                {
                    "file": self.files[mutant.path],
                    "line": mutant.line,
                    "diff": _format_message(mutant.diff),
                }
                for mutant in verdict.survivors
            ],
        }

    def make_failure_rows(self, test: TracedTest) -> tuple[FailureRow, ...]:
        is_retry_possible = test.source is not None and not test.source.is_parametrized
        return tuple(
            FailureRow(
                _format_message(case.message),
                escape_unprintable(case.name) if len(test.cases) > 1 else "",
                tuple(
                    {"file": self.files[path], "line": line}
                    for path, line in self.frame_resolver.find_frames(case, test.path)
                ),
            )
            for case in test.cases
            if case.outcome in FAILING_OUTCOMES and not (case.may_be_retried and is_retry_possible)
        )

    def make_test_row(self, test: TracedTest) -> TestRow:
        path = test.path or ""
        return TestRow(
            escape_unprintable(test.id.removeprefix(f"{path}::") if path else test.id),
            self.files[path],
            test.line,
            test.outcome,
            "" if test.id.endswith(test.name) else escape_unprintable(test.name),
            escape_unprintable(test.source.display_name.replace(WILDCARD, "…"))
            if test.source
            else "",
            _format_message(test.why),
            self.texts[test.joined_by],
            len(test.cases),
            test.flaky,
            escape_unprintable(test.exempt),
            None
            if test.assertions is None
            else [
                (self.texts[source.text], self.files[source.path], source.line)
                for source in test.assertions
            ],
            self.make_failure_rows(test) if test.outcome == "failed" else (),
        )


def _format_message(text: str) -> str:
    return escape_unprintable(truncate_text(text, MAX_MESSAGE_CHARACTERS))


def _build_item_value_pattern(item_text: str) -> str:
    """Match each outcome value as code spells it, and as `item_text` does: `1000` and `1,000`."""
    values = find_outcome_values(item_text)
    literals = [
        re.escape(literal)
        for value in values
        if value.number is not None
        and (literal := item_text[value.start : value.end]) != f"{value.number:.15g}"
    ]
    return "|".join([*literals, build_value_pattern(values)]).rstrip("|")


def build_html_data(
    view: MatrixView, remote: Remote | None, translator: Translator
) -> dict[str, object]:
    builder = _Builder(view, translator)
    specs = [builder.make_spec_row(spec) for spec, _ in view.specs]
    tests = [builder.make_test_row(test) for test in builder.tests]
    problems = [
        {
            "status": finding.severity,
            "rule": finding.rule,
            "message": escape_unprintable(finding.message),
            "hint": escape_unprintable(finding.hint),
            "detail": _format_message(finding.detail),
            "file": builder.files[finding.path or ""],
            "line": finding.line,
            "subject": finding.subject,
            "is_mutation": finding.rule in _VERDICT_RULES,
        }
        for finding in view.other_findings
    ]
    changes = [
        {
            "kind": change.kind,
            "ref": change.item.ref,
            "before": escape_unprintable(change.before),
            "after": escape_unprintable(change.after),
        }
        for change in (view.delta.changes if view.delta else ())
    ]
    return {
        "format": 1,
        "statuses": STATUSES,
        "settled": sorted(NON_GAP_STATUSES),
        "signs": STATUS_SYMBOLS | _STRENGTH_SYMBOLS,
        "has_omitted_assertions": has_omitted_assertions(view.matrix),
        "translations": translator.messages,
        "gap_titles": {
            section_id: translator.translate_gap_title(title)
            for section_id, (title, _) in zip(_GAP_SECTION_IDS, view.gap_lists, strict=True)
        },
        "blobs": remote.blob_url if remote else "",
        "files": [
            (escape_unprintable(path), remote.get_file_suffix(path) if remote else "")
            for path in builder.files
        ],
        "texts": list(map(escape_unprintable, builder.texts)),
        "specs": specs,
        "tests": tests,
        "orphans": [builder.tests[test] for test in view.orphans],
        "problems": problems,
        "changes": changes,
    }
