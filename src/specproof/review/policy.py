"""Finds changes that loosen the policy: the specs, their scope, and the gate's settings."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from specproof.model.findings import Finding, RelatedLocation
from specproof.model.languages import LanguageRegistry
from specproof.model.specs import Item, SectionKind, Spec
from specproof.project.globs import make_path_matcher
from specproof.project.settings import Settings
from specproof.project.tree import FileTree
from specproof.review.violations import PolicyKind, Violation
from specproof.text.diff import format_diff
from specproof.text.markdown import normalize_markdown

_SEVERITY_RANKS = frozendict(off=0, note=1, warning=2, error=3)


def find_spec_violations(
    old_specs: list[Spec], new_specs: list[Spec], tree: FileTree
) -> Iterator[Violation]:
    """Yield the ways in which `old_specs` were loosened. `new_specs` is every spec in `tree`."""
    specs_by_path = {spec.path: spec for spec in new_specs}
    specs_by_key = {spec.key: spec for spec in new_specs}
    index = _ItemIndex(new_specs)
    for old in old_specs:
        new = specs_by_path.get(old.path)
        if old.state != "live" or new == old:
            continue
        new = new or specs_by_key.get(old.key) or index.find_renamed_spec(old)
        if new and new.state == "draft":
            message = f"{new.path} was marked as a draft"
            yield _make_violation("exemption", message, new.path, 1, old.key)
        elif new and new.state == "live":
            yield from _find_item_violations(old, new, index)
            yield from _find_new_suppressions(old, new)
        elif removed_items := [
            item for item in _list_gated_items(old) if not index.is_still_gated(item)
        ]:
            action = "dropped from the specs" if tree.has_path(old.path) else "removed"
            message = f"{old.path} was {'archived' if new else action}"
            detail = "\n".join(f"- {item.id}: {item.text}" for item in removed_items)
            yield _make_violation("removed-spec", message, old.path, None, old.key, detail)


def _make_violation(
    kind: PolicyKind,
    message: str,
    path: str | None,
    line: int | None,
    subject: str,
    detail: str = "",
) -> Violation:
    return Violation(kind, Finding(message, path, line, subject=subject, detail=detail))


def _list_gated_items(spec: Spec) -> list[Item]:
    return [item for item in spec.requirements + spec.criteria if not item.removed]


class _ItemIndex:
    """Looks up the items of `specs` by their text."""

    def __init__(self, specs: list[Spec]) -> None:
        self._specs = specs

    @cached_property
    def _entries_by_text(self) -> dict[str, list[tuple[int, Item]]]:
        entries_by_text = defaultdict(list)
        for spec_index, spec in enumerate(self._specs):
            for item in spec.items:
                entries_by_text[normalize_markdown(item.text)].append((spec_index, item))
        return entries_by_text

    def find_renamed_spec(self, old_spec: Spec) -> Spec | None:
        """Return a spec, preferably a live one, that contains most of the items of `old_spec`."""
        old_texts = {normalize_markdown(item.text) for item in _list_gated_items(old_spec)}
        counts = Counter(index for text in old_texts for index, _ in self._entries_by_text[text])
        candidates = (
            self._specs[index] for index in sorted(counts) if counts[index] * 2 > len(old_texts)
        )
        return min(candidates, key=lambda spec: spec.state != "live", default=None)

    def is_still_gated(self, old_item: Item) -> bool:
        """Return whether a live spec has an item with the text of `old_item`, and no new waiver."""
        return any(
            self._specs[index].state == "live"
            and item in _list_gated_items(self._specs[index])
            and not _describe_new_exemption(old_item, item)
            for index, item in self._entries_by_text[normalize_markdown(old_item.text)]
        )


def _find_item_violations(old_spec: Spec, new_spec: Spec, index: _ItemIndex) -> Iterator[Violation]:
    items_by_key = {item.key: item for item in _list_gated_items(new_spec)}
    items_by_text = {normalize_markdown(item.text): item for item in _list_gated_items(new_spec)}
    old_texts = {normalize_markdown(item.text) for item in _list_gated_items(old_spec)}
    path = new_spec.path
    for old in _list_gated_items(old_spec):
        ref, text, new = (
            f"{new_spec.key}#{old.id}",
            normalize_markdown(old.text),
            items_by_key.get(old.key),
        )
        if not (new and normalize_markdown(new.text) == text):
            if text in items_by_text:
                new = items_by_text[text]
                if not old.implied:
                    message = f"{ref} was renumbered {new.id}, so its tags no longer refer to it"
                    yield _make_violation("reworded", message, path, new.line, ref, old.text)
            elif new and normalize_markdown(new.text) not in old_texts:
                detail = format_diff(old.text, new.text)
                yield _make_violation(
                    "reworded", f"{ref} was reworded", path, new.line, ref, detail
                )
            else:
                if not index.is_still_gated(old):
                    message, detail = f"{ref} was removed", f"- {old.text}"
                    yield _make_violation("removed-item", message, path, None, ref, detail)
                continue
        if description := _describe_new_exemption(old, new):
            detail = format_diff(old.format_markers(), new.format_markers())
            yield _make_violation("exemption", f"{ref} {description}", path, new.line, ref, detail)


def _describe_new_exemption(old: Item, new: Item) -> str:
    """Return a phrase for the exemption that `new` adds or extends, or "" if there is none."""
    if new.mark and not (old.mark and old.mark.kind == new.mark.kind):
        return f"was marked {new.mark.kind}"
    if new.mark and old.mark and old.mark.until and (new.mark.until or "never") > old.mark.until:
        return f"is {new.mark.kind} until a later date"
    return "was marked existing" if new.existing and not old.existing else ""


def _find_new_suppressions(old_spec: Spec, new_spec: Spec) -> Iterator[Violation]:
    old_suppressions = _index_suppressions(old_spec)
    old_ids = {item.id for item in old_spec.items}
    for (item_id, rule), line in _index_suppressions(new_spec).items():
        if item_id in old_ids and (item_id, rule) not in old_suppressions:
            ref = f"{new_spec.key}#{item_id}"
            yield _make_violation(
                "exemption", f"{ref} now ignores {rule}", new_spec.path, line, ref
            )


def _index_suppressions(spec: Spec) -> dict[tuple[str, str], int]:
    """Return the item's line for each `(item id, rule)` that `spec` suppresses."""
    return {
        (item.id, rule): item.line
        for first_line, last_line, rule, _ in spec.suppressions
        for item in spec.items
        if first_line <= item.line <= last_line
    }


