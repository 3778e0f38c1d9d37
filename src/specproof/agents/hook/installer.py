"""Installation of the hook in the settings of each coding agent."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from specproof.model.errors import InputError
lazy from specproof.project.atomic_write import write_atomically


class Agent(NamedTuple):
    """The location and format of a coding agent's hook settings."""

    settings_path: str
    """The path of the settings file, relative to the project root."""
    event: str
    matcher: str
    """Matches the tools that edit files or run a shell."""
    handler_fields: dict[str, Any]
    is_grouped: bool
    """Handlers are nested under the matcher. Otherwise entries are flat, with a file version."""
    completion_event: str
    completion_fields: dict[str, Any]
    """The fields of the completion handler that differ from `handler_fields`."""
    post_install_note: str = ""
    """A note to print after installation."""

    def make_entry(self, event: str, command: str) -> dict[str, Any]:
        """Return the settings entry that runs `command` on `event`."""
        is_completion = event == self.completion_event
        handler = {"command": command, **self.handler_fields}
        handler |= self.completion_fields if is_completion else {}
        entry = {"hooks": [handler]} if self.is_grouped else handler
        return entry if is_completion else {"matcher": self.matcher, **entry}


AGENTS = frozendict(
    {
        "claude": Agent(
            ".claude/settings.json",
            "PreToolUse",
            "Edit|Write|MultiEdit|NotebookEdit|Bash|PowerShell|Monitor|mcp__.*",
            {"type": "command", "timeout": 10},
            is_grouped=True,
            completion_event="Stop",
            completion_fields={"timeout": 60},
        ),
        "codex": Agent(
            ".codex/hooks.json",
            "PreToolUse",
            "apply_patch|Bash|mcp__.*",
            {"type": "command", "timeout": 10},
            is_grouped=True,
            completion_event="Stop",
            completion_fields={"timeout": 60},
            post_install_note="Codex skips a new hook until you trust it, in /hooks.",
        ),
        "gemini": Agent(
            ".gemini/settings.json",
            "BeforeTool",
            "write_file|replace|run_shell_command|mcp_.*",
            {"type": "command", "name": "specproof", "timeout": 10_000},
            is_grouped=True,
            completion_event="AfterAgent",
            completion_fields={"timeout": 60_000},
        ),
        "cursor": Agent(
            ".cursor/hooks.json",
            "preToolUse",
            "Write|Delete|Shell|MCP:.*",
            {"timeout": 10},
            is_grouped=False,
            completion_event="stop",
            completion_fields={"timeout": 60},
            post_install_note="Cursor runs a project's hooks only in a trusted workspace.",
        ),
        "copilot": Agent(
            ".github/hooks/specproof.json",
            "preToolUse",
            "edit|create|apply_patch|str_replace_editor|bash|powershell",
            {"type": "command", "timeoutSec": 10},
            is_grouped=False,
            completion_event="agentStop",
            completion_fields={"timeoutSec": 60},
            post_install_note="Copilot denies these tools wherever the command is missing: "
            "install specproof for its cloud agent too.",
        ),
    }
)


def install_hook(root: Path, agent: Agent, program: str | None) -> bool:
    """Add both hooks to the settings of `agent` under `root`, and return whether they changed.

    An existing hook is updated only if `program`, the command that starts specproof, is set.
    """
    path = (root / agent.settings_path).resolve()
    command = f"{program or 'specproof'} hook run"
    events = (agent.event, agent.completion_event)
    try:
        text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
        settings = json.loads(text.strip() or "{}", object_pairs_hook=_reject_duplicate_keys)
        entries_by_event = {event: _ensure_hook_entries(settings, agent, event) for event in events}
    except (OSError, ValueError, RecursionError) as error:
        hooks = json.dumps({event: [agent.make_entry(event, command)] for event in events})
        raise InputError(
            f"{agent.settings_path} was not modified: {error}.\n"
            f"Repair it, or add this under `hooks`: {hooks}"
        ) from error
    original_json = json.dumps(settings)
    for event, entries in entries_by_event.items():
        matches = (
            (entry, handler)
            for entry in entries
            for handler in _iter_handlers([entry])
            if _is_specproof_handler(handler, command)
        )
        if not (match := next(matches, None)):
            entries.append(agent.make_entry(event, command))
            continue
        entry, handler = match
        handler["command"] = command = command if program else handler["command"]
        # Extend the matcher of an earlier version, unless another handler shares it.
        is_shared = len(entry.get("hooks", ())) > 1
        if agent.matcher.startswith(f"{entry.get('matcher')}|") and not is_shared:
            entry["matcher"] = agent.matcher
    if json.dumps(settings) == original_json:
        return False
    write_atomically(path, _encode_settings(settings, text))
    return True


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {json.dumps(key)} appears twice")
        members[key] = value
    return members


def _ensure_hook_entries(settings: object, agent: Agent, event: str) -> list[Any]:
    """Return the list of entries for `event`, adding it to `settings` if absent."""
    if not isinstance(settings, dict):
        raise ValueError("it is not a JSON object")
    if not agent.is_grouped:
        settings.setdefault("version", 1)
    hooks = settings.setdefault("hooks", {})
    entries = hooks.setdefault(event, []) if isinstance(hooks, dict) else None
    if not isinstance(entries, list):
        raise ValueError(f"hooks.{event} is not a list")
    return entries


def _iter_handlers(entries: object) -> Iterator[dict[str, Any]]:
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict):
            yield entry
            yield from _iter_handlers(entry.get("hooks"))


def _is_specproof_handler(handler: dict[str, Any], expected_command: str) -> bool:
    command = str(handler.get("command"))
    return command == expected_command or ("specproof" in command and " hook run" in command)


def _encode_settings(settings: object, original_text: str) -> bytes:
    """Return `settings` as JSON with the indentation and line endings of `original_text`."""
    indent = re.search(r"\n([ \t]+)\S", original_text)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    text = text.replace("\n", "\r\n") if "\r\n" in original_text else text
    return text.encode(errors="backslashreplace")
