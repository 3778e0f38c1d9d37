"""Every mutation of an approved test's tokens is drift, and no change of whitespace is."""

import random
import re

import pytest

from specproof.discovery.config import DEFAULT_DISCOVERY_CONFIG
from specproof.discovery.source_file import discover_tests
from specproof.languages import registry

MAIN_FILES = {
    "python": "tests/test_quota.py",
    "java": "src/test/java/shop/ApiTest.java",
    "javascript": "test/quota.test.tsx",
    "go": "gateway_test.go",
}
INTERCHANGEABLE_TOKENS = [
    ["==", "!=", "<", ">"], ["+", "-", "*", "**"], ["&&", "||"], ["++", "--"],
    ["not", "!", "await"], ["const", "let"], [":=", "="], [".", "?."], ["None", "True", "null"],
]  # fmt: skip
PUNCTUATION = re.compile(r"""[()\[\]{},;'"`]|f"|r"|\$\{|\s*""")


def iter_leaves(node):
    if not node.child_count or node.type == "string_content":
        yield node
    else:
        for child in node.children:
            yield from iter_leaves(child)


def parse_leaves(language, path, data):
    return list(
        iter_leaves(registry.get_language(language).grammar.parse_source(path, data).root_node)
    )


def iter_approved_tokens(language, path, data):
    tests = [
        test
        for test in discover_tests(path, data, DEFAULT_DISCOVERY_CONFIG, registry).tests
        if "other" not in test.name
    ]
    if language == "go":  # TestKinds contains a row that is not approved.
        tests = [test for test in tests if test.name != "TestKinds"]
    for leaf in parse_leaves(language, path, data):
        in_test = any(test.start <= leaf.start_byte and leaf.end_byte <= test.end for test in tests)
        if in_test and leaf.type != "comment" and not leaf.parent.text.startswith(b'"""'):
            yield leaf


def mutate_token(text, generator):
    group = [*tokens for tokens in INTERCHANGEABLE_TOKENS if text in tokens]
    if alternatives := [token for token in group if token != text]:
        return generator.choice([*alternatives, ""])
    if re.fullmatch(r"[\d.]+\w*", text):
        return generator.choice(["7", "70.25"])
    return generator.choice([text + "x", "x" + text, ""])


# covers: approval#AC-2
@pytest.mark.parametrize("language", MAIN_FILES)
def test_approval_after_token_mutation_is_invalid(open_approved_project, language):
    project = open_approved_project(language)
    path, generator = MAIN_FILES[language], random.Random(6)
    data = project.files[path].encode()
    undetected_mutations, mutation_count = [], 0
    for leaf in iter_approved_tokens(language, path, data):
        if not PUNCTUATION.fullmatch(old_text := leaf.text.decode()):
            new_text = mutate_token(old_text, generator)
            project.write_files(
                {path: data[: leaf.start_byte] + new_text.encode() + data[leaf.end_byte :]}
            )
            mutation_count += 1
            if not any(finding.severity == "error" for finding in project.find_drift()):
                undetected_mutations.append((leaf.start_point.row + 1, old_text, new_text))
    assert undetected_mutations == []
    assert mutation_count > 60


# covers: approval#AC-5
@pytest.mark.parametrize("language", MAIN_FILES)
def test_approval_after_random_whitespace_stays_valid(open_approved_project, language):
    project = open_approved_project(language)
    comment = "# Note.\n" if language == "python" else "// Note.\n"
    separators = [" ", "\t", "\n", "\n\n      ", f" {comment}"]
    for seed in range(12):
        generator = random.Random(seed)
        for path, text in project.files.items():
            if not path.endswith((".py", ".java", ".ts", ".tsx", ".js", ".go")):
                continue
            data = text.encode()
            for leaf in reversed(parse_leaves(language, path, data)):
                if (
                    leaf.type in ("(", "[", ",")
                    and leaf.parent.text[:1] in b"(["
                    and leaf.parent.type != "parameter_list"
                    and b"{" + leaf.parent.parent.text + b"}" not in data
                ):
                    separator = generator.choice(separators).encode()
                    data = data[: leaf.end_byte] + separator + data[leaf.end_byte :]
            project.write_files({path: data})
        assert project.find_drift() == [], seed
