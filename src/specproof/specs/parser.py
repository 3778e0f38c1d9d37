"""The entry point that parses one Markdown file. Its parser is imported only when it is needed."""

from specproof.model.errors import InputError
from specproof.model.limits import MAX_SPEC_BYTES
from specproof.model.specs import MarkdownFile
from specproof.project.decoding import decode_text
from specproof.project.settings import Settings
from specproof.specs import discovery
from specproof.specs.path_references import find_source_references
from specproof.specs.preprocess import normalize_text, reject_conflict_markers
from specproof.text.patterns import compile_lazily
lazy from specproof.specs.assemble import parse_spec
lazy from specproof.specs.headings import get_heading_classifier

_HEADING_LINE = compile_lazily(r"(?m)\n((?:#++ |\*\*).{1,80})$")


def parse_markdown_file(
    path: str, data: bytes, settings: Settings, is_requested: bool
) -> MarkdownFile | None:
    """Parse `data`. Return None if the file is neither a spec nor refers to source files.

    `is_requested` means that an argument or setting selects `path`, which makes it a spec even
    without items.
    """
    path_class = "likely" if is_requested else discovery.classify_path(path)
    if path_class == "excluded":
        return None
    try:
        text = normalize_text(decode_text(path, data))
    except InputError as error:
        raise InputError(f"{error}, or list it under `exclude` in specproof.toml") from None
    try:
        if len(data) > MAX_SPEC_BYTES:
            raise InputError(
                f"{path}: the spec exceeds the limit of {MAX_SPEC_BYTES >> 20} MiB. Split it."
            )
        spec = None
        if path_class != "related" or _may_define_items(text, settings):
            spec = parse_spec(path, text, settings)
    except InputError:
        if is_requested or discovery.is_probable_spec(path, text.encode()):
            raise
        return None
    if spec and (is_requested or spec.items or discovery.has_unreadable_items(spec)):
        reject_conflict_markers(path, text)
    referenced_files = find_source_references(text)
    if spec and (rank := "spec" if is_requested else discovery.rank_document(spec)):
        return MarkdownFile(spec, referenced_files, rank=rank)
    is_excluded = spec is not None and discovery.is_empty_spec(spec)
    return (
        MarkdownFile(None, referenced_files, is_excluded)
        if referenced_files or is_excluded
        else None
    )


def _may_define_items(text: str, settings: Settings) -> bool:
    """Return False for most plans and task lists, so that they need not be parsed."""
    classifier = get_heading_classifier(settings)
    return discovery.has_marked_ids(text) or any(
        classifier.classify_heading(line.strip("#*-:： ")) in ("criteria", "requirements")
        for line in _HEADING_LINE.findall(f"\n{text}")
    )
