"""Classifies headings by the labels in `keywords.LABELS`."""

import re
import unicodedata
from functools import cache, lru_cache

from specproof.project.settings import Settings
from specproof.specs.keywords import AND, EXISTING, GIVEN, LABELS, THEN, WHEN
from specproof.text.patterns import compile_lazily

LABEL_LINE = compile_lazily(
    r"[^\w\s*>|`#+-]{0,3} ?(?:\*\*[^*\n]{1,120}\*\*|__[^_\n]{1,120}__)"
    r" ?(?:\*?[(（][^)）\n]{0,60}[)）]\*?)? ?[:：]?$"
    r"|(?![a-z])[^\W\d][^.,:：，。`*\n]{0,40}[:：]$"
    r"|(?i:acceptance criteria|验收标准|驗收標準)$"
    rf"|【(?!{EXISTING})\w{{1,12}}】$|[一二三四五六七八九十]{{1,3}}、\w{{2,8}}$"
)
"""A line that contains only a label: `**Acceptance Scenarios**:` or `Notes:`."""

STEP = compile_lazily(
    rf"[\W_]{{0,8}}(?:(?P<given>{GIVEN})|(?P<when>{WHEN})|(?P<then>{THEN})|{AND})", re.I
)

_NUMBERING = compile_lazily(
    r"^[\W_]*+(?:(?:section |part |第)?(?:\d++(?:\.\d++)*+[a-z]?\b|[ivx]{1,4}[.)]|[a-z][.)]"
    r"|[一二三四五六七八九十]{1,3}[、.)章])[\W_]*+)?"
)
_BRACKETED = compile_lazily(r"[(\[【{<][^()\[\]【】{}<>]*+[)\]】}>]")
_PART_SEPARATOR = compile_lazily(
    r"[:/|&—–(\[【,]| - | and |(?<=[a-z]) (?=[^\x00-\u052f])|(?<=[^\x00-\u052f]) (?=[a-z])"
)
_NOT_LETTERS = compile_lazily(r"[\W_]+")
_TRACEABILITY_HEADING = compile_lazily(
    r"(?:criteria|acs?|requirements?|frs?) (?:verification|validation|coverage|mapping|status"
    r"|traceability|review|met|results?|compliance)\b|\btraceability\b|\bcoverage ma(?:p|trix)"
    r"|\b(?:verification|validation|coverage|mapping) of\b|(?:标准|需求)(?:验证|覆盖|映射|追溯)"
    r"|(?:추적성?|커버리지) ?(?:매트릭스|표)|요구 ?사항 ?(?:추적|매핑|커버리지)"
    r"|(?:追溯|追踪|跟踪|覆盖)性?矩[阵陣]|トレーサビリティ ?(?:マトリ|表)|要件(?:対応表|カバレッジ)"
    r"|matriz de (?:trazabilidad|rastreabilidade)"
)
_QUALIFIED_LABELS = (
    (
        "criteria",
        re.compile(
            r"(?:\S+ ){0,3}acceptance (?:criteria|scenarios)(?: (?:for|of|by) .*)?$"
            r"|.{0,8}(?:验收标准|驗收標準|受け入れ基準)$"
        ),
    ),
    ("out-of-scope", re.compile(r"(?:\S+ ){0,2}(?:out.of.scope|non.?goals)\b")),
    ("requirements", re.compile(r"(?:\S+ ){1,3}requirements$|.{1,6}(?:需求|要件|요구사항)$")),
)


class HeadingClassifier:
    def __init__(self, custom_labels: tuple[tuple[str, str], ...]) -> None:
        self._kind_by_label = {
            _fold_label(label): kind
            for kind, labels in LABELS.items()
            for label in labels.split(",")
        }
        self._kind_by_label |= {
            _fold_label(label): kind for kind, label in custom_labels if _fold_label(label)
        }
        self.classify_heading = lru_cache(4096)(self._classify_heading)

    def classify_exact_label(self, text: str) -> str:
        """Return the section kind if `text` is only a label, or an empty string."""
        return self._kind_by_label.get(_fold_label(_BRACKETED.sub("", _strip_numbering(text))), "")

    def _classify_heading(self, text: str) -> str:
        """Return the kind of section that the heading `text` opens, or an empty string."""
        if len(text) > 200:
            return ""
        if kind := self._kind_by_label.get(_fold_label(text)) or self.classify_exact_label(text):
            return kind
        unnumbered = _strip_numbering(text)
        if _TRACEABILITY_HEADING.search(unnumbered):
            return "trace"
        parts = [part.strip(" *_") for part in _PART_SEPARATOR.split(unnumbered)]
        kinds = [self._kind_by_label.get(_fold_label(part), "") for part in parts]
        if "criteria" in kinds and kinds[0] not in ("record", "out-of-scope"):
            # Under `Requirements and acceptance criteria`, each item's id gives its kind.
            return "requirements" if kinds[0] == "requirements" else "criteria"
        # `Tasks and projects` names a feature, not a task list.
        if kinds[0] and (
            kinds[0] not in ("record", "supplement", "topic") or " and " not in unnumbered
        ):
            return kinds[0]
        if "requirements" in kinds[:2]:
            return "requirements"
        if kinds[1:2] == ["supplement"] or (kinds[1:2] == ["out-of-scope"] and parts[0] == "scope"):
            return kinds[1]
        first_part = _NOT_LETTERS.sub(" ", parts[0]).strip()
        return next((kind for kind, pattern in _QUALIFIED_LABELS if pattern.match(first_part)), "")

    def can_group_items(self, line: str) -> bool:
        """Return whether `line`, an unrecognized label, can head a group of items."""
        return line.rstrip(":： ").endswith(("**", "__")) and not STEP.match(line)


def get_heading_classifier(settings: Settings) -> HeadingClassifier:
    custom_labels = settings.labels
    return _get_cached_classifier(
        tuple((kind, label) for kind in custom_labels for label in custom_labels[kind])
    )


_get_cached_classifier = cache(HeadingClassifier)


def _strip_numbering(text: str) -> str:
    return _NUMBERING.sub("", unicodedata.normalize("NFKC", text).casefold(), 1)


def _fold_label(text: str) -> str:
    """Return the letters and digits of `text`, without case or accents."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKD", text.casefold()))
