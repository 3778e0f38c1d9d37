"""Links specs, tests and JUnit results into a matrix."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from specproof.languages import registry
from specproof.linking.item_index import ItemIndex
from specproof.linking.linker import Linker
from specproof.linking.resolver import TagResolver
from specproof.linking.status import attach_links, set_statuses, ungate_deselected_items
from specproof.linking.tag_parser import TagParser
from specproof.linking.test_ids import collect_tests
from specproof.matching.pipeline import match_results, split_sourceless_failures
from specproof.model.errors import InputError
from specproof.model.matrix import Matrix, Stage, TracedItem, TracedSpec, TracedTest
from specproof.model.specs import Spec
from specproof.project.globs import make_test_matcher
from specproof.project.project import Project
from specproof.services.load import (
    collect_specs,
    read_documents,
    read_reports,
    read_sources,
    select_specs,
)
lazy from specproof.linking.approved_links import ApprovedTargets, confirm_approved_links
lazy from specproof.services.approved_tests import load_approved_test_ids
lazy from specproof.services.spec_states import mark_shipped_items


class TraceOptions(Struct, frozen=True):
    specs: Sequence[str] = ()
    """Spec keys, files or directories. Empty selects every spec."""
    junit: Sequence[str] = ()
    """JUnit files, directories or globs. Empty means the `junit` setting."""
    stage: Stage | None = None
    """None means `green` if there are reports, and otherwise `links`."""
    tests: Sequence[str] = ()
    """Globs for the test files that ran. Empty means all of them."""
    require_spec: bool = True
    """Whether a project with no spec is an `InputError`."""


def build_matrix(project: Project, options: TraceOptions | None = None) -> Matrix:
    """Return the matrix of the specs, tests and results in `project` that `options` selects."""
    options = options or TraceOptions()
    report_patterns = [
        project.get_relative_path(path) for path in options.junit
    ] or project.settings.junit
    stage = options.stage or ("green" if report_patterns else "links")
    if stage != "links" and not report_patterns:
        raise InputError(
            f"the {stage} stage needs test results: use `specproof run`, or give --junit PATH. "
            "If the tests do not compile yet, use --stage links"
        )
    documents = read_documents(project, options.specs)
    specs = collect_specs(documents)
    selected = select_specs(specs, project, options.specs) if specs or options.require_spec else []
    if stage == "red" and len(specs) > 1 and not options.specs:
        raise InputError(f"the red stage checks one task: name its spec, such as {specs[-1].key}")
    files = read_sources(project)
    reports = None if stage == "links" else read_reports(project, report_patterns)

    index = ItemIndex([_make_traced_spec(spec) for spec in specs])
    referenced_files = {
        path: document.referenced_files
        for path, document in documents.items()
        if document.referenced_files
    }
    tag_parser = TagParser(index, project.settings.id_patterns)
    tests = collect_tests(files)
    approved_targets = (
        ApprovedTargets(index, tests, lambda: load_approved_test_ids(project.tree))
        if has_approvals(project)
        else None
    )
    resolver = TagResolver(index, files, referenced_files, approved_targets)
    # A commit's specs may differ, and would replace the working tree's entries.
    cache_dir = None if project.is_historical else project.tree.cache_dir
    linker = Linker(tag_parser, resolver, registry, cache_dir)
    linker.link_sources(files, tests)
    tests, failures = match_results(tests, files, reports, registry)
    if reports:
        linker.link_cases(tests)
        tests, unmatched_failures = split_sourceless_failures(tests)
        failures += unmatched_failures
    linker.save_cache()
    has_inferred_links = any(link.inferred for test in tests for link in test.links)
    if has_inferred_links or any(test.overridden_links for test in tests):
        confirm_approved_links(tests, load_approved_test_ids(project.tree))
    attach_links(tests)
    set_statuses(index, project.settings.cover)

    matrix = Matrix(stage, index.specs, tests, files, reports or [], failures, linker.broken_tags)
    matrix.all_specs, matrix.all_tests = index.specs, tests
    if not (options.specs or project.settings.specs):
        matrix.skipped_paths = [path for path, file in documents.items() if file.is_excluded]
    if len(selected) < len(specs):
        _narrow_matrix(matrix, {spec.key for spec in selected})
    elif options.specs:  # The orphans of a named spec do not depend on the other specs.
        paths = {test.path for test in tests if test.links}
        matrix.tests = [test for test in tests if test.path in paths or not test.orphan]
    if options.tests:
        matrix.excluded_criterion_count = ungate_deselected_items(
            matrix.specs, _compile_test_globs(options.tests, tests)
        )
    if stage == "red" and has_approvals(project):
        mark_shipped_items(project, matrix)
    return matrix


def has_approvals(project: Project) -> bool:
    return (project.root / ".specproof" / "approved").is_dir()


def _make_traced_spec(spec: Spec) -> TracedSpec:
    return TracedSpec(
        spec,
        [TracedItem(spec, item) for item in spec.requirements],
        [TracedItem(spec, item) for item in spec.criteria],
        [TracedItem(spec, item) for item in spec.extras],
    )


def _narrow_matrix(matrix: Matrix, keys: set[str]) -> None:
    """Retain the specs with `keys`, their tests, and the orphans and broken tags in those files."""
    linked_tests = {
        test for test in matrix.tests if any(link.target.spec.key in keys for link in test.links)
    }
    paths = {test.path for test in linked_tests}
    other_keys = {traced.spec.key for traced in matrix.specs} - keys
    matrix.is_filtered = True
    matrix.specs = [traced for traced in matrix.specs if traced.spec.key in keys]
    matrix.tests = [
        test
        for test in matrix.tests
        if test in linked_tests or (test.orphan and test.path in paths)
    ]
    # Tags with the same id share one tuple of up to thousands of candidates: scan each once.
    candidate_tuples = {id(tag.candidates): tag.candidates for tag in matrix.broken_tags}
    has_selected_candidate = {
        identity: any(ref.partition("#")[0] in keys for ref in refs)
        for identity, refs in candidate_tuples.items()
    }
    matrix.broken_tags = [
        tag
        for tag in matrix.broken_tags
        if (tag.path in paths and tag.spec_key not in other_keys)
        or tag.spec_key in keys
        or has_selected_candidate[id(tag.candidates)]
    ]


def _compile_test_globs(
    globs: Sequence[str], tests: list[TracedTest]
) -> Callable[[TracedTest], bool]:
    """Return a predicate for `globs`, each of which must match one of `tests`."""
    for glob in globs:
        if not any(map(make_test_matcher([glob]), tests)):
            raise InputError(f"--tests {glob} matches no test. Globs start at the project root")
    return make_test_matcher(globs)
