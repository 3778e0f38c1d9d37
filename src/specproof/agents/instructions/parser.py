"""Parsing of the instructions, rules and skills that coding agents load."""

import re
from collections.abc import Callable, Mapping
from typing import Any

lazy import yaml

from specproof.model.instructions import InstructionFile, InstructionKind, LoadingMode

type _Fields = Mapping[str, Any]
type _Activation = tuple[LoadingMode, object]
"""The loading mode that applies if there are no globs, and the unparsed globs."""

INSTRUCTION_FILE_SUFFIXES = (".md", ".mdc", ".cursorrules")
_FRONT_MATTER = r"(?s)\A---[ \t]*\n(.*?)(?<=\n)---[ \t]*(?:\n|\Z)"


def _is_true(value: object) -> bool:
    return str(value).lower() == "true"


def _parse_cursor_rule(fields: _Fields) -> _Activation:
    if _is_true(fields.get("alwaysApply")):
        return "always", None
    return "on-request" if fields.get("description") else "by-hand", fields.get("globs")


def _parse_copilot_rule(fields: _Fields) -> _Activation:
    if fields.get("applyTo") in ("**", "**/*"):
        return "always", None
    return "on-request" if fields.get("description") else "by-hand", fields.get("applyTo")


def _parse_kiro_rule(fields: _Fields) -> _Activation:
    inclusion = fields.get("inclusion", "always")
    if inclusion == "fileMatch":
        return "by-hand", fields.get("fileMatchPattern")
    return "always" if inclusion == "always" else "on-request", None


def _parse_skill(fields: _Fields) -> _Activation:
    if _is_true(fields.get("disable-model-invocation")):
        return "by-hand", None
    return "on-request", fields.get("paths")


def _parse_instructions(fields: _Fields) -> _Activation:
    return "always", None


def _parse_claude_rule(fields: _Fields) -> _Activation:
    return "always", fields.get("paths")


def _parse_ignored_rule(fields: _Fields) -> _Activation:
    return "never", None


type _Format = tuple[str, InstructionKind, tuple[str, ...], Callable[[_Fields], _Activation]]
"""The path pattern below the base directory, the kind, the agents and the activation parser."""
_FORMATS: tuple[_Format, ...] = (
    (r"\.claude/rules/.+\.md", "rule", ("Claude Code",), _parse_claude_rule),
    (r"\.cursor/rules/.+\.mdc", "rule", ("Cursor",), _parse_cursor_rule),
    (r"\.cursor/rules/(?:.+/)?RULE\.md", "rule", ("Cursor",), _parse_cursor_rule),
    (r"\.cursor/rules/(?!(?:.+/)?README).+\.md", "rule", ("Cursor",), _parse_ignored_rule),
    (r"\.github/instructions/.+\.instructions\.md", "rule", ("Copilot",), _parse_copilot_rule),
    (r"\.kiro/steering/.+\.md", "rule", ("Kiro",), _parse_kiro_rule),
    (r"\.claude/skills/.+/SKILL\.md", "skill", ("Claude Code",), _parse_skill),
    (r"\.(?:agents|codex)/skills/.+/SKILL\.md", "skill", ("Codex",), _parse_skill),
    (r"\.cursor/skills/.+/SKILL\.md", "skill", ("Cursor",), _parse_skill),
    (r"\.gemini/skills/.+/SKILL\.md", "skill", ("Gemini CLI",), _parse_skill),
    (r"\.github/skills/.+/SKILL\.md", "skill", ("Copilot",), _parse_skill),
    (r"\.kiro/skills/.+/SKILL\.md", "skill", ("Kiro",), _parse_skill),
    (r"SKILL\.md", "skill", (), _parse_skill),
    (
        r"(?:\.claude/)?CLAUDE(?:\.local)?\.md",
        "instructions",
        ("Claude Code",),
        _parse_instructions,
    ),
    (r"AGENTS\.md", "instructions", ("Codex", "Copilot", "Cursor", "Kiro"), _parse_instructions),
    (r"GEMINI\.md", "instructions", ("Gemini CLI",), _parse_instructions),
    (r"\.github/copilot-instructions\.md", "instructions", ("Copilot",), _parse_instructions),
    (r"\.cursorrules", "instructions", ("Cursor",), _parse_instructions),
)


def parse_instruction_file(path: str, read_text: Callable[[str], str]) -> InstructionFile | None:
    """Parse `path` if an agent loads it, calling `read_text` for its content. Else return None."""
    for pattern, kind, agents, parse_activation in _FORMATS:
        if match := re.fullmatch(f"(|.+?/){pattern}", path):
            text = read_text(path)
            file = InstructionFile(path, kind, agents, match[1], text, text, {})
            if kind != "instructions":
                _parse_front_matter(file)
            loading, globs = parse_activation(file.fields)
            file.globs = _split_globs(globs)
            file.loading_mode = "on-match" if file.globs else loading
            return file
    return None


def _parse_front_matter(file: InstructionFile) -> None:
    """Set the body, the fields and any front matter error of `file` from its text."""
    match = re.match(_FRONT_MATTER, file.text)
    if not match:
        if file.text.lstrip().startswith("---"):
            file.front_matter_error = (
                "its front matter does not start on line 1, or has no closing `---`"
            )
        return
    file.body = file.text[match.end() :]
    front_matter = match[1]
    if set(file.agents) <= {"Claude Code"}:
        # Claude Code documents `argument-hint: [file] [format]`, which is not YAML.
        front_matter = re.sub(r"(?m)^(argument-hint:)[ \t]++\S.*", r"\1", front_matter)
    try:
        fields = yaml.load(front_matter, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        file.front_matter_error = (
            f"its front matter is not YAML: {getattr(error, 'problem', 'nested too deeply')}"
        )
        fields = _parse_lenient_fields(match[1])
    file.fields = fields if isinstance(fields, dict) else {}


def _parse_lenient_fields(front_matter: str) -> dict[str, str]:
    """Parse `front_matter` that is not valid YAML. Cursor itself writes `globs: *.ts`."""
    entries = re.findall(r"(?m)^([\w-]+):(.*(?:\n[ \t-].*)*)", front_matter)
    return {name: re.sub(r"\n[ \t]*- ", ",", value).strip() for name, value in entries}


def _split_globs(value: object) -> tuple[str, ...]:
    if isinstance(value, list):
        return tuple([*_split_globs(element) for element in value if isinstance(element, str)])
    if not isinstance(value, str) or value in ("null", "~"):
        return ()
    glob_list = value[1:-1] if value.startswith("[") and value.endswith("]") else value
    globs = (glob.strip().strip("\"'") for glob in re.findall(r"(?:\{[^{}]*\}|[^,\n])+", glob_list))
    return tuple(filter(None, globs))
