"""The prose of a spec that an approval guards, and its comparison without formatting."""

import re
from collections.abc import Iterator

from specproof.approvals.schema import Approval
from specproof.approvals.spec_drift import Drift
from specproof.model.specs import Item, SectionKind, Spec
from specproof.project.decoding import decode_text
from specproof.project.tree import FileTree
from specproof.specs.preprocess import normalize_text
from specproof.text.markdown import normalize_markdown

_TITLES: frozendict[SectionKind, str] = frozendict({
    "goal": "Goal", "requirements": "Requirements", "out-of-scope": "Out of scope",
    "design": "Design", "criteria": "Acceptance criteria", "plan": "Plan",
})  # fmt: skip
_ITEM_SECTION_KINDS = ("requirements", "criteria")
# An opener that is not closed matches to the end, which keeps the search linear.
_COMMENT_OR_CODE = r"(?s)`[^`\n]*+`|<!--.*?(?:(-->)|\Z)"
_BLOCK_MARKERS = r"(?:\s*+(?:>|#{1,6}(?=\s)|[-*+•](?=\s|$)|\d{1,2}[.)](?=\s|$)|`{3,}|~{3,}))*+"
_CHECKBOX = r"(?<![^\s|])\[[ xX~/-]\](?!\()|[☐☑☒✅⬜]"
_OPTIONAL_CHARACTERS = r"\\(?=[!-/:-@\[-`{-~])| (?=[|\x80-\U0010ffff])|(?<=[|\x80-\U0010ffff]) "


def read_spec_lines(tree: FileTree, spec: Spec) -> list[str]:
    """Return the source lines of `spec` without HTML comments. Line numbers are preserved."""
    text = normalize_text(decode_text(spec.path, tree.read_bytes(spec.path)))
    if "<!--" in text:
        text = re.sub(
            _COMMENT_OR_CODE,
            lambda match: "\n" * match[0].count("\n") if match[1] else match[0],
            text,
        )
    return text.split("\n")


def record_sections(tree: FileTree, spec: Spec) -> dict[SectionKind, list[str]]:
    """Return the lines of each guarded section of `spec`, without its requirements and criteria."""
    lines = read_spec_lines(tree, spec)
    for item in spec.requirements + spec.criteria:
        _clear_item_lines(lines, item)
    blocks: list[tuple[SectionKind, list[str]]] = []
    # A nested section follows its parent, so in reverse order it takes its lines first.
    for section in reversed(spec.sections):
        if section.kind in _TITLES:
            span = slice(section.line - 1, section.end_line)
            block = list(filter(None, map(str.rstrip, lines[span])))
            lines[span] = [""] * len(lines[span])
            if section.kind not in _ITEM_SECTION_KINDS or not all(map(_is_layout, block[1:])):
                blocks.append((section.kind, block))
    sections: dict[SectionKind, list[str]] = {}
    for kind, block in reversed(blocks):
        sections.setdefault(kind, []).extend(block)
    return sections


def find_section_drift(
    tree: FileTree, approval: Approval, spec: Spec, *, has_new_items: bool
) -> Iterator[Drift]:
    """Yield a drift for each section whose text differs from `approval`. Format 1 has none.

    With `has_new_items`, text may be inserted among the items, such as a group's heading.
    """
    if approval.format == 1:
        return
    sections = record_sections(tree, spec)
    for kind, title in _TITLES.items():
        old, new = approval.sections.get(kind, []), sections.get(kind, [])
        if old == new or _normalize_lines(old) == _normalize_lines(new):
            continue
        if has_new_items and kind in _ITEM_SECTION_KINDS and _is_subsequence(old, new):
            continue
        action = "changed" if old and new else "was added" if new else "was removed"
        if kind in _ITEM_SECTION_KINDS:
            action = "changed"
        message = f"the {title} section of {spec.key} {action} after approval"
        line = next((section.line for section in spec.sections if section.kind == kind), None)
        subject = f"{spec.key}#{kind}"
        yield Drift("section", subject, message, spec.path, line, "\n".join(old), "\n".join(new))


def _clear_item_lines(lines: list[str], item: Item) -> None:
    end = min(item.end_line, len(lines))
    # `end_line` omits the wrapped lines of an item that has nested items.
    while end < len(lines) and lines[end][:1].isspace() and _is_wrapped_text(lines[end], item):
        end += 1
    lines[item.line - 1 : end] = [""] * (end - item.line + 1)


def _is_wrapped_text(line: str, item: Item) -> bool:
    text = line.strip()
    return bool(text) and (text in item.text or f">{item.id}<" in text)


def _is_layout(line: str) -> bool:
    """Return whether `line` is blank, a rule, a heading's underline or a table's delimiter row."""
    return not line.strip("-=*_|: \t")


def _is_subsequence(old_lines: list[str], new_lines: list[str]) -> bool:
    remaining = (_normalize_lines([line]) for line in new_lines)
    return all(text in remaining for line in old_lines if (text := _normalize_lines([line])))


def _normalize_lines(lines: list[str]) -> str:
    """Return the text of `lines` without block markers, checkboxes, emphasis and wrapping."""
    contents = (re.sub(_BLOCK_MARKERS, "", line, count=1) for line in lines if not _is_layout(line))
    text = normalize_markdown(re.sub(_CHECKBOX, "", " ".join(contents)))
    return re.sub(_OPTIONAL_CHARACTERS, "", text)
