"""Heuristics that decide which Markdown files are specs when the `specs` setting is empty."""

import re
from functools import lru_cache
from typing import Literal

from specproof.model.specs import DocumentRank, Spec
from specproof.project.paths import SPEC_DIRECTORY_PATTERN
from specproof.specs.keys import has_generic_name
from specproof.specs.keywords import OBLIGATION
from specproof.text.patterns import compile_lazily

type PathClass = Literal["excluded", "related", "unlikely", "likely"]
"""What a path suggests. `related` is a document that accompanies a spec, such as `plan.md`."""

_EXCLUDED_DIRECTORY = compile_lazily(
    r"(?:^|/)(?:node_modules|(?<!specs/)vendor|third[_-]party|site-packages|\.venv|bower_components"
    r"|\.specify(?!/specs/)|[._]bmad(?:-(?!output)[\w-]+)?|bmad-core|web-bundles"
    r"|\.(?:claude|github|gitlab|cursor|codex|gemini|windsurf|opencode|roo|agents?|clinerules|qwen"
    r"|kilocode|trae|augment|junie|amazonq)(?!/(?:specs?|prds|stories)/)"
    r"|\.kiro/(?:steering|settings|hooks|prompts)|\.moai/(?:memory|config|reports|project|design)"
    r"|skills?/(?:[^/]+/)?references|testdata|test[_-]data|__fixtures__|__snapshots__|src/test/resources"
    r"|(?:tests?|__tests__|e2e)/(?:[^/]+/)*(?:fixtures?[^/]*|data|resources|samples|golden))/"
)
_TEMPLATE_DIRECTORY = compile_lazily(r"(?:^|/)(?:[._]?templates?|fixtures?)/")
_RELATED_DIRECTORY = compile_lazily(
    r"(?:^|/)(?:checklists?|contracts|qa|assessments|test-artifacts|reviews|reports|research)/"
)
_GSD_DIRECTORY = compile_lazily(r"(?:^|/)\.planning/")
_OPENSPEC_CHANGE = compile_lazily(r"(?:^|/)openspec/changes/[^/]+/")
_FEATURE_SUBDIRECTORY = compile_lazily(r"^[^/]+/(?:planning|verifications?|implementations?)/$")
_SPEC_DIRECTORY = compile_lazily(SPEC_DIRECTORY_PATTERN)
_SPEC_NAME = compile_lazily(
    r"(?<![a-z])(?:spec|specification|requirements|acceptance|prd|srs|story|需求|规格)(?![a-z])"
)
_GENERIC_NAMES = ("spec", "requirements", "acceptance", "bugfix")
_NON_SPEC_NAME = compile_lazily(
    r"(?:readme|changelog|contributing|license|code_of_conduct|claude|gemini|agents|skill"
    r"|copilot-instructions|pull_request_template)(?:[._-][a-z]{2}(?:[_-][a-z]{2,4})?)?"
    r"|.*\.(?:prompt|instructions|agent|chatmode)"
)
_RELATED_DOCUMENT_NAME = compile_lazily(
    r"plan|tasks?|design|research|data-model|quickstart|proposal|checklist|progress"
    r"|implementation[_-]plan|architecture|spec-compact|todo|notes"
)
_RELATED_DOCUMENT_WORD = compile_lazily(
    r"(?<![a-z])(?:templates?|tmpl|checklist|traceability|trace|test[_-]design|atdd|qa|review"
    r"|report|retro|retrospective|summary|validation|verification|analysis|assessment|audit"
    r"|completion|notes|findings|tasks|plan)(?![a-z])"
)
_TEMPLATE_OR_REPORT_PATH = compile_lazily(
    r"(?:^|/|\b(?:spec|story|feature|prd|requirements|temp)[._-])[\W_\d]*+template(?:/|\.\w+$)"
    r"|(?:^|/)_template|(?<![a-z])(?:atdd|readiness[_-]report|traceability[_-]matrix|test[_-]design)[^/]*+$"
)
_SPEC_SYNTAX = compile_lazily(
    rb"(?im)^[#*\d. ]++acceptance (?:criteria|scenario)|^#++ *+(?:requirement|scenario)s? ?[:\d]"
    rb"|^[-*\d.#|\[\]x ]{0,12}(?:AC|REQ|FR)[- ]?\d|^`?[a-z]++~[\w.-]++~\d|^[> ]*+r\["
)
_MARKED_ID = compile_lazily(r"(?m)^(?:`?[a-z]++~[\w.-]++~\d++`? *+$|[> ]*+r\[[\w.+-]++\])")
_TEMPLATE_PLACEHOLDER = compile_lazily(
    r"\{\{|\[[A-Za-z][^\[\]]{3,}+\](?!\()|<[a-z][a-z -]{3,}+>|\.\.\.|…|\bTBD\b|\bTODO\b|^$"
)


