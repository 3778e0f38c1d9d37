"""Helpers and sample documents for tests of the spec parser."""

import random

from specproof.project.settings import Settings
from specproof.specs.parser import parse_markdown_file

from support.cases import Case, load_cases, parametrize_cases


class ItemFormatCase(Case):
    markdown: str
    expected_dialect: str
    expected_items: str


_CASE_FILE = "specs/item_formats.toml"
MARKDOWN_BY_CASE_ID = {case.id: case.markdown for case in load_cases(_CASE_FILE, ItemFormatCase)}
parametrize_item_formats = parametrize_cases(_CASE_FILE, ItemFormatCase)


def parse_markdown(content, path="specs/sample.md"):
    """Return the spec in `content`, which is text or bytes."""
    data = content.encode() if isinstance(content, str) else content
    return parse_markdown_file(path, data, Settings(), True).spec


def format_items(spec, *, show_implied=True):
    """Return one line for each item of `spec`, in the format of `expected_items`."""
    return [
        " ".join([item.kind, item.id + "*" * (item.implied and show_implied), *item.requirements])
        + f"{' (removed)' * item.removed} | {item.text}"
        for item in sorted(spec.items, key=lambda item: item.line)
    ]


def generate_random_markdown(seed):
    """Return a sample document into which random lines of the other samples are inserted."""
    generator = random.Random(seed)
    samples = list(MARKDOWN_BY_CASE_ID.values())
    all_lines = [*sample.split("\n") for sample in samples]
    lines = generator.choice(samples).split("\n")
    for _ in range(generator.randint(1, 12)):
        line = generator.choice(all_lines)
        line = generator.choice(["", "", "", "> ", "  ", "\t", "- ", "# "]) + line
        index = generator.randint(0, len(lines))
        lines.insert(index, line[: generator.choice([None, None, 3, 9, 20])])
    return "\n".join(lines)


VALID_SPEC = """# Limits
## Context
One client can flood the service.
## Goal
Cap each key.
## Requirements
- REQ-1: Each key may make 3 requests.
- REQ-2: A request needs a key.
## Out of scope
- Billing.
## Design
One counter a key.
## Acceptance criteria
- AC-1 (REQ-1): The fourth request gets status 429.
- AC-2 (REQ-2): No key gets status 401.
## Plan
1. Write AC-1, then the code.
"""


def edit_spec(old, new):
    """Return `VALID_SPEC` with `old` replaced by `new`."""
    assert old in VALID_SPEC
    return VALID_SPEC.replace(old, new)
