"""Inserts implied ids into a spec's source, for `lint --fix`."""

from specproof.ids.grammar import SCENARIO
from specproof.model.edits import TextEdit
from specproof.model.specs import Item, Spec
from specproof.project.decoding import decode_text
from specproof.project.edits import apply_text_edits, split_lines
from specproof.project.settings import Settings
from specproof.specs.assemble import parse_spec
from specproof.specs.preprocess import normalize_text
from specproof.text.patterns import compile_lazily

_LEADING_MARKERS = compile_lazily(
    r"[\s>\ufeff]*+(?:"
    r"\|?\s*+[*#]*+\d[\d.]*+\**+\s*+\|\s*+|\|\s*+"
    r"|#++\s*+(?:§?\d[\d.]*+[.)、]?\s++)?"
    r"|(?:\\?[-*+]\s|-(?=[\[\u3040-\ud7af])|[•・·－●◦▪☐☑☒①-⑳]|<li>|[一二三四五六七八九十]++、"
    r"|\d++[a-z]?\\?[.:)、．）](?!\d)|[(（]\d++[)）])\s*+"
    r")?(?:\[[ xX~✓✔-]?\](?!\()\s*+)?"
    rf"(?:(?i:{SCENARIO}): )?"
)


def plan_id_insertions(spec: Spec, data: bytes, settings: Settings | None = None) -> list[TextEdit]:
    """Plan `ID: ` before each implied item in `data`, unless that changes how it parses."""
    lines = split_lines(data)
    items_by_line = {item.line: item for item in spec.requirements + spec.criteria if item.implied}
    original_signatures = _get_item_signatures(spec)
    for _ in range(3):
        if not items_by_line:
            break
        edits = [_plan_id(lines[number - 1], item) for number, item in items_by_line.items()]
        text = decode_text(spec.path, apply_text_edits(data, edits))
        reparsed = parse_spec(spec.path, normalize_text(text), settings or Settings())
        changed_lines = {line for line, *_ in original_signatures ^ _get_item_signatures(reparsed)}
        changed_lines |= {
            item.line for item in reparsed.items if item.implied
        } & items_by_line.keys()
        if not changed_lines:
            return edits
        items_by_line = {
            line: item for line, item in items_by_line.items() if line not in changed_lines
        }
    return []


def _plan_id(line: str, item: Item) -> TextEdit:
    markers = _LEADING_MARKERS.match(line.rstrip("\r\n"))
    assert markers is not None  # Every part of the pattern is optional.
    # The story's heading still qualifies the id.
    unqualified_id = item.id.rpartition("/")[2]
    separator = " " if line[markers.end() - 1 : markers.end()] in tuple("-.") else ""
    return TextEdit.make_insertion(item.line, markers.end(), f"{separator}{unqualified_id}: ")


def _get_item_signatures(spec: Spec) -> set[tuple[int, object]]:
    return {
        (item.line, (item.kind, item.id, item.text, item.requirements, item.mark, item.existing))
        for item in spec.items
    }
