import pytest

from specproof.approvals.code_equality import is_same_code
from specproof.languages import registry


# covers: approval#AC-5
@pytest.mark.parametrize(
    ("suffix", "old_source", "new_source"),
    [
        ("py", "class A():\n  x = u'\\xAB'", 'class A:\n    x = "\\xab"'),
        ("py", "if a:\n  lazy  from b import (c,)", "if a:\n    lazy from b import c"),
        ("py", "x = { **d for d in ds }", "x = {**d for d in ds}"),
        ("py", "del (a), b[(1, 2)]", "del a, b[1, 2]"),
        (
            "py",
            "with (a as b, c as d,): f((x for x in y))",
            "with a as b, c as d:\n f(x for x in y)",
        ),
        ("py", "x = 1.E+3, 0XAB, 10J", "x = (1.0e3, 0xab, 10j)"),
        ("ts", "x = {'1': 1.0, 'b': 2e+3}", "x = { 1: 1, b: 2e3 };"),
        ("ts", "type A = { a: 1, b: | 'x' | 'y' }", 'type A = { a: 1; b: "x" | "y" };'),
        (
            "ts",
            "it.each`\na|b\n${1}|${22}`('x', f)",
            "it.each`\n  a    | b\n  ${1} | ${22}\n`('x', f)",
        ),
        ("java", 'String a = """\n  x\n    y\n  """;', 'String a =\n\t"""\n\tx\n\t  y\n\t""";'),
    ],
)
def test_is_same_code_formatting_change_returns_true(suffix, old_source, new_source):
    assert is_same_code(f"a.{suffix}", old_source, new_source, registry)


# covers: approval#AC-2
@pytest.mark.parametrize(
    ("suffix", "old_source", "new_source"),
    [
        ("py", "if a:\n  lazy import b\n  import c", "if a:\n  import b\n  lazy import c"),
        ("py", "if a:\n  lazy from b import c", "if a:\n  from b import c"),
        ("py", "x = {**d for d in ds}", "x = {_:d for d in ds}"),
        ("py", "class A[T = int]: pass", "class A[T = str]: pass"),
        ("py", "x = a[1,]", "x = a[1]"),
        ("py", "x = 1.0", "x = 1"),
        ("py", "x = b'a'", "x = 'a'"),
        ("py", "x = f'{a}'", "x = '{a}'"),
        ("py", "x = f'{a}'", "x = {a}"),
        ("py", "x = f'{a = }'", "x = f'{a=}'"),
        ("py", "x = r'\\n'", "x = '\\n'"),
        ("py", "x = ['a', 'b']", "x = ['a' 'b']"),
        ("py", "x = (a == b) == c", "x = a == b == c"),
        ("py", "x = (await a).b", "x = await a.b"),
        ("py", "x = 'a # b'", "x = 'a # c'"),
        ("py", "x = '''a\n b'''", "x = '''a\n  b'''"),
        ("py", "if a:\n  if b: c\n  else: d", "if a:\n  if b: c\nelse: d"),
        ("js", "function f() { return a }", "function f() { return\na }"),
        ("js", "if (a) b()", "if (a); b()"),
        ("js", "for (a;;) b()", "for (;a;) b()"),
        ("js", "x = [a,,]", "x = [a,]"),
        ("js", "x = () => ({ a })", "x = () => { a }"),
        ("js", "x = (await a).b", "x = await a.b"),
        ("js", "x = new (a())", "x = new a()"),
        ("js", "x = a && (b || c)", "x = a && b || c"),
        ("js", "f((a, b))", "f(a, b)"),
        ("js", "x = { [a]: 1 }", "x = { a: 1 }"),
        ("java", "int x = a - (b - c);", "int x = a - b - c;"),
        ("java", "long x = 1L;", "long x = 1;"),
        (
            "go",
            "func E() {\n\tf()\n\t// Output:\n\t// 1\n}",
            "func E() {\n\tf()\n\t// Output:\n\t// 2\n}",
        ),
        ("rs", "fn f() { let x = (1,); }", "fn f() { let x = (1); }"),
        ("rs", 'fn f() { g(r#"a"#); }', 'fn f() { g(r#"b"#); }'),
    ],
)
def test_is_same_code_semantic_change_returns_false(suffix, old_source, new_source):
    assert not is_same_code(f"a.{suffix}", old_source, new_source, registry)
