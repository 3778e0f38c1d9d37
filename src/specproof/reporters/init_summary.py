"""The output of `init`: what the project contains, and the next steps."""

import shlex
from collections.abc import Iterator

from specproof.model.summaries import InitSummary
from specproof.text.formatting import format_count

_MIN_GAPS_FOR_BASELINE = 10


def format_init_summary(summary: InitSummary) -> list[str]:
    cited_kinds = ", ".join(
        f"{kind} ids ({format_count(total, 'test')})"
        for kind, total in summary.cited_kind_counts.items()
    )
    return [
        f"Specs:      {_format_counts(summary.dialect_counts)}",
        f"Tests:      {_format_counts(summary.language_counts)}",
        *_iter_unsupported_lines(summary.unsupported_file_counts),
        f"Tests cite: {cited_kinds or 'nothing'}",
        f"Runners:    {', '.join(runner.name for runner in summary.runners) or 'none recognised'}",
        "",
        _format_outcome(summary),
        "",
        *_iter_next_steps(summary),
    ]


def _iter_unsupported_lines(file_counts: dict[str, int]) -> Iterator[str]:
    if file_counts:
        counts = (format_count(total, f"{name} test file") for name, total in file_counts.items())
        yield f"Not parsed: {', '.join(counts)}"
        yield "            Put ids in their tests' names, and pass their JUnit report with --junit."


def _format_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{total:,} {name}" for name, total in counts.items()) or "none"


def _format_outcome(summary: InitSummary) -> str:
    if not summary.is_saved:
        return f"{summary.settings_path} already contains settings, and was not changed."
    outcome = f"Wrote {summary.settings_path}."
    if summary.gates_requirements:
        outcome += " It gates on requirements, since those are what the tests cite."
    return outcome


def _iter_next_steps(summary: InitSummary) -> Iterator[str]:
    if not summary.dialect_counts:
        yield "Next, write a spec:  specproof new KEY"
        if summary.language_counts:
            yield "With no spec, this already catches weakened tests:  specproof review --base main"
        return
    yield "Next, see the matrix:  specproof report"
    if summary.gap_count and summary.orphan_count:
        yield "To find the tests that lack only a tag:  specproof suggest --interactive"
    if summary.gap_count >= _MIN_GAPS_FOR_BASELINE and not summary.has_baseline:
        yield (
            f"{format_count(summary.gap_count, 'item')} have no tagged test. "
            "To record them in a baseline, "
            "and fail only on new gaps:\n  specproof check --baseline gaps.json --update-baseline\n"
            'Then add `baseline = "gaps.json"` to the settings.'
        )
    if summary.runners:
        yield from ("To run the tests and the gate:  specproof run", "", "Or, as separate steps:")
        yield from (f"  {runner.command}" for runner in summary.runners)
        options = (f"--junit {shlex.quote(runner.report_path)}" for runner in summary.runners)
        yield f"  specproof check {' '.join(options)}"
