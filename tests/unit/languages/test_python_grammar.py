import pytest

from specproof.languages.python.grammar import GRAMMAR, is_lazy_import


def parse_module(source):
    return GRAMMAR.parse_source("a.py", source.encode()).root_node


# covers: sources#AC-8
@pytest.mark.parametrize(
    "source",
    [
        "lazy import a, b as c\n",
        "lazy from . import (a,\n    b)\n",
        "if ready:\n    lazy import a\n    b = 1\n",
        "\ufeffé = 'é'; lazy import a\r\nb = 1 + \\\r\n    2\r\nlazy import c\r\n",
        "{**d for d in ds}\n",
        "f'{ {**d async for d in ds} }'\n",
        "[*(a + b) for a, b in pairs]\n",
        "class Box[T: str = str, *Ts = *tuple[int], **P = [int]]: pass\n",
        "type Pair[T = int] = tuple[T, T]\n",
    ],
)
def test_grammar_parses_python_315_syntax_without_error(source):
    root = parse_module(source)
    assert not root.has_error
    assert root.end_byte == len(source.encode())


# covers: sources#AC-8
def test_masking_leaves_strings_and_supported_syntax_unchanged():
    supported = (
        'from lazy import a\n"""\nlazy import b\n"""\n'
        "def f(c=1): return {**d}, g(e=1)[0], [*h for h in i]\n"
    )
    assert parse_module(f"{supported}lazy import j\n").text.startswith(supported.encode())


# covers: sources#AC-8
def test_masking_keeps_real_syntax_error():
    assert parse_module("lazy import a\nb = (1 +\n").has_error


# covers: sources#AC-1
def test_is_lazy_import_detects_masked_keyword():
    source = "lazy import a\nimport      b\nlazy from c import d\nfrom lazy import e\n"
    statements = parse_module(source).named_children
    assert [is_lazy_import(statement) for statement in statements] == [True, False, True, False]
