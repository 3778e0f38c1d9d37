"""The counts and text that every matrix format shares, so that headline and rows agree."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from specproof.linking.matrix_diff import CHANGE_KINDS, MatrixDiff
from specproof.model.findings import Finding
from specproof.model.matrix import (
    NON_GAP_STATUSES,
    STATUSES,
    Link,
    Matrix,
    Status,
    TracedItem,
    TracedSpec,
    TracedTest,
)
from specproof.project.project import Project
from specproof.reporters.terminal import PLAIN_TERMINAL, TerminalCapabilities
from specproof.reporters.truncation import MAX_COMMENT_BYTES
from specproof.text.formatting import format_count, format_location, format_percent

STATUS_SYMBOLS = {
    "failed": "✗", "ambiguous": "?", "not-run": "!", "skipped": "»", "untested": "○",
    "unconfirmed": "◐", "manual": "◆", "waived": "◇", "linked": "●", "passed": "✓",
    "draft": "·", "archived": "·", "removed": "·", "ungated": "·",
    "orphan": "∅", "error": "✗", "warning": "!",
}  # fmt: skip
"""One symbol for each status, so that color is never the only distinction."""

_GAP_RULES = {
    "failed": "failed-criterion", "ambiguous": "ambiguous-result", "not-run": "not-run-criterion",
    "skipped": "skipped-criterion", "untested": "untested-criterion",
    "unconfirmed": "inferred-criterion",
}  # fmt: skip
_TAG_SOURCES = {
    "name": "its name", "title": "a title", "annotation": "an annotation",
    "docstring": "a docstring", "comment": "a comment", "body": "a comment inside it",
    "banner": "a banner comment", "header": "the file header", "property": "a report property",
}  # fmt: skip
_RESOLUTIONS = {
    "qualifier": "the tag names the spec",
    "cue": "a spec hint names the spec",
    "approval": "it was approved for this spec",
    "unique": "only this spec has the id",
    "named-by-spec": "the spec names the test file",
    "wording": "its wording fits this spec best",
    "title": "the titles are the same",
}


class StatusCounts(Counter[Status]):
    """Gated items by status."""

    @property
    def gaps(self) -> int:
        return sum(number for status, number in self.items() if status not in NON_GAP_STATUSES)

    @property
    def settled(self) -> int:
        return self.total() - self.gaps

    @property
    def percent(self) -> str:
        return format_percent(self.settled, self.total())

    @property
    def parts(self) -> list[tuple[Status, int]]:
        """Worst first."""
        return [(status, self[status]) for status in STATUSES if self[status]]


@dataclass
class MatrixView:
    project: Project
    matrix: Matrix
    delta: MatrixDiff | None = None
    verbose: bool = False
    max_bytes: int = MAX_COMMENT_BYTES
    terminal: TerminalCapabilities = PLAIN_TERMINAL

    @cached_property
    def items(self) -> list[TracedItem]:
        return [item for spec in self.matrix.specs for item in spec.items]

    @cached_property
    def status_counts(self) -> StatusCounts:
        return count_statuses(self.items)

    @cached_property
    def gaps(self) -> list[TracedItem]:
        """Worst first."""
        return sorted(filter(is_gap, self.items), key=lambda item: STATUSES.index(item.status))

    @cached_property
    def gap_lists(self) -> list[tuple[str, list[TracedItem]]]:
        """The gaps as titled lists: untested, not passing, unconfirmed, and with candidates."""
        plural = format_count(2, self.item_noun).removeprefix("2 ").capitalize()
        titles = {
            "untested": "with no likely test" if self.matrix.has_candidates else "with no test",
            "failed": "not passing",
            "unconfirmed": "with only inferred links",
            "likely": "with a likely test that has no tag",
        }
        lists: dict[str, list[TracedItem]] = {status: [] for status in titles}
        for item in self.gaps:
            lists.get("likely" if item.candidates else item.status, lists["failed"]).append(item)
        # An owner acts first on the items that no test resembles.
        lists["untested"].sort(key=lambda item: item.best_suggestion_score)
        lists["likely"].sort(key=lambda item: -item.best_suggestion_score)
        return [(f"{plural} {titles[status]}", items) for status, items in lists.items()]

    @cached_property
    def orphans(self) -> list[TracedTest]:
        """Those that failed come first."""
        orphans = [test for test in self.matrix.tests if test.orphan]
        return sorted(orphans, key=lambda test: test.outcome != "failed")

    @cached_property
    def specs(self) -> list[tuple[TracedSpec, StatusCounts]]:
        """Most gaps first; those that are not gated last."""
        counted_specs = [(spec, count_statuses(spec.items)) for spec in self.matrix.specs]
        return sorted(counted_specs, key=lambda pair: (-pair[1].gaps, not pair[1]))

    @cached_property
    def has_approvals(self) -> bool:
        return any(spec.lifecycle_state != "unapproved" for spec in self.matrix.specs)

    @cached_property
    def item_noun(self) -> str:
        """The kind of item that is gated."""
        kinds = {item.item.kind for item in self.items if item.gated} or {"criterion"}
        return kinds.pop() if len(kinds) == 1 else "item"

    @cached_property
    def other_findings(self) -> list[Finding]:
        """Errors, then warnings, that no row of gaps or orphans already shows."""
        gaps = {(_GAP_RULES[item.status], item.ref) for item in self.gaps}
        orphans = {test.id for test in self.orphans}

        def is_shown(finding: Finding) -> bool:
            if finding.rule in ("orphan-test", "failed-orphan"):
                # Where settings make it an error, the headline must count it.
                return finding.severity != "error" and finding.subject in orphans
            return (finding.rule, finding.subject) in gaps

        findings = [
            finding
            for finding in self.matrix.findings
            if finding.severity != "note" and not is_shown(finding)
        ]
        return sorted(findings, key=lambda finding: finding.severity != "error")

    @cached_property
    def error_count(self) -> int:
        return sum(finding.severity == "error" for finding in self.other_findings)

    @property
    def overall_status(self) -> str:
        """`passed` needs evidence: something gated, a report, and no error."""
        if self.gaps or self.error_count:
            return "failed"
        return (
            "passed"
            if self.status_counts["passed"]
            else "linked"
            if self.status_counts["linked"]
            else "ungated"
        )

    @property
    def headline(self) -> str:
        counts, total = self.status_counts, format_count(self.status_counts.total(), self.item_noun)
        if counts.gaps:
            text = f"{format_count(counts.gaps, 'gap')} in {total}"
        else:
            text = f"No gap in {total}" if counts else "Nothing is gated"
        if self.error_count:
            errors = format_count(self.error_count, "other error" if counts.gaps else "error")
            return f"{text}, {'and' if counts.gaps else 'but'} {errors}"
        return text

    @property
    def percent_label(self) -> str:
        """The statuses that the percentage counts."""
        statuses = [
            status for status, _ in reversed(self.status_counts.parts) if status in NON_GAP_STATUSES
        ]
        *first, last = statuses or ["passed" if self.matrix.reports else "linked"]
        return f"{', '.join(first)} or {last}" if first else last

    @property
    def input_summary(self) -> str:
        """The inputs that were read, and the specs that are not gated."""
        matrix = self.matrix
        input_counts = (
            f"{format_count(len(matrix.specs), 'spec')}, {format_count(len(matrix.tests), 'test')}"
        )
        if matrix.reports:
            sentences = [f"{input_counts}, {format_count(len(matrix.reports), 'report')}."]
        else:
            sentences = [f"{input_counts}. No report was read: a linked test may not pass."]
        states = Counter(spec.spec.state for spec in matrix.specs if spec.spec.state != "live")
        if states:
            ungated = (
                format_count(number, f"{state} spec") for state, number in sorted(states.items())
            )
            sentences.append(f"Not gated: {', '.join(ungated)}.")
        return " ".join(sentences)

    @cached_property
    def notes(self) -> list[str]:
        """Why the gaps may overstate what is untested, and what to do about it."""
        notes = []
        if self.gaps and self.matrix.is_untagged:
            notes.append("No test cites an id, so a gap may only be a missing tag.")
        if any(item.candidates for item in self.gaps):
            notes.append("To confirm the likely tests: `specproof suggest --interactive`.")
        elif notes:
            notes.append("To find tests: `specproof suggest`, or `specproof brief --for tags`.")
        requirements = [
            *spec.requirements for spec in self.matrix.specs if spec.spec.state == "live"
        ]
        cited_count = sum(bool(item.links) for item in requirements if not item.gated)
        if cited_count and self.status_counts["untested"]:
            notes.append(
                f"Tests cite {cited_count:,} of {format_count(len(requirements), 'requirement')}. "
                'To gate on those, set `cover = "requirements"`.'
            )
        return notes

    @property
    def changes_headline(self) -> str:
        kinds = Counter(change.kind for change in self.delta.changes) if self.delta else Counter()
        parts = [
            f"{format_count(kinds[kind], 'link')} {kind[5:]}"
            if "-" in kind
            else f"{kinds[kind]:,} {kind}"
            for kind in CHANGE_KINDS
            if kinds[kind]
        ]
        return ", ".join(parts) or "no change to the matrix"

    def build_template_context(self) -> dict[str, object]:
        """Return the template variables. Without the project, a template cannot read files."""
        return {
            "base": self.delta.base if self.delta else "",
            "headline": self.headline,
            "mood": self.overall_status,
            "measure": self.percent_label,
            "evidence": self.input_summary,
            "notes": self.notes,
            "tally": self.status_counts,
            "changes_headline": self.changes_headline,
            "gap_lists": self.gap_lists,
            "orphans": self.orphans,
            "problems": self.other_findings,
            "specs": self.specs,
            "has_approvals": self.has_approvals,
        }


def count_statuses(items: list[TracedItem]) -> StatusCounts:
    return StatusCounts(item.status for item in items if item.gated)


def is_gap(item: TracedItem) -> bool:
    return item.gated and item.status not in NON_GAP_STATUSES


def _get_own_status(item: TracedItem) -> str:
    """Return the status of `item` if it is gated, else the reason why it is not."""
    if item.gated:
        return item.status
    if item.spec.state != "live":
        return item.spec.state
    return "removed" if item.item.removed else "ungated"


def get_display_status(item: TracedItem) -> str:
    """Return the status to display. A requirement shows the worst of its gated criteria."""
    through_criteria = _get_own_status(item) == "ungated" and any(
        criterion.gated for criterion in item.criteria
    )
    return item.status if through_criteria else _get_own_status(item)


def format_exemption(item: TracedItem) -> str:
    """Return the `waived`, `manual` or `existing` mark of `item` as text, or its suspect link."""
    exemption = item.item.mark
    if item.is_suspect:
        return "suspect link: its tests were approved against an earlier text"
    if exemption is None:
        return "existing behaviour" if item.item.existing else ""
    until = f", until {exemption.until}" if exemption.until else ""
    return f"{exemption.kind}: {exemption.reason or 'no reason given'}{until}"


def get_item_parents(spec: TracedSpec) -> dict[TracedItem, TracedItem | None]:
    """Map each item of `spec`, in display order, to the first requirement that it cites."""
    # What cites a requirement can also be another requirement, or be in another spec.
    local_criteria = set(spec.criteria)
    parents: dict[TracedItem, TracedItem | None] = {}
    for requirement in spec.requirements:
        parents[requirement] = None
        for criterion in requirement.criteria:
            if criterion in local_criteria:
                parents.setdefault(criterion, requirement)
    return parents | {item: None for item in spec.criteria + spec.extras if item not in parents}


def describe_link(link: Link) -> str:
    spec_hint = f" ({link.cue})" if link.cue else ""
    source = f"tag in {_TAG_SOURCES[link.note.place]}; " * (link.resolution != "title")
    return f"{'inferred: ' * link.inferred}{source}{_RESOLUTIONS[link.resolution]}{spec_hint}"


def describe_gap(item: TracedItem) -> str:
    """Return why `item` is a gap, on one line, or "" if its status is explanation enough."""
    if item.candidates:
        best, other_count = item.candidates[0], len(item.candidates) - 1
        description = f"likely {best.name} ({format_location(best.path, best.line)})"
        return description + f", and {other_count} more" * bool(other_count)
    if item.status == "unconfirmed" and not item.criteria:
        return f"{item.links[0].test.name}: {describe_link(item.links[0])}"
    tests = (link.test for link in item.links if link.test.outcome == item.status)
    if test := next(tests, None):
        return f"{test.name}: {get_first_line(test.why)}" if test.why else test.name
    if criterion_ids := [
        criterion.item.id for criterion in item.criteria if criterion.status == item.status
    ]:
        return f"Through {', '.join(criterion_ids)}"
    return f"The mark is invalid ({format_exemption(item)})" if item.item.mark else ""


def get_first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