@lru_cache(8)
def classify_path(path: str) -> PathClass:
    """Return how likely the file at `path` is to be a spec, regardless of its content."""
    directory, stem, subdirectory = _split_path(path)
    if _EXCLUDED_DIRECTORY.search(directory):
        return "excluded"
    if _NON_SPEC_NAME.fullmatch(stem):
        # `specs/login/README.md` may be its directory's only spec; `specs/agents.md` is a feature.
        may_be_spec = bool(subdirectory) if stem.startswith("readme") else subdirectory == ""
        return "unlikely" if may_be_spec else "excluded"
    if _GSD_DIRECTORY.search(directory) and not re.search(r"(?:requirements|(?<!ui-)spec)$", stem):
        return "related"
    is_change_note = _OPENSPEC_CHANGE.search(directory) and subdirectory is None and stem != "spec"
    if is_change_note or _FEATURE_SUBDIRECTORY.search(subdirectory or ""):
        return "related"
    if _RELATED_DOCUMENT_NAME.fullmatch(stem):
        return "related" if subdirectory or "openspec/" in directory else "unlikely"
    if _TEMPLATE_DIRECTORY.search(directory):
        return (
            "unlikely" if subdirectory and _TEMPLATE_DIRECTORY.search(subdirectory) else "excluded"
        )
    if stem in _GENERIC_NAMES and subdirectory and subdirectory.count("/") == 1:
        return "likely"
    if _RELATED_DIRECTORY.search(subdirectory or directory):
        return "related" if subdirectory and subdirectory.count("/") > 1 else "unlikely"
    # Subdirectories of a numbered feature directory contain its sources and notes.
    is_asset = stem not in _GENERIC_NAMES and re.match(r"\d{3}-[^/]*+/.", subdirectory or "")
    return "unlikely" if is_asset or _RELATED_DOCUMENT_WORD.search(stem) else "likely"


def is_probable_spec(path: str, data: bytes) -> bool:
    """Return whether `path`, or the ASCII in `data`, suggests that an unparsable file is a spec."""
    if classify_path(path) not in ("likely", "unlikely"):
        return False
    return _has_spec_path(path) or bool(_SPEC_SYNTAX.search(data.replace(b"\x00", b"")))


def has_marked_ids(text: str) -> bool:
    """Return whether `text` has OpenFastTrace or tracey ids, which any document may define."""
    return ("~" in text or "r[" in text) and bool(_MARKED_ID.search(text))


def rank_document(spec: Spec) -> DocumentRank | None:
    """Return what would make `spec` count, or None if nothing can."""
    path_class = classify_path(spec.path)
    if has_unreadable_items(spec):
        return "spec"
    if not (spec.requirements or spec.criteria) or (path_class != "likely" and _is_template(spec)):
        return None
    if spec.dialect in ("oft", "inline"):
        return "spec"
    if path_class == "likely":
        return _rank_likely_document(spec)
    if _is_fallback_spec(spec):
        return "fallback"
    return "plausible" if path_class == "unlikely" and _is_self_contained(spec) else "related"


def _rank_likely_document(spec: Spec) -> DocumentRank | None:
    if not spec.criteria and spec.dialect == "plain":
        if not _has_real_requirements(spec):
            return None
        # Many notes beside a `spec.md` have some list under `... Requirements`.
        has_ids = not all(item.implied for item in spec.requirements)
        if not (has_ids or has_generic_name(spec.path) or _has_requirements_heading(spec)):
            return "fallback"
    # BMAD keeps these whole as well as split into a directory.
    may_be_copy = _split_path(spec.path)[1] in ("prd", "epics")
    return "spec" if _has_spec_path(spec.path) and not may_be_copy else "plausible"


def is_empty_spec(spec: Spec) -> bool:
    """Return whether `spec` is a feature's `spec.md` in which no item was recognized."""
    _, stem, subdirectory = _split_path(spec.path)
    is_named_spec = has_generic_name(spec.path) and (stem == "spec" or bool(subdirectory))
    return is_named_spec and spec.state == "live" and classify_path(spec.path) == "likely"


