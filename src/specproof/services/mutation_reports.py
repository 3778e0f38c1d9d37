"""`--mutations`: reads mutation reports, and attaches their verdicts to a matrix."""

import posixpath
from collections.abc import Sequence
from difflib import SequenceMatcher

from specproof.languages import registry
from specproof.linking.test_ids import collect_tests
from specproof.matching.pipeline import create_matcher
from specproof.model.errors import InputError
from specproof.model.findings import Finding
from specproof.model.matrix import Matrix, TracedItem, TracedSpec, TracedTest
from specproof.model.mutation import MutationVerdict
from specproof.mutation.evidence import MutationEvidence, merge_lines
from specproof.mutation.report import MutationReport, ReportedTest, parse_report
from specproof.mutation.sources import split_lines
from specproof.mutation.stryker import complete_report
from specproof.mutation.verdicts import judge_criterion
from specproof.project.decoding import decode_text
from specproof.project.file_digests import compute_digests, list_differences, list_test_inputs
from specproof.project.git import list_changes
from specproof.project.project import Project
from specproof.project.settings import Settings
from specproof.rules.lint import apply_suppressions
from specproof.rules.mutation import RULES, MutationContext
from specproof.services.trace import TraceOptions, build_matrix

_PRECEDENCE = ("effective", "weak", "unreached", "unknown")
"""If several reports judge a criterion, the first of these strengths applies."""


def check_mutations(project: Project, matrix: Matrix, paths: Sequence[str]) -> list[Finding]:
    """Set `TracedItem.mutation` from the reports at `paths`, and return the findings."""
    reports, stale_reports = _load_reports(project, matrix, paths)
    _attach_verdicts(matrix, reports, is_complete=not stale_reports)
    context = MutationContext(list_testable_items(matrix.specs), stale_reports)
    return _run_rules(matrix, context, project.settings)


def review_mutations(
    project: Project, base: Project, commit: str, specs: Sequence[str], paths: Sequence[str]
) -> list[Finding]:
    """Return the findings on what changed since `commit`, at which `base` was opened."""
    matrix = build_matrix(project, TraceOptions(specs, stage="links"))
    reports, stale_reports = _load_reports(project, matrix, paths)
    _attach_verdicts(matrix, reports, is_complete=not stale_reports)
    changed_lines = find_changed_lines(project, commit)
    unexecuted = {
        (path, line)
        for evidence in reports
        for path, line in evidence.list_statement_lines()
        if line in changed_lines.get(path, ())
        and not any((path, line) in other.mask_by_line for other in reports)
    }
    items = [
        item
        for item in list_testable_items(matrix.specs)
        if is_item_edited(item, changed_lines)
        or any(
            not changed_lines.get(code.path, set()).isdisjoint(range(code.line, code.end_line + 1))
            for code in (item.mutation.own_code if item.mutation else ())
        )
    ]
    return _run_rules(
        matrix, MutationContext(items, stale_reports, merge_lines(unexecuted)), base.settings
    )


def _run_rules(matrix: Matrix, context: MutationContext, settings: Settings) -> list[Finding]:
    findings = list(RULES.run_rules(context, settings))
    apply_suppressions(findings, [traced.spec for traced in matrix.specs])
    return findings


def list_testable_items(specs: Sequence[TracedSpec]) -> list[TracedItem]:
    return [item for spec in specs for item in spec.items if item.gated and item.links]


def find_changed_lines(project: Project, commit: str) -> dict[str, set[int]]:
    """Return the added and edited lines of each source file and spec that differs from `commit`."""
    base_tree = project.open_at_commit(commit).tree
    changed_lines = {}
    for path, status in list_changes(project.root, commit).items():
        is_relevant = registry.detect_language(path) or path.lower().endswith(".md")
        if status != "D" and is_relevant and project.tree.is_file(path):
            old_lines = base_tree.read_bytes(path).splitlines() if status == "M" else []
            new_lines = project.tree.read_bytes(path).splitlines()
            changed_lines[path] = {
                # A deletion changes the line before it.
                *range(start + (start < end), end + 1)
                for tag, _, _, start, end in SequenceMatcher(
                    None, old_lines, new_lines
                ).get_opcodes()
                if tag != "equal"
            }
    return changed_lines


def is_item_edited(item: TracedItem, changed_lines: dict[str, set[int]]) -> bool:
    """Return whether the text of `item`, or the file of one of its tests, has changed."""
    lines = range(item.item.line, max(item.item.end_line, item.item.line) + 1)
    has_edited_text = not changed_lines.get(item.spec.path, set()).isdisjoint(lines)
    return has_edited_text or any(link.test.path in changed_lines for link in item.links)


