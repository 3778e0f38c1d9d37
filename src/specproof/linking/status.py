"""Computes each item's status, and whether the gate evaluates the item."""

import re
import time
from collections.abc import Callable, Iterable

from specproof.ids.normalize import normalize_id
from specproof.linking.item_index import ItemIndex
from specproof.model.matrix import (
    NON_GAP_STATUSES,
    STATUSES,
    Link,
    Status,
    TracedItem,
    TracedSpec,
    TracedTest,
)

_STATUS_RANKS = frozendict({status: rank for rank, status in enumerate(STATUSES)})
_NOT_EXECUTED = ("not-run", "skipped")


def attach_links(tests: Iterable[TracedTest]) -> None:
    """Add the links of `tests` to their target items, except those of scaffold placeholders."""
    for test in tests:
        if len(test.links) > 1:
            test.links = _deduplicate_links(test.links)
        if test.source is None or test.source.body != "placeholder":
            for link in test.links:
                link.target.links.append(link)


def set_statuses(index: ItemIndex, cover: str) -> None:
    """Set `status` and `gated` on each item in `index`. `cover` is the setting of that name."""
    today = time.strftime("%Y-%m-%d")
    has_requirement_chains = False
    for spec in index.specs:
        for traced_item in spec.items:
            traced_item.status = _get_direct_status(traced_item, today)
        has_requirement_chains |= _attach_to_requirements(spec, index)
        if spec.spec.state == "live":
            for traced_item in _select_gated_items(spec, cover):
                item = traced_item.item
                traced_item.gated = item.needs_test and not item.removed
    _exclude_copied_stories([spec for spec in index.specs if spec.spec.dialect == "bmad"])
    cited_requirements = [
        requirement
        for spec in index.specs
        for requirement in spec.requirements
        if requirement.criteria
    ]
    _propagate_statuses(cited_requirements, has_requirement_chains)


def ungate_deselected_items(
    specs: list[TracedSpec], is_selected: Callable[[TracedTest], bool]
) -> int:
    """Ungate the items whose only gap is tests that fail `is_selected`. Return their count."""

    def is_deselected(item: TracedItem) -> bool:
        tests = (
            link.test
            for link in item.links
            if link.is_deciding and link.test.outcome not in NON_GAP_STATUSES
        )
        criteria_with_gaps = (
            criterion
            for criterion in item.criteria
            if criterion.status not in NON_GAP_STATUSES and not criterion.criteria
        )
        return (
            item.status in _NOT_EXECUTED
            and all(test.outcome in _NOT_EXECUTED and not is_selected(test) for test in tests)
            and all(map(is_deselected, criteria_with_gaps))
        )

    items = [item for spec in specs for item in spec.items if item.gated and is_deselected(item)]
    for item in items:
        item.gated = False
    return len(items)


def _deduplicate_links(links: list[Link]) -> list[Link]:
    """Return one link for each target: the first that is not inferred, else the first."""
    links_by_target: dict[TracedItem, Link] = {}
    for link in links:
        previous = links_by_target.get(link.target)
        if previous is None or (previous.inferred and not link.inferred):
            links_by_target[link.target] = link
    return list(links_by_target.values())


def _select_gated_items(spec: TracedSpec, cover: str) -> list[TracedItem]:
    """Return the items of the kind that `cover` selects, or of the other kind if there are none."""
    if cover == "both":
        return spec.criteria + spec.requirements
    if cover == "requirements" or all(criterion.item.removed for criterion in spec.criteria):
        return spec.requirements or spec.criteria
    return spec.criteria


def _exclude_copied_stories(specs: list[TracedSpec]) -> None:
    """Ungate the criteria of each story in an epic, if the story has a file of its own."""
    story_files = {
        spec: (_get_project_prefix(spec), match[1])
        for spec in specs
        if spec.spec.state == "live"
        and spec.criteria
        and (match := re.match(r"\W*Story (\d+\.\d+[a-z]?)\b", spec.spec.title))
    }
    stories = set(story_files.values())
    for epic in (spec for spec in specs if spec not in story_files):
        prefix = _get_project_prefix(epic)
        for criterion in epic.criteria:
            if (prefix, criterion.item.story) in stories:
                criterion.gated = False


def _get_project_prefix(spec: TracedSpec) -> str:
    """Return the path of the package that `spec` documents, since each numbers its own stories."""
    return re.split(r"(?:^|/)(?:docs?|_bmad-output|stories)/|[^/]*$", spec.spec.path)[0]


def _get_direct_status(traced_item: TracedItem, today: str) -> Status:
    """Return the status from the item's direct links, else from an exemption valid `today`."""
    if outcomes := [link.test.outcome for link in traced_item.links if link.is_deciding]:
        return outcomes[0] if len(outcomes) == 1 else _get_worst_status(outcomes)
    exemption = traced_item.item.mark
    if exemption and not exemption.find_error(today):
        return exemption.kind
    return "unconfirmed" if traced_item.links else "untested"


def _get_worst_status(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=_STATUS_RANKS.__getitem__)


def _attach_to_requirements(spec: TracedSpec, index: ItemIndex) -> bool:
    """Add each item of `spec` to the requirements that it cites.

    Return whether a requirement cites another, as in OpenFastTrace.
    """
    local_requirements = {traced.item.id: traced for traced in reversed(spec.requirements)}
    has_requirement_chains = False
    for citing in spec.criteria + spec.requirements:
        for raw_id in () if citing.item.removed else citing.item.requirements:
            cited = local_requirements.get(raw_id) or _find_cited_item(raw_id, spec, index)
            if cited and cited.item.kind == "requirement" and cited is not citing:
                cited.criteria.append(citing)
                has_requirement_chains |= citing.item.kind == "requirement"
    return has_requirement_chains


def _find_cited_item(raw_id: str, spec: TracedSpec, index: ItemIndex) -> TracedItem | None:
    """Return the item with `raw_id` in `spec`, else in the only other spec that defines it."""
    items_by_spec = index.get_items_by_spec(normalize_id(raw_id))
    if spec.spec.key in items_by_spec:
        return items_by_spec[spec.spec.key][0]
    return next(iter(items_by_spec.values()))[0] if len(items_by_spec) == 1 else None


def _propagate_statuses(requirements: list[TracedItem], has_requirement_chains: bool) -> None:
    """Set each requirement's status from the items that cite it, in topological order.

    Requirements in a citation cycle keep their direct status.
    """
    pending_counts = dict.fromkeys(requirements, 0)
    parents: dict[TracedItem, list[TracedItem]] = {}
    for requirement in requirements if has_requirement_chains else ():
        for child in requirement.criteria:
            pending_counts[requirement] += bool(child.criteria)
            parents.setdefault(child, []).append(requirement)
    queue = [requirement for requirement, count in pending_counts.items() if not count]
    for requirement in queue:
        statuses = [child.status for child in requirement.criteria]
        if any(link.is_deciding for link in requirement.links):
            statuses.append(requirement.status)
        requirement.status = _get_worst_status(statuses)
        for parent in parents.get(requirement, ()):
            pending_counts[parent] -= 1
            if not pending_counts[parent]:
                queue.append(parent)