def _is_fallback_spec(spec: Spec) -> bool:
    """Return whether `spec` counts only if its directory has no `spec.md` or similar file.

    An example is `specs/billing/plan-upgrade.md`.
    """
    directory, stem, subdirectory = _split_path(spec.path)
    if (
        classify_path(spec.path) != "unlikely"
        or _RELATED_DOCUMENT_NAME.fullmatch(stem)
        or _is_template(spec)
    ):
        return False
    if stem.startswith("readme"):
        return _is_self_contained(spec)
    is_in_spec_directory = subdirectory is not None or re.search(
        r"(?:^|/)docs?/features/", directory
    )
    is_in_related_directory = _RELATED_DIRECTORY.search(directory) or re.match(
        r"\d{3}-", subdirectory or ""
    )
    return (
        bool(spec.criteria and is_in_spec_directory)
        and not is_in_related_directory
        and not _is_self_contained(spec)
    )


def has_unreadable_items(spec: Spec) -> bool:
    """Return whether `spec` is in a spec directory, and has a criteria section or hidden items."""
    announces_items = any(section.kind == "criteria" for section in spec.sections)
    announces_items |= any(observation.kind == "unclosed" for observation in spec.remarks)
    return (
        announces_items
        and classify_path(spec.path) == "likely"
        and _split_path(spec.path)[2] is not None
    )


def _split_path(path: str) -> tuple[str, str, str | None]:
    """Return the directory of `path`, its stem, and the subdirectory below `specs/` or None."""
    directory, _, name = path.lower().rpartition("/")
    match = _SPEC_DIRECTORY.search(f"{directory}/")
    return (
        f"{directory}/",
        name.rpartition(".")[0],
        f"{directory}/"[match.end() :] if match else None,
    )


def _has_spec_path(path: str) -> bool:
    _, stem, subdirectory = _split_path(path)
    return subdirectory is not None or bool(_SPEC_NAME.search(stem))


def _has_requirements_heading(spec: Spec) -> bool:
    return not any(observation.kind == "no-requirements-heading" for observation in spec.remarks)


def _has_real_requirements(spec: Spec) -> bool:
    """Return whether the requirements of `spec` are more than installation prerequisites."""
    items, has_spec_path = spec.requirements, _has_spec_path(spec.path)
    has_heading = _has_requirements_heading(spec)
    obligation_count = sum(bool(re.search(OBLIGATION, item.text, re.I)) for item in items)
    if not all(item.implied for item in items):
        return has_heading or has_spec_path or obligation_count > 0 or len(items) > 2
    if not has_heading:
        is_named_spec = spec.path.lower().endswith("/spec.md")
        return is_named_spec or (has_spec_path and 2 * obligation_count > len(items))
    kinds = {section.kind for section in spec.sections}
    short_count = sum(len(item.text.encode()) < 30 for item in items)
    if _split_path(spec.path)[2] is None and 2 * short_count > len(items):
        has_spec_path = False
    return (
        has_spec_path
        or bool(kinds & {"out-of-scope", "criteria"})
        or ("goal" in kinds and obligation_count > 0)
    )


def _is_template(spec: Spec) -> bool:
    """Return whether `spec` is a template: `spec-template.md`, but not `email-templates.md`."""
    gated_items, path = spec.requirements + spec.criteria, spec.path.lower()
    if "template" in path:
        unfilled_count = sum(bool(_TEMPLATE_PLACEHOLDER.search(item.text)) for item in gated_items)
        if 2 * unfilled_count >= len(gated_items):
            return True
    return bool(_TEMPLATE_OR_REPORT_PATH.search(path))


def _is_self_contained(spec: Spec) -> bool:
    """Return whether `spec` is complete, despite an `unlikely` name such as `sales-report.md`."""
    directory, stem, subdirectory = _split_path(spec.path)
    if spec.requirements and spec.criteria:
        # The steps of a manual test under `Requirement 1` are no criteria.
        return spec.dialect != "kiro" or any(
            re.search(OBLIGATION, item.text, re.I) and not re.match(r"(?i)check|verify", item.text)
            for item in spec.criteria
        )
    if _RELATED_DOCUMENT_NAME.fullmatch(stem):
        return False
    if subdirectory == "" or stem.startswith(("readme", "spec-", "tech-spec-")):
        return bool(spec.criteria) or not all(item.implied for item in spec.requirements)
    # A story's file name starts with its number, unlike that of a report on it.
    is_story = (
        spec.dialect == "bmad" and stem[:1].isdigit() and not _RELATED_DIRECTORY.search(directory)
    )
    has_out_of_scope = any(section.kind == "out-of-scope" for section in spec.sections)
    return bool(spec.criteria) and (is_story or has_out_of_scope or stem in _GENERIC_NAMES)
