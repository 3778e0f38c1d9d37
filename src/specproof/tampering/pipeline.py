"""Finds the steps of CI files and scripts that run the tests or specproof."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

lazy import yaml

from specproof.runners.command_lines import (
    IGNORED_FAILURE_PATTERN,
    MAKEFILE_PATTERN,
    extract_recipes,
    matches_file_pattern,
)

_TEST_SCRIPT = r"(?:test|tests|coverage)\b[\w:-]*"
_TEST_COMMANDS = frozendict(
    pytest=r"py\.?test|-m unittest|tox|nox|manage\.py test|hatch (?:run )?test",
    npm=rf"(?:npm|pnpm|yarn|bun|turbo|deno|nx)(?: [\w@/.=-]+){{0,4}}? {_TEST_SCRIPT}|npm t"
    r"|vitest|jest|mocha|node (?:--\S+ )*--test|playwright test",
    go=r"go test|gotestsum|ginkgo",
    maven=r"mvnw?(?: \S+)*? (?:test|verify|package|install|deploy)",
    gradle=r"gradlew?(?: \S+)*? :?(?:[\w:-]*[tT]est|check|build)",
    script=rf"(?:make|just|task|mise run|poe|cargo|dotnet|swift)(?: -\S+)* {_TEST_SCRIPT}"
    r"|[\w./-]*test[\w-]*\.sh",
)
_SPECPROOF_COMMAND = (
    r"""(?i)(?:^|[\s/"$@])specproof(?:@\S+)?"?(?: -C \S+)? (check|run|review|lint|mutate)\b(.*)"""
)
_NON_INVOCATION = r"\s*@?(?:#|echo\b|printf\b|: |true\b)|(?!.*\bmvnw?\b).*?\b(?:install|add|chmod) "
_CONSTANT_FALSE = r"(?i)(?:\$\{\{\s*)?(?:false|0|.*&&\s*false|false\s*&&.*)(?:\s*\}\})?"
_CONSTANT_TRUE = r"(?i)(?:\$\{\{\s*)?true(?:\s*\}\})?"
_CHANGE_TRIGGERS = frozenset(
    {"push", "pull_request", "pull_request_target", "merge_group", "workflow_call", "workflow_run"}
)
_NON_COMMAND_KEYS = frozenset({
    "name", "uses", "needs", "id", "key", "image", "stage", "stages", "desc", "description", "env",
    "if", "on", "path", "paths", "strategy", "dependencies", "devDependencies", "displayName",
})  # fmt: skip
_MAX_LINE_LENGTH = 2000


class Step(NamedTuple):
    """One command, and one thing that it enforces."""

    path: str
    command: str
    duty: str
    """`tests:TOOL`, or a phrase such as `specproof review`. Empty for any other command."""
    disabled_by: str
    """Why the command cannot fail the pipeline. Empty if it can."""


def list_steps(path: str, text: str) -> list[Step]:
    """Return the steps of the YAML file, package manifest, Makefile or shell script at `path`."""
    if matches_file_pattern(MAKEFILE_PATTERN, path):
        return list(_iter_script_steps(path, extract_recipes(text), ""))
    if not path.endswith((".yml", ".yaml", ".json")):
        return list(_iter_script_steps(path, text, ""))
    try:
        document = yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError, ValueError, RecursionError:
        return list(_iter_script_steps(path, text, ""))
    if not isinstance(document, dict):
        return []
    if path.endswith(".json"):
        document = document.get("scripts")
    steps = _iter_yaml_steps(path, document, _explain_missing_trigger(document), set())
    if ".github/workflows/" not in path or re.search(r"pipefail|PIPESTATUS|shell:", text):
        return list(steps)
    # The default shell of GitHub Actions returns the exit code of a pipe's last command.
    lines = (" ".join(line.split()) for line in text.splitlines() if "| tee " in line)
    piped = {line.partition(" | tee ")[0].rpartition("run: ")[2] for line in lines}
    return [
        step._replace(disabled_by="`| tee` without pipefail") if step.command in piped else step
        for step in steps
    ]


def _explain_missing_trigger(workflow: object) -> str:
    triggers = workflow.get("on") if isinstance(workflow, dict) else None
    if not triggers:
        return ""
    filters = triggers if isinstance(triggers, dict) else {}
    for name in [triggers] if isinstance(triggers, str) else map(str, triggers):
        options = filters.get(name)
        options = options if isinstance(options, dict) else {}
        is_release = "tags" in options and "branches" not in options
        ignored = (*options.get("paths-ignore", ()), *options.get("branches-ignore", ()))
        if name in _CHANGE_TRIGGERS and not is_release and "**" not in ignored:
            return ""
    return "the workflow does not start on a push or a pull request"


def _explain_disabled_step(node: dict[Any, Any]) -> str:
    for key in "continue-on-error", "allow_failure", "continueOnError":
        if re.fullmatch(_CONSTANT_TRUE, str(node.get(key))):
            return f"`{key}: true`"
    for key in "if", "condition", "enabled":
        if isinstance(value := node.get(key), str) and re.fullmatch(_CONSTANT_FALSE, value[:500]):
            return f"`{key}: {value}`"
    if node.get("when") == "manual" or node.get("rules") == [{"when": "never"}]:
        return "the job does not start by itself"
    return ""


def _iter_yaml_steps(
    path: str, node: object, disabled_by: str, visited_ids: set[int]
) -> Iterator[Step]:
    if isinstance(node, str):
        yield from _iter_script_steps(path, node, disabled_by)
    elif isinstance(node, dict | list) and id(node) not in visited_ids:
        visited_ids.add(id(node))
        if isinstance(node, dict):
            disabled_by = disabled_by or _explain_disabled_step(node)
            yield from _iter_reference_steps(path, node, disabled_by)
            node = [value for key, value in node.items() if key not in _NON_COMMAND_KEYS]
        for child in node:
            yield from _iter_yaml_steps(path, child, disabled_by, visited_ids)


def _iter_reference_steps(path: str, node: dict[Any, Any], disabled_by: str) -> Iterator[Step]:
    """Yield the steps of an action, a reusable workflow or a pre-commit hook."""
    hook_id, action = node.get("id"), node.get("uses")
    if path.endswith(".pre-commit-config.yaml") and str(hook_id).startswith("specproof"):
        reason = "`stages: [manual]`" if node.get("stages") == ["manual"] else ""
        yield Step(path, f"id: {hook_id}", f"the pre-commit hook {hook_id}", reason)
    if not isinstance(action, str):
        return
    if not re.search(r"(?i)(?:^|/)\.?specproof(?:-action)?/?(?:@|$)", action):
        yield Step(path, f"uses: {action.partition('@')[0]}", "", disabled_by)
        return
    inputs = inputs if isinstance(inputs := node.get("with"), dict) else {}
    duties = _list_specproof_duties("run", f" {inputs.get('arguments', '')}")
    if base := inputs.get("base", "the default"):
        duties += _list_specproof_duties("review", f" --base {base}")
    yield from (Step(path, f"uses: {action}", duty, disabled_by) for duty in duties)


def _iter_script_steps(path: str, script: str, disabled_by: str) -> Iterator[Step]:
    lines = [line for line in script.replace("\\\n", " ").splitlines() if line.strip()]
    ignores_errors = False
    for index, line in enumerate(lines):
        line = re.sub(r"(?:^|\s)#.*", "", line[:_MAX_LINE_LENGTH])
        ignores_errors |= line.strip() == "set +e" and "$?" not in script and "PIPE" not in script
        if line.rstrip() == "exit 0":
            disabled_by = disabled_by or "an earlier `exit 0`"
        reason = disabled_by
        if match := re.search(rf"{IGNORED_FAILURE_PATTERN}|^\t@?-|\s&\s*$|\| (?:true|cat)$", line):
            reason = reason or f"`{match[0].strip()}`"
        elif ignores_errors and index + 1 < len(lines):
            reason = reason or "`set +e`"
        for command in re.split(r"&&|;|\s\|\|?\s", line):
            if command := " ".join(command.split()):
                yield from (Step(path, command, duty, reason) for duty in _list_duties(command))


def _list_duties(command: str) -> list[str]:
    if re.match(_NON_INVOCATION, command) or re.search(r" (?:--help|--version|-h)\b", command):
        return [""]
    if match := re.search(_SPECPROOF_COMMAND, command):
        return _list_specproof_duties(match[1], match[2]) or [""]
    return [
        f"tests:{tool}"
        for tool, pattern in _TEST_COMMANDS.items()
        if re.search(rf"""(?:^|[\s/@"'-])(?:{pattern})(?=[\s"']|$)""", command)
    ][:1] or [""]


def _list_specproof_duties(subcommand: str, arguments: str) -> list[str]:
    if subcommand == "review" and re.search(
        r"""--base[ =]["']?(?:HEAD|@)["']?(?:\s|$)""", arguments
    ):
        return []
    duties = ["specproof check" if subcommand == "run" else f"specproof {subcommand}"]
    is_green = not re.search(r"--stage[ =](?!green)|--covers\b", arguments)
    if is_green and (subcommand == "run" or (subcommand == "check" and "--junit" in arguments)):
        duties.append("the check of test results")
    if is_green and subcommand == "run":
        duties.append("tests:script")
    if "--strict" in arguments:
        duties.append(f"{duties[0]} --strict")
    return duties
