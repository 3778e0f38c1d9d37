"""Rules on agent instruction files that are never loaded, invalid or outdated."""

import re
from collections.abc import Iterator

from specproof.model.findings import Finding
from specproof.model.instructions import InstructionFile
from specproof.rules.registry import RuleSet

RULES = RuleSet[list[InstructionFile]]("Agent configuration")

_GLOB_FIELDS = ("globs", "paths", "applyTo", "fileMatchPattern")
_MAX_FIELD_LENGTHS = {"name": 64, "description": 1024, "compatibility": 500}
_SELECTION_HINTS = {
    "Cursor": "add `globs`, a `description` or `alwaysApply: true` to its front matter",
    "Copilot": 'add `applyTo: "GLOB"` to its front matter',
    "Kiro": 'add `fileMatchPattern: "GLOB"` to its front matter',
}


@RULES.rule("error")
def dead_agent_rule(files: list[InstructionFile]) -> Iterator[Finding]:
    """A rule or skill is never loaded: its globs match no file, or its name is wrong.

    Code moves and the globs stay. The agent then works without the rule, and says nothing.

        ---
        paths: ["src/handlers/**"]    # the directory is now src/api/
        ---

    Correct the globs, or delete the rule. `*.py` matches only at the top; `**/*.py` anywhere.
    """
    for file in files:
        if file.has_unmatched_globs:
            globs = ", ".join(f"`{glob}`" for glob in file.globs)
            top_glob = next((glob for glob in file.globs if re.fullmatch(r"\*[^*/]+", glob)), "")
            yield Finding(
                f"this {file.kind} is never loaded: no file matches {globs}",
                file.path,
                file.find_field_line(*_GLOB_FIELDS),
                hint=f"`{top_glob}` matches only at the top; `**/{top_glob}` anywhere"
                if top_glob and "Cursor" not in file.agents
                else f"correct the globs, or delete the {file.kind}",
                subject=file.path,
            )
        elif file.loading_mode == "never":
            message = "this rule is never loaded: Cursor ignores `.md` files here"
            yield Finding(message, file.path, 1, f"rename it to {file.path}c", file.path)


@RULES.rule("error")
def invalid_skill(files: list[InstructionFile]) -> Iterator[Finding]:
    """A skill's metadata breaks the Agent Skills specification.

    An agent chooses a skill by its name and description, and may skip one that it cannot read.

        ---
        name: Deploy_App    # in the directory deploy-app, with no description
        ---

    Name the skill after its directory, and say in `description` what it does and when to use it.
    """
    for file in files:
        if file.kind == "skill":
            for field, error_message, fix_hint in _iter_skill_errors(file):
                subject = f"{file.path}#{field}"
                message = f"this skill is invalid: {error_message}"
                yield Finding(message, file.path, file.find_field_line(field), fix_hint, subject)


def _iter_skill_errors(skill: InstructionFile) -> Iterator[tuple[str, str, str]]:
    fields = skill.fields
    directory = skill.path.rpartition("/")[0].rpartition("/")[2]
    if skill.front_matter_error:
        fix_hint = (
            "put the fields between two `---` lines at the top; quote a value that holds `: `"
        )
        yield "front-matter", skill.front_matter_error, fix_hint
        return
    if not fields.get("description"):
        yield "description", "it has no `description`", "say what it does and when to use it"
    name = fields.get("name")
    if not name and "Claude Code" not in skill.agents:
        yield "name", "it has no `name`", f"add `name: {directory}`"
    elif name and isinstance(name, str):
        if not re.fullmatch(r"[^\W_]+(?:-[^\W_]+)*", name) or name != name.lower():
            yield (
                "name",
                f"`{name}` is not a valid name",
                "use lower case, digits and single hyphens",
            )
        elif directory and name != directory:
            yield "name", f"its name `{name}` is not its directory's", f"write `name: {directory}`"
    for field, max_length in _MAX_FIELD_LENGTHS.items():
        value = fields.get(field, "")
        if not isinstance(value, str):
            yield field, f"`{field}` is not text", "put the value in quotes"
        elif len(value) > max_length:
            yield field, f"`{field}` has {len(value)} characters", f"shorten it to {max_length}"
    if not isinstance(fields.get("metadata") or {}, dict):
        yield "metadata", "`metadata` is not a map", "write it as indented `key: value` lines"


@RULES.rule("warning")
def unselected_agent_file(files: list[InstructionFile]) -> Iterator[Finding]:
    """A skill or rule is loaded only when a user asks for it by name.

    The team may believe that the agent follows it, when nothing lets the agent select it.

        disable-model-invocation: true

    Give it globs or a description, or remove the field. If it is meant to be called by hand,
    turn this rule off for its path.
    """
    for file in files:
        if file.loading_mode == "by-hand":
            fix_hint = (
                "remove `disable-model-invocation`, unless only people should call it"
                if file.kind == "skill"
                else file.front_matter_error or _SELECTION_HINTS[file.agents[0]]
            )
            line = file.find_field_line("disable-model-invocation", "alwaysApply", "inclusion")
            message = f"this {file.kind} is never selected automatically"
            yield Finding(message, file.path, line, fix_hint, file.path)


@RULES.rule("warning")
def stale_agent_path(files: list[InstructionFile]) -> Iterator[Finding]:
    """`AGENTS.md`, `CLAUDE.md` or the like names a path that does not exist.

    The agent trusts the text, looks for the file, and then guesses or makes a new one.

        Handlers live in `src/handlers/`.

    Correct the path, or remove the sentence.
    """
    for file in files:
        for line, path, moved_to in file.missing_paths:
            hint = f"did you mean `{moved_to}`?" if moved_to else "correct the path, or remove it"
            yield Finding(f"`{path}` does not exist", file.path, line, hint, f"{file.path}#{path}")
