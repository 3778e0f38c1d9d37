"""Rules on a spec's structure: ids, citations, marks and sections."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cached_property
from itertools import islice

from specproof.ids.normalize import normalize_id
from specproof.model.findings import Finding, RelatedLocation
from specproof.model.specs import Item, Observation, SectionKind, Spec
from specproof.project.settings import Settings
from specproof.rules.registry import RuleSet
lazy from specproof.text.close_matches import format_suggestion


class LintContext:
    """The specs to lint, and all specs of the project."""

    def __init__(self, specs: list[Spec], every: list[Spec], settings: Settings) -> None:
        self.specs = [spec for spec in specs if spec.state != "archived"]
        self.all_specs, self.settings = every, settings

    @cached_property
    def requirement_ids(self) -> dict[str, str]:
        """The id of every requirement in the project, by key."""
        return {item.key: item.id for spec in self.all_specs for item in spec.requirements}

    def iter_observations(self, *kinds: str) -> Iterator[tuple[Spec, Observation]]:
        return (
            (spec, observation)
            for spec in self.specs
            for observation in spec.remarks
            if observation.kind in kinds
        )


def make_item_finding(spec: Spec, item: Item, message: str, hint: str) -> Finding:
    return Finding(message, spec.path, item.line, hint, f"{spec.key}#{item.id}")


RULES = RuleSet[LintContext]("Spec structure")

UNSUPPRESSIBLE_RULES = (
    "no-items",
    "duplicate-id",
    "misplaced-item",
    "unclosed-block",
    "bad-waiver",
)
"""Rules that no comment in a spec can suppress, because each detects a lost criterion."""

_DIALECTS_WITHOUT_CITATIONS = ("speckit", "bmad", "oft", "inline")
_HEADINGS: dict[SectionKind, str] = {
    "context": "Context",
    "goal": "Goal",
    "requirements": "Requirements",
    "out-of-scope": "Out of scope",
    "design": "Design",
    "criteria": "Acceptance criteria",
    "plan": "Plan",
}
_UNFILLED = re.compile(r"[*_\[]*+(?:TODO[*_\]]*+ ?(?:[:：]|\.?$)|(?:TBD|tbd|待定|待补充)[\W_]*+$)")


@RULES.rule("error")
def no_items(context: LintContext) -> Iterator[Finding]:
    """A spec has no requirement and no criterion.

    With no item, the gate would pass whatever the tests do.

        ## Things to check
        The third request gets status 200.

    List the items under `## Requirements` or `## Acceptance criteria`. For a heading of your
    own, add it to the `labels` setting.
    """
    for spec in context.specs:
        # An OpenSpec delta that only renames has nothing to list.
        if not spec.requirements and not spec.criteria and spec.dialect != "openspec":
            hint = "list them under `## Acceptance criteria`, as `- AC-1: ...`"
            finding = Finding(
                "this spec has no requirement or criterion", spec.path, 1, hint, spec.key
            )
            yield _lower_severity_for_draft(finding, spec)


def _lower_severity_for_draft(error: Finding, spec: Spec) -> Finding:
    error.severity = "warning" if spec.state == "draft" else None
    return error


@RULES.rule("error")
def duplicate_id(context: LintContext) -> Iterator[Finding]:
    """Two items of one spec have the same id.

    One test would seem to prove both. `AC-2`, `AC2` and `ac_02` are one id.

        - AC-2: The fourth request gets status 429.
        - AC-2: A request after 60 seconds gets status 200.

    Give the newer item an id that the spec has never used.
    """
    for spec in context.specs:
        items = spec.requirements + spec.criteria
        if len({item.key for item in items}) == len(items):
            continue
        first_by_key: dict[str, Item] = {}
        for item in sorted(items, key=lambda item: item.line):
            # OpenSpec replaces a requirement by removing it and adding it again.
            if (
                not item.removed
                and (previous := first_by_key.setdefault(item.key, item)) is not item
            ):
                message = f"{item.id} is already defined on line {previous.line}"
                finding = make_item_finding(
                    spec, item, message, f"give this {item.kind} an id of its own"
                )
                finding.related = (RelatedLocation(spec.path, previous.line, "first defined here"),)
                yield finding


@RULES.rule("error")
def misplaced_item(context: LintContext) -> Iterator[Finding]:
    """An id is defined outside its section, or inside another item.

    The item is not in the matrix, so nothing would ask for its test.

        ## Rollout
        - AC-4 (REQ-1): A request after 60 seconds gets status 200.

    Move it into its section, or make the heading above it a sub-heading of that section. To
    mention an id that lives elsewhere, do not begin the line with it.
    """
    for spec, observation in context.iter_observations("stray-criterion", "stray-requirement"):
        section = _HEADINGS["criteria" if observation.kind == "stray-criterion" else "requirements"]
        message = (
            f"{observation.text} looks like a definition, but is outside the {section} section"
        )
        hint = f"move it under {section}; if it only cites something, begin the line otherwise"
        yield Finding(message, spec.path, observation.line, hint, f"{spec.key}#{observation.text}")
    for spec, observation in context.iter_observations("stray-inside"):
        message = f"{observation.text} looks like a definition, but is part of other text"
        hint = f"give it a list item of its own: `- {observation.text}: ...`"
        yield Finding(message, spec.path, observation.line, hint, f"{spec.key}#{observation.text}")


@RULES.rule("error")
def unclosed_block(context: LintContext) -> Iterator[Finding]:
    """A code fence or a comment is never closed.

    Markdown hides the rest of the file in it, with any criteria there. Where no item is hidden,
    this is a warning.

        <!-- ask about the limit
        - AC-4: A request after 60 seconds gets status 200.

    Close it where it should end.
    """
    for spec, observation in context.iter_observations("unclosed", "unclosed-prose"):
        message = f"this {observation.text} is not closed, and hides what follows"
        finding = Finding(
            message, spec.path, observation.line, "close it where it should end", spec.key
        )
        finding.severity = None if observation.kind == "unclosed" else "warning"
        yield finding


@RULES.rule("error")
def dangling_reference(context: LintContext) -> Iterator[Finding]:
    """An item cites a requirement that is not defined.

    The requirement that was meant seems to lack this criterion. Where a spec defines no ids of
    that family itself, any spec may define it; if no spec has the family, this is a warning.

        - REQ-1: Each key may make 3 requests a minute.
        - AC-1 (REQ-7): The fourth request gets status 429.

    Correct the id, or add the requirement.
    """
    for spec in context.specs:
        defined_ids = {item.id for item in spec.requirements}
        citing = [
            item
            for item in spec.criteria + spec.requirements
            if not defined_ids.issuperset(item.requirements)
        ]
        if not citing:
            continue
        findings = list(_iter_dangling_references(spec, citing, context))
        # Where the requirements are kept outside the project, one warning says so.
        external_warnings = [finding for finding in findings if finding.severity][:1]
        yield from [finding for finding in findings if not finding.severity] + external_warnings


def _iter_dangling_references(
    spec: Spec, citing: list[Item], context: LintContext
) -> Iterator[Finding]:
    local_ids = {item.key: item.id for item in spec.requirements + spec.extras}
    families = {_get_id_family(key) for key in local_ids} if spec.dialect != "oft" else set()
    has_requirements_section = spec.dialect == "plain" and any(
        section.kind == "requirements" for section in spec.sections
    )
    for item in citing:
        for cited in item.requirements:
            key = normalize_id(cited)
            visible_ids = local_ids if _get_id_family(key) in families else context.requirement_ids
            if key in local_ids or key in visible_ids:
                continue
            prefix = key.partition("-")[0]
            similar_ids = list(
                islice(
                    (
                        visible_ids[other_key]
                        for other_key in visible_ids
                        if other_key.startswith(prefix)
                    ),
                    500,
                )
            )
            hint = format_suggestion(cited, similar_ids or islice(local_ids.values(), 500))
            message = f"{item.id} cites {cited}, which is not defined"
            finding = make_item_finding(
                spec, item, message, hint or f"define {cited}, or correct the citation"
            )
            finding.severity = None if similar_ids or has_requirements_section else "warning"
            yield finding


def _get_id_family(key: str) -> str:
    """Return the non-numeric prefix of `key`: `REQ-AUTH` for `REQ-AUTH-3`."""
    return re.split(r"-\d", key, maxsplit=1)[0]


@RULES.rule("error")
def requirement_without_criterion(context: LintContext) -> Iterator[Finding]:
    """No criterion cites a requirement, in a spec whose criteria cite others.

    Every criterion can pass while this requirement is not built.

        - REQ-2: A request needs an API key.
        - AC-1 (REQ-1): The fourth request gets status 429.

    Add a criterion that cites it, or mark it `[waived: reason]` or `[manual: how]`.
    """
    for spec in context.specs:
        cited = {name for item in spec.criteria for name in item.requirements}
        if not cited or spec.dialect in _DIALECTS_WITHOUT_CITATIONS:
            continue
        uncited = [item for item in spec.requirements if item.id not in cited]
        keys = {normalize_id(name) for name in cited} if uncited else set()
        groups = tuple(f"{item.key}-" for item in spec.extras if item.key in keys)
        has_explicit_ids = any(not item.implied for item in spec.requirements)
        for item in uncited:
            if not (item.key in keys or item.key.startswith(groups) or item.mark or item.removed):
                hint = {
                    "openspec": "add a `#### Scenario: ...` under it",
                    "kiro": "add a numbered list under `#### Acceptance Criteria`",
                }.get(spec.dialect, f"add one, as `- AC-n ({item.id}): ...`")
                finding = make_item_finding(
                    spec, item, f"{item.id} has no acceptance criterion", hint
                )
                finding = _lower_severity_for_draft(finding, spec)
                # Among requirements with ids, a bullet without one cannot be cited.
                if item.implied and has_explicit_ids:
                    finding.severity = "warning"
                yield finding


@RULES.rule("error")
def bad_waiver(context: LintContext) -> Iterator[Finding]:
    """A `[waived]` or `[manual]` mark gives no reason, has expired, or has an invalid date.

    The mark records a decision to have no test. Without a reason, or past its date, it is
    invalid and the item is untested.

        - AC-3: Limits survive a restart. [waived]

    Write `[waived: reason]`, `[waived: reason, until 2030-06-30]` or `[manual: how]`.
    """
    today = date.today().isoformat()
    for spec in context.specs:
        for item in spec.requirements + spec.criteria:
            if (
                (exemption := item.mark)
                and not item.removed
                and (error_kind := exemption.find_error(today))
            ):
                value_name = "reason" if exemption.kind == "waived" else "how"
                problem, hint = {
                    "no-reason": ("gives no reason", f"write `[{exemption.kind}: {value_name}]`"),
                    "bad-date": (
                        f"has the invalid date `{exemption.until}`",
                        "write `until YYYY-MM-DD`",
                    ),
                    "expired": (f"expired on {exemption.until}", "add a test, or set a new date"),
                }[error_kind]
                yield make_item_finding(
                    spec, item, f"the `{exemption.kind}` mark of {item.id} {problem}", hint
                )


@RULES.rule("error")
def unfilled_item(context: LintContext) -> Iterator[Finding]:
    """A requirement or criterion is still a template placeholder.

    It asks for nothing, so any test would satisfy it. In a draft this is a warning.

        - AC-1 (REQ-1): TODO: one input, and the result that a test can observe.

    Write the item, or delete it.
    """
    for spec in context.specs:
        for item in spec.requirements + spec.criteria:
            if is_unfilled(item):
                finding = make_item_finding(
                    spec, item, f"{item.id} is not written yet", "write it, or delete it"
                )
                yield _lower_severity_for_draft(finding, spec)


def is_unfilled(item: Item) -> bool:
    return not item.text or (item.text[0] in "Tt待*_[" and bool(_UNFILLED.match(item.text)))


@RULES.rule("warning")
def uncited_requirements(context: LintContext) -> Iterator[Finding]:
    """A spec has requirements and criteria, and no criterion says which it proves.

    Nobody can then tell whether each requirement has a criterion.

        - REQ-1: Each key may make 3 requests a minute.
        - AC-1: The fourth request gets status 429.

    Cite the requirement after the id: `AC-1 (REQ-1): ...`.
    """
    for spec in context.specs:
        has_citations = spec.dialect in _DIALECTS_WITHOUT_CITATIONS or any(
            item.requirements for item in spec.criteria
        )
        if spec.requirements and spec.criteria and not has_citations:
            first = spec.criteria[0]
            hint = f"cite them, as in `{first.id} ({spec.requirements[0].id}): ...`"
            yield Finding("no criterion cites a requirement", spec.path, first.line, hint, spec.key)


@RULES.rule("warning")
def missing_section(context: LintContext) -> Iterator[Finding]:
    """A spec lacks a section that its dialect's template has.

    Out of scope matters most: it is what keeps an implementer from doing more than was asked.
    A plain spec always needs it, and needs the other six once it has all but one of the seven.

        # Rate limiting
        ## Acceptance criteria

    Add the section. `None.` is a fine Out of scope.
    """
    for spec in context.specs:
        for heading in _find_missing_headings(spec) if spec.requirements or spec.criteria else ():
            hint = f"add `## {heading}`"
            if heading == "Out of scope":
                hint += ", and say what this change leaves alone"
            yield Finding(
                f"this spec has no {heading} section", spec.path, 1, hint, f"{spec.key}:{heading}"
            )


def _find_missing_headings(spec: Spec) -> list[str]:
    present = {section.kind for section in spec.sections}
    if spec.dialect == "plain":
        # One file of several, such as `acceptance.md`, is not the whole brief.
        is_partial = any(observation.kind == "part" for observation in spec.remarks)
        required = _HEADINGS if len(present) > 5 else [] if is_partial else ["out-of-scope"]
        return [
            heading
            for kind, heading in _HEADINGS.items()
            if kind in required and kind not in present
        ]
    required_items = {
        "speckit": {"Requirements": spec.requirements, "Acceptance Scenarios": spec.criteria},
        "kiro": {"Acceptance Criteria": spec.criteria},
        "bmad": {"Acceptance Criteria": spec.criteria},
        "openspec": {
            "Scenario": spec.criteria
            or [requirement for requirement in spec.requirements if requirement.removed]
        },
    }
    return [heading for heading, items in required_items.get(spec.dialect, {}).items() if not items]


@RULES.rule("warning")
def empty_section(context: LintContext) -> Iterator[Finding]:
    """A section has nothing in it, or a section of criteria has nothing that reads as one.

    An empty heading looks like a decision and records none. Prose under Acceptance criteria is
    not in the matrix.

        ## Out of scope
        ## Design

    Fill it in. Write each criterion as a list item, a table row or a sub-heading.
    """
    for spec in context.specs:
        for section in spec.sections:
            # A delta's template has all its kinds of requirements, used or not.
            if section.empty and not (
                spec.dialect == "openspec" and section.kind == "requirements"
            ):
                heading = _HEADINGS[section.kind]
                hint = "fill it in, if only with `None.`"
                yield Finding(
                    f"the {heading} section is empty",
                    spec.path,
                    section.line,
                    hint,
                    f"{spec.key}:{heading}",
                )
    for spec, observation in context.iter_observations("unread"):
        hint = "write each as a list item: `- AC-1: ...`"
        yield Finding(
            "nothing in this section reads as a criterion",
            spec.path,
            observation.line,
            hint,
            spec.key,
        )
