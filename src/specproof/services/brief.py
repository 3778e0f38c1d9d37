"""`brief`: the context that a new agent session reads instead of a chat history."""

import re
import shlex
from collections.abc import Sequence

from specproof.approvals.protected_paths import APPROVALS_DIRECTORY, find_protected_paths
from specproof.approvals.sections import read_spec_lines
from specproof.model.errors import InputError
from specproof.model.matrix import TracedSpec
from specproof.model.specs import Spec
from specproof.project.default_base import find_default_base
from specproof.project.project import Project
from specproof.project.run_manifest import list_current_reports
from specproof.reporters.templating import render_template
from specproof.rules.approvals import report_drifts
from specproof.services.assertions import attach_assertions
from specproof.services.gaps import find_untested_items
from specproof.services.spec_states import mark_shipped_items, set_lifecycle_states
from specproof.services.suggest.related_documents import find_related_documents
from specproof.services.trace import TraceOptions, build_matrix
from specproof.text.token_estimate import estimate_tokens

_SECTION_KINDS_BY_ROLE = frozendict(
    tests=("goal", "out-of-scope", "design"),
    implement=("goal", "out-of-scope", "design", "plan"),
    review=("goal", "out-of-scope", "design", "plan"),
)
_MAX_LISTED_PATHS = 30


def build_brief(project: Project, spec_name: str, role: str, junit: Sequence[str] = ()) -> str:
    """Return the Markdown brief on the spec `spec_name` for an agent with `role`.

    Without `junit`, the results are those of the last `run`, if it is current.
    """
    return append_token_estimate(render_spec_brief(project, spec_name, role, junit))


def append_token_estimate(text: str) -> str:
    return f"{text}\nThis brief is about {estimate_tokens(text):,} tokens.\n"


def render_spec_brief(
    project: Project,
    spec_name: str,
    role: str,
    junit: Sequence[str],
    base_ref: str | None = None,
    template_project: Project | None = None,
) -> str:
    junit = junit or list_current_reports(project.tree)
    matrix = build_matrix(project, TraceOptions((spec_name,), junit, None if junit else "links"))
    if len(matrix.specs) > 1:
        raise InputError(f"a brief is for one spec, but {spec_name} matches {len(matrix.specs)}")
    traced_spec = matrix.specs[0]
    spec = traced_spec.spec
    states = set_lifecycle_states(project, matrix)
    mark_shipped_items(project, matrix)
    attach_assertions(project, (link.test for item in traced_spec.items for link in item.links))
    approval = states.get_approval(traced_spec)
    approved_tests = approval.tests if approval and approval.guards_tests else []
    paths = _list_protected_paths(project, traced_spec)
    # The keyword names are public: custom templates read them.
    return render_template(
        f"brief/{role}.md",
        template_project or project,
        spec=spec,
        key=shlex.quote(spec.key),
        base=shlex.quote(base_ref or find_default_base(project.root)),
        state=traced_spec.lifecycle_state,
        suspect=[traced for traced in traced_spec.items if traced.is_suspect],
        decisions=_extract_sections(project, spec, _SECTION_KINDS_BY_ROLE[role]),
        companions=find_related_documents(project.tree, spec),
        requirements=[traced for traced in traced_spec.requirements if not traced.item.removed],
        criteria=[traced for traced in traced_spec.criteria if not traced.item.removed],
        untested=find_untested_items(traced_spec),
        has_results=bool(matrix.reports),
        approval=approval,
        approved={test.id for test in approved_tests},
        drift=report_drifts(states.get_drifts(traced_spec), project.settings),
        protected=paths[:_MAX_LISTED_PATHS],
        more_protected=len(paths[_MAX_LISTED_PATHS:]),
    )


def _list_protected_paths(project: Project, spec: TracedSpec) -> list[str]:
    """Return the protected paths, with those of `spec` first so that truncation retains them."""
    spec_paths = {spec.spec.path, *(link.test.path for item in spec.items for link in item.links)}
    paths = (
        path
        for path in find_protected_paths(project.root)
        if not path.startswith(APPROVALS_DIRECTORY)
    )
    return sorted(paths, key=lambda path: path not in spec_paths)


def _extract_sections(
    project: Project, spec: Spec, kinds: tuple[str, ...]
) -> list[tuple[str, list[str]]]:
    """Return the title and source lines of each section of `spec` that has one of `kinds`.

    The context section replaces a missing goal section.
    """
    lines = read_spec_lines(project.tree, spec)
    sections = [section for section in spec.sections if not section.empty]
    if all(section.kind != "goal" for section in sections):
        kinds = (*kinds, "context")
    excerpts = []
    for section in sections:
        if section.kind in kinds:
            body = "\n".join(lines[section.line : section.end_line])
            body = re.sub(r"\A[=-]{3,}\n|(?<=\n\n)\n+", "", body).strip()
            excerpts.append((section.kind.replace("-", " ").capitalize(), body.split("\n")))
    return excerpts