def read_report(project: Project, path: str) -> MutationReport:
    if not project.tree.get_stat(path):
        raise InputError(f"{path}: no such mutation report. `specproof mutate` writes one")
    report = parse_report(path, _read_text(project, path))
    if report.specproof is None:
        _resolve_paths(project, path, report)
        complete_report(report)
    return report


def find_changed_input(project: Project, report: MutationReport, report_path: str) -> str | None:
    """Return the path of a file that has changed since `report` was written, if any has."""
    if record := report.specproof:
        digests = compute_digests(project.tree, list_test_inputs(project.tree))
        paths = set(list_differences(record.files, digests)) - {*record.outputs, report_path}
        # A new file that is not source is usually the output of another CI step.
        return min(
            filter(lambda path: path in record.files or registry.detect_language(path), paths),
            default=None,
        )
    sources = {path: file.source for path, file in report.test_files.items()}
    sources |= {path: file.source for path, file in report.files.items()}
    for path, source in sources.items():
        if source is not None and not (
            project.tree.is_file(path)
            and split_lines(_read_text(project, path)) == split_lines(source.lstrip("\ufeff"))
        ):
            return path
    return None


def build_evidence(matrix: Matrix, report: MutationReport) -> MutationEvidence:
    matcher = create_matcher(collect_tests(matrix.files), matrix.files, registry)
    tests_by_id = {test.id: test for test in matrix.all_tests}
    cases_by_test: dict[TracedTest, list[ReportedTest]] = {}
    for path, file in report.test_files.items():
        for case in file.tests:
            matches = matcher.find_tests(case.name, case.classname or path, path)
            if len(matches) == 1 and (test := tests_by_id.get(matches[0].id)):
                cases_by_test.setdefault(test, []).append(case)
    items = list_testable_items(matrix.all_specs)
    if record := report.specproof:
        items = [item for item in items if record.criteria.get(item.ref) == item.item.text]
    return MutationEvidence(report, items, cases_by_test)


def _load_reports(
    project: Project, matrix: Matrix, paths: Sequence[str]
) -> tuple[list[MutationEvidence], dict[str, str]]:
    """Return the current reports, and a changed file for each stale one."""
    reports, stale_reports = [], {}
    for path in map(project.get_relative_path, paths):
        report = read_report(project, path)
        if changed_path := find_changed_input(project, report, path):
            stale_reports[path] = changed_path
        else:
            reports.append(build_evidence(matrix, report))
    return reports, stale_reports


def _attach_verdicts(matrix: Matrix, reports: list[MutationEvidence], *, is_complete: bool) -> None:
    """If `is_complete`, an item that none of `reports` includes is `unknown`."""
    verdicts: dict[TracedItem, list[MutationVerdict]] = {
        item: [] for item in list_testable_items(matrix.specs)
    }
    unchanged_items = set()
    for criterion in (*evidence.criteria for evidence in reports):
        record = criterion.evidence.report.specproof
        if record and criterion.item.ref in record.unchanged_refs:
            unchanged_items.add(criterion.item)
        elif criterion.item in verdicts:
            verdicts[criterion.item].append(judge_criterion(criterion))
    for item, candidates in verdicts.items():
        if candidates:
            item.mutation = min(candidates, key=lambda verdict: _PRECEDENCE.index(verdict.strength))
        elif is_complete and item not in unchanged_items:
            item.mutation = MutationVerdict("unknown", _explain_absence(item, reports))


def _explain_absence(item: TracedItem, reports: list[MutationEvidence]) -> str:
    records = [record for evidence in reports if (record := evidence.report.specproof)]
    if any(record.criteria.get(item.ref, item.item.text) != item.item.text for record in records):
        return "its text has changed since `specproof mutate` ran"
    languages = {link.test.file.language for link in item.links if link.test.file}
    if len(records) == len(reports) and not any(
        registry.get_language(name).mutation for name in languages
    ):
        return "`specproof mutate` runs only pytest tests"
    return "none of its tests is in the mutation report"


def _resolve_paths(project: Project, report_path: str, report: MutationReport) -> None:
    """Make the paths in `report`, which start at a package's directory, start at the root."""
    first_path = next(iter(report.files), "")
    directories = [
        path.removesuffix(first_path)
        for path in project.tree.paths
        if f"/{path}".endswith(f"/{first_path}")
    ]
    # The report is usually inside its package.
    directory = max(filter(report_path.startswith, directories), key=len, default=None)
    if directory is None:
        directory = directories[0] if len(directories) == 1 else ""
    report.files = {posixpath.join(directory, path): file for path, file in report.files.items()}
    report.test_files = {
        path and posixpath.join(directory, path): file for path, file in report.test_files.items()
    }


def _read_text(project: Project, path: str) -> str:
    return decode_text(path, project.tree.read_bytes(path), is_strict=False)