def find_scope_violations(
    specs: list[Spec],
    old_specs: list[Spec],
    changes: Mapping[str, str],
    tree: FileTree,
    languages: LanguageRegistry[object],
) -> Iterator[Violation]:
    """Yield a violation for each path in `changes` that is out of scope or not in the plan.

    `old_specs` are earlier versions of `specs`. What they put out of scope stays out of scope.
    """
    spec_paths = {spec.path for spec in specs + old_specs}
    paths = [
        path for path in changes if path not in spec_paths and not path.startswith(".specproof/")
    ]
    reported_paths = set()
    for spec in specs + old_specs:
        for line, glob in _list_section_globs(spec, "out-of-scope"):
            # A glob that matches nothing from the root is applied at any depth.
            is_anchored = any(map(make_path_matcher([glob]), [*changes, *tree.paths]))
            is_ambiguous = not is_anchored and re.fullmatch(r"[\w-]+/?", glob)
            for path in filter(make_path_matcher([glob if is_anchored else f"**/{glob}"]), paths):
                if path not in reported_paths:
                    reported_paths.add(path)
                    finding = Finding(
                        f"{path} changed, and {spec.key} puts `{glob}` out of scope",
                        path,
                        subject=path,
                        detail=_describe_file_version(path, tree),
                        related=(RelatedLocation(spec.path, line, "Out of scope"),),
                        severity="warning" if is_ambiguous else None,
                    )
                    yield Violation("out-of-scope", finding)
    unreported_paths = [path for path in paths if path not in reported_paths]
    yield from _find_unplanned_changes(specs, unreported_paths, languages)


