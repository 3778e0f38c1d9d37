"""Each case in `tests/data/discovery` pairs a source file with a summary of what it defines.

To add a case, leave `expected_summary` empty: the failure prints the summary for review.
"""

import random
from codecs import BOM_UTF8

import pytest

from specproof.discovery.config import DEFAULT_DISCOVERY_CONFIG
from specproof.discovery.source_file import discover_tests
from specproof.languages import registry
from specproof.model import sources

from support.cases import Case, load_cases, parametrize_cases


class DiscoveryCase(Case):
    path: str
    source: str
    expected_summary: str
    """One line for each test, container, tag text and syntax error."""


CASE_FILES = "discovery/*.toml"
for_each_case = parametrize_cases(CASE_FILES, DiscoveryCase)


def discover_file(path, data):
    return discover_tests(path, data, DEFAULT_DISCOVERY_CONFIG, registry)


def summarize_file(file: sources.SourceFile | None) -> str:
    if file is None:
        return "not a test file\n"
    lines = [f"package {file.package}"] if file.package else []
    lines += [f"file {format_tag_text(tag_text)}" for tag_text in file.header]
    owners: list[sources.TestContainer | sources.TestDefinition] = [*file.containers, *file.tests]
    for owner in sorted(owners, key=lambda owner: owner.line):
        kind = "test" if isinstance(owner, sources.TestDefinition) else "container"
        name = get_qualified_name(file, owner)
        lines.append(" ".join([f"{owner.line} {kind} {name}", *iter_attribute_labels(owner)]))
        tag_texts = sorted(owner.tag_texts, key=lambda tag_text: tag_text.line)
        lines += [f"    {format_tag_text(tag_text)}" for tag_text in tag_texts]
    lines += [f"unattached {tag_text.line} {tag_text.text!r}" for tag_text in file.unattached_tags]
    lines += [f"syntax error {line}" for line in file.syntax_errors]
    return "\n".join(lines).replace(sources.WILDCARD, "<?>") + "\n"


def get_qualified_name(
    file: sources.SourceFile, owner: sources.TestDefinition | sources.TestContainer
) -> str:
    if isinstance(owner, sources.TestDefinition) and owner.parent >= 0:
        return f"{get_qualified_name(file, file.tests[owner.parent])} / {owner.name}"
    index = owner.container_index if isinstance(owner, sources.TestDefinition) else owner.parent
    if index < 0:
        return owner.name
    return f"{get_qualified_name(file, file.containers[index])} > {owner.name}"


def iter_attribute_labels(owner: sources.TestDefinition | sources.TestContainer):
    """Yield a label for each attribute of `owner` that differs from its default."""
    if isinstance(owner, sources.TestDefinition):
        attributes = [
            # Most cases use `assert True` as a filler. `test_assertions.py` covers that kind.
            ("body", owner.body.replace("constant", "checks"), "checks"),
            ("mode", owner.mode, "run"),
            ("parametrized", owner.is_parametrized, False),
            ("only", owner.only, False),
            ("shadowed", owner.shadowed, False),
            ("display name", owner.display_name, ""),
            ("case pattern", owner.case_pattern, ""),
        ]
    else:
        attributes = [
            ("mode", owner.mode, "run"),
            ("collected", owner.collected, True),
            ("display name", owner.display_name, ""),
            ("bases", ", ".join(owner.bases), ""),
        ]
    for label, value, default in attributes:
        if value != default:
            yield f"[{label}]" if value is True else f"[{label}: {value}]"


def format_tag_text(tag_text: sources.TagText) -> str:
    return f"{tag_text.place} {tag_text.line} {tag_text.text!r}"


def corrupt_data(data, generator):
    """Return `data` with up to six random insertions and deletions."""
    for _ in range(generator.randint(1, 6)):
        offset, copy_offset = generator.randint(0, len(data)), generator.randint(0, len(data))
        delimiter = bytes([generator.choice(b"(){}[]\"'`#/*@\\\n\r\0\xe9")])
        insertion = generator.choice([b"", data[copy_offset : copy_offset + 40], delimiter])
        data = data[:offset] + insertion + data[offset + generator.choice([0, 1, 5, 60]) :]
    return data


# covers: sources#AC-1, sources#AC-2, sources#AC-3, sources#AC-4, sources#AC-5, sources#AC-6
# covers: sources#AC-8
@for_each_case
def test_discovery_of_case_source_matches_expected_summary(case):
    summary = summarize_file(discover_file(case.path, case.source.encode()))
    assert summary == case.expected_summary, f"\n{summary}"


# covers: sources#AC-7
@for_each_case
def test_discovery_with_bom_crlf_and_no_final_newline_is_unchanged(case):
    data = BOM_UTF8 + case.source.rstrip("\n").replace("\n", "\r\n").encode()
    assert summarize_file(discover_file(case.path, data)) == case.expected_summary


# covers: sources#AC-7
@parametrize_cases("discovery/comment_attachment.toml", DiscoveryCase)
def test_discovery_with_cr_line_endings_is_unchanged(case):
    data = case.source.replace("\n", "\r").encode()
    assert summarize_file(discover_file(case.path, data)) == case.expected_summary


# covers: sources#AC-1
@for_each_case
def test_discovery_of_valid_source_returns_offsets_of_syntax_nodes(case):
    data = BOM_UTF8 + case.source.encode()
    file = discover_file(case.path, data)
    if file is None or file.syntax_errors:
        return
    grammar = registry.get_language(file.language).grammar
    for test in file.tests:
        assert data.count(b"\n", 0, test.start) < test.line <= test.end_line
        assert data.count(b"\n", 0, test.end) + 1 == test.end_line
        if grammar:
            root = grammar.parse_source(case.path, data).root_node
            assert (
                root.descendant_for_byte_range(test.start, test.start + 1).start_byte == test.start
            )


# covers: sources#AC-9
@for_each_case
def test_discovery_of_corrupt_source_returns_valid_indexes(case):
    generator = random.Random(case.id)
    for _ in range(25):
        data = corrupt_data(case.source.encode(), generator)
        file = discover_file(case.path, data)
        for test in file.tests if file else ():
            assert 0 <= test.start <= test.end <= len(data)
            assert test.container_index < len(file.containers) and test.parent < len(file.tests)


# covers: sources#AC-1
@pytest.mark.parametrize("language", registry.list_language_names())
def test_registered_language_has_discovery_cases(language):
    cases = load_cases(f"discovery/{language}.toml", DiscoveryCase)
    assert {registry.detect_language(case.path) for case in cases} == {language}
