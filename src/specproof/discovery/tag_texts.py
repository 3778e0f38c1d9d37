"""Separates the prose in a comment from rulers, TODOs and commented-out code."""

import re
from functools import cache

from specproof.model.sources import TagText
from specproof.text.patterns import compile_lazily

COVERS_KEYWORD = compile_lazily(r"(?i)(?:(?<![\w-])covers|覆[盖蓋])[\s*]*[:：]")
_TAG_OR_HINT_CHARACTERS = compile_lazily(r"[\d:：#~\[@]|\w[-_/]\w|(?i:cover| spec\b)")
_BLOCK_COMMENT_MARGIN = r"(?m)^[ \t]*\*(?!\*\w) ?"
_RULER = (
    r"\s*(?:[-=~_+]{3}|\*{4}|/{3}|##|[─━═—╔╚┌└]|[-=]{2} .* [-=]{2}\s*$|\*{3} "
    r"|#(?:end)?region\b|(?:end)?region\b(?! [a-z])|MARK:|</?editor-fold)"
)
_TODO = (
    r"^[\s*@\[(-]*(?:TODO|FIXME|XXX)\b|^[\s*-]*(?i:@todo\b|(?:todo|fixme|待办|待补充?|待实现)\s*[:：(])"
    r"|\b(?:TODO|FIXME)(?:[:：()\]]|\s*$)"
)
_KEYWORD_LINE = r"[\s*@]*(?i:covers|validates|verifies|requirements?|spec|feature)[\s*]*[:：]"
_TEST_DEFINITION = (
    r"\s*(?:(?:async )?def test\w*\s*(?:\(|$)|class Test\w*[(:]"
    r"|func (?:\(.{1,80}\) )?(?:Test|Fuzz)\w*\("
    r"|(?:await )?(?:[xf]?(?:it|test|describe|context)|specify|t\.Run|t\.test)(?:\.\w+){0,3}"
    r"(?:\(\s*(?:[\"'`\[]|$)| [\"'].*(?:\bdo|\{)\s*$)"
    r"|(?:@\w+(?:\([^()]*\))? |\[\w+(?:\([^()]*\))?\] ){0,5}"
    r"(?:(?:public|pub|async|static|suspend) ){0,3}"
    r"(?:void|Task|fun|fn|function) (?:\w+|`[^`]+`)\s*\("
    r"|(?:TYPED_)?TEST(?:_[FP]|_CASE)?\()"
)
_CODE_LINE = (
    r"\s*(?:[})\]{]+[;,]?\s*$|(?://|# )|@pytest\.|@(?:Test|Disabled)\s*(?:$|@)|@[A-Z]\w+\(|#\["
    r"|\[(?:Fact|Theory|Test\w*|Trait)[\](]|(?:pass|end)\s*$|assert .*(?:[=!]=|[\"'])"
    r"|(?:await |return )?(?:assert\w*!?|expect|[a-z]\w*(?:\.\w+)+)\((?!.*\):? [\w(-]).*[(),;{]\s*$"
    r"|(?:(?:const|let|var|val|final) )?[a-z_][\w.]*(?:, \w+)* :?= \S"
    r"|\w+\(.*\);\s*$|\{.*[\"'].*\},\s*$)"
)
_CODE_OR_TODO_CHARACTERS = compile_lazily(
    r"[(){}=@\[\]\"'#]|//|!/|-\*-|def |pass|end|TODO|FIXME|XXX|(?i:todo|fixme)|待"
)


@cache
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile `pattern` on first use: most runs need few of the comment patterns."""
    return re.compile(pattern)


def may_contain_tag(text: str) -> bool:
    """Return False if `text` has no id, path or keyword. Omitting it keeps the cache small."""
    return _TAG_OR_HINT_CHARACTERS.search(text) is not None


def may_contain_code_or_todo(text: str) -> bool:
    """Return False if `text` is only prose. This one search is enough for most comments."""
    return _CODE_OR_TODO_CHARACTERS.search(text) is not None


def strip_comment_markers(text: str) -> list[str]:
    """Return the lines of the comment `text` without its markers."""
    text = text.rstrip()
    if text.startswith("/*"):
        content = text[3 if text.startswith(("/**", "/*!")) else 2 :].removesuffix("*/")
        return compile_pattern(_BLOCK_COMMENT_MARGIN).sub("", content.replace("\r", "")).split("\n")
    if text.startswith("=begin"):
        return ["", *text.replace("\r", "").split("\n")[1:-1], ""]
    if text.startswith(("#region", "#endregion")):
        return [text[1:] if text == "#endregion" else text]
    start = 3 if text.startswith(("///", "//!")) else 2 if text.startswith(("//", "## ")) else 1
    return text[start:].removeprefix(" ").replace("\r", "").split("\n")


def is_ruler(line: str) -> bool:
    """Return whether `line` delimits a section: `--- Limits ---`, `=====`, `region`, `MARK:`."""
    return compile_pattern(_RULER).match(line) is not None


def is_code_line(line: str) -> bool:
    return compile_pattern(_CODE_LINE).match(line) is not None


def is_test_definition(line: str) -> bool:
    if compile_pattern(_TEST_DEFINITION).match(line) is None:
        return False
    # Prose can start like a definition: "fn parse() keeps the order (AC-1)".
    return line.rstrip().endswith(("{", "}", "(", "[", "`", ";", ",", ":")) or not re.search(
        r"\) (?!do\b|throws\b)[a-z]", line
    )


def clear_disabled_test(lines: list[str], test_index: int) -> list[str]:
    """Clear `lines` up to the end of the commented-out test that starts at `test_index`."""
    last_index = test_index
    for index in range(test_index, len(lines)):
        line = lines[index]
        if line.startswith(("  ", "\t")) or is_code_line(line) or is_test_definition(line):
            last_index = index
    return [""] * (last_index + 1) + lines[last_index + 1 :]


def clear_todos(lines: list[str]) -> list[str]:
    """Clear each TODO in `lines`, to the end of its paragraph or the next `covers:` line."""
    cleared_lines = []
    is_in_todo = follows_todo_heading = False
    for line in lines:
        keyword = compile_pattern(_KEYWORD_LINE).match(line)
        if not line.strip() or (keyword and not follows_todo_heading):
            is_in_todo = False
        todo = compile_pattern(_TODO).search(line)
        if todo and keyword and not is_in_todo:
            cleared_lines.append(line[: todo.start()])
            continue
        is_in_todo = is_in_todo or bool(todo)
        follows_todo_heading = bool(todo) and line.rstrip().endswith((":", "：", "TODO", "FIXME"))
        cleared_lines.append("" if is_in_todo else line)
    return cleared_lines


def trim_lines(lines: list[str], first_line: int) -> tuple[str, int]:
    """Return `lines` as stripped text, and its line number if `lines` starts at `first_line`."""
    text = "\n".join(lines)
    stripped_text = text.lstrip()
    return stripped_text.rstrip(), first_line + text.count("\n", 0, len(text) - len(stripped_text))


def parse_docstring(text: str, first_line: int) -> tuple[TagText, ...]:
    """Return the docstring `text` as a tag text without TODOs, or nothing if it has no tag."""
    if not may_contain_tag(text):
        return ()
    lines = [line.strip() for line in text.split("\n")]
    lowercase_text = text.lower()
    if "todo" in lowercase_text or "fixme" in lowercase_text or "待" in text:
        lines = clear_todos(lines)
    text, line = trim_lines(lines, first_line)
    return (TagText(text, line, "docstring"),) if text else ()