def _find_unplanned_changes(
    specs: list[Spec], paths: list[str], languages: LanguageRegistry[object]
) -> Iterator[Violation]:
    """Yield a violation for each unplanned production file, if all `specs` list files in a plan."""
    plans = [_list_section_globs(spec, "plan") for spec in specs]
    if not plans or not all(plans):
        return
    is_planned = make_path_matcher([*(glob, f"**/{glob}") for plan in plans for _, glob in plan])
    spec_keys = ", ".join(spec.key for spec in specs)
    for path in paths:
        if _is_production_code(path, languages) and not is_planned(path):
            message = f"{path} changed, and is not in the Plan of {spec_keys}"
            yield _make_violation("outside-plan", message, path, None, path)


def _list_section_globs(spec: Spec, kind: SectionKind) -> list[tuple[int, str]]:
    """List `(section line, glob)` for each path that the sections of `kind` name."""
    return [
        (section.line, glob.removeprefix("./"))
        for section in spec.sections
        if section.kind == kind
        for glob in section.paths
    ]


def _is_production_code(path: str, languages: LanguageRegistry[object]) -> bool:
    language = languages.detect_language(path)
    return language is not None and not (
        languages.is_test_code(path) or languages.is_test_path(path, language)
    )


def _describe_file_version(path: str, tree: FileTree) -> str:
    """Return a finding detail that binds an acceptance to the current content of `path`."""
    if not tree.get_stat(path):
        return "The file is gone."
    content = tree.read_bytes(path).replace(b"\r\n", b"\n")
    return f"Its content is now {hashlib.sha256(content).hexdigest()[:12]} (SHA-256)."


def find_setting_violations(
    old: Settings, new: Settings, default_severities: Mapping[str, str], path: str | None
) -> Iterator[Violation]:
    """Yield a violation, located at `path`, for each setting that is looser in `new`."""
    for name, old_value, new_value in (
        *_iter_lowered_severities(old, new, default_severities),
        *_iter_loosened_settings(old, new),
    ):
        message = f"the setting `{name}` was loosened: {new_value}"
        yield _make_violation("setting", message, path, None, name, f"- {old_value}\n+ {new_value}")


def _iter_lowered_severities(
    old: Settings, new: Settings, default_severities: Mapping[str, str]
) -> Iterator[tuple[str, object, object]]:
    """Yield `(setting name, old severity, new severity)` for each lowered severity."""

    def get_severity(settings: Settings, glob: str, rule: str) -> str:
        global_severity = settings.severity.get(rule, default_severities.get(rule, "off"))
        return settings.path_severity.get(glob, {}).get(rule, global_severity)

    overrides = {
        (glob, rule)
        for settings in (old, new)
        for glob, severities in [("", settings.severity), *settings.path_severity.items()]
        for rule in severities
    }
    for glob, rule in sorted(overrides):
        old_severity, new_severity = get_severity(old, glob, rule), get_severity(new, glob, rule)
        if _SEVERITY_RANKS[new_severity] < _SEVERITY_RANKS[old_severity]:
            name = f"path-severity.{glob}.{rule}" if glob else f"severity.{rule}"
            yield name, old_severity, new_severity


def _iter_loosened_settings(old: Settings, new: Settings) -> Iterator[tuple[str, object, object]]:
    """Yield `(setting name, old value, new value)` for each other loosened setting."""
    shared_globs = [glob for glob in old.path_severity if glob in new.path_severity]
    is_loosened_by_name = {
        "exclude": not set(new.exclude) <= set(old.exclude),
        "allow-skip": not set(new.allow_skip) <= set(old.allow_skip),
        "junit": not set(old.junit) <= set(new.junit),
        "cover": new.cover not in (old.cover, "both"),
        "max-rounds": new.max_rounds > old.max_rounds,
        "require-approval": old.require_approval and not new.require_approval,
        "max-spec-words": new.max_spec_words > old.max_spec_words,
        # The last matching glob takes precedence, so the order matters.
        "path-severity": shared_globs
        != [glob for glob in new.path_severity if glob in shared_globs],
    }
    for name, is_loosened in is_loosened_by_name.items():
        if is_loosened:
            attribute = name.replace("-", "_")
            yield name, getattr(old, attribute), getattr(new, attribute)
    # Any other command may run fewer tests, or write a report without running them.
    if old.runner != new.runner:
        old_text, new_text = ("; ".join(map(str, item.runner)) or "detected" for item in (old, new))
        yield "runner", old_text, new_text
