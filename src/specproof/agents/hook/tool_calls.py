"""The events that coding agents send to a hook, and each agent's form of an answer."""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from specproof.model.errors import InputError

_WRITING_TOOL_NAME = re.compile(
    r"write|edit|create|patch|replace|delete|remove|move|rename|insert|update|append", re.I
)
_PATH_FIELDS = {
    "file_path", "filePath", "path", "notebook_path", "target_file",
    "paths", "file", "filename", "relative_path", "pathInProject", "source", "destination",
}  # fmt: skip
_COMPLETION_EVENTS = ("stop", "subagentstop", "afteragent")
_COMPLETION_FIELDS = ("stopReason", "loop_count")
_SESSION_FIELDS = ("session_id", "sessionId", "conversation_id")
_PATCH_FIELDS = ("command", "input", "patch")
_PATCH_HEADER = r"(?m)^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)"

type Protocol = Literal["copilot", "cursor", "gemini", "other"]
"""The agent's form of an answer. Claude Code and Codex use `other`."""


class CompletionEvent(NamedTuple):
    """The agent is about to end its turn."""

    protocol: Protocol
    working_directory: str
    session_id: str
    is_aborted: bool
    """The user or an error ended the turn."""

    def format_block(self, reason: str) -> str:
        """Return the standard output that makes the agent continue with `reason`."""
        if self.protocol == "cursor":
            return json.dumps({"followup_message": reason})
        decision = "deny" if self.protocol == "gemini" else "block"
        return json.dumps({"decision": decision, "reason": reason})


class ToolCall(NamedTuple):
    working_directory: str
    """As the agent reports it, or empty."""
    edited_paths: list[str]
    """The paths that the call would write, move or delete, as the agent reports them."""
    shell_command: str | list[str]
    """The command that it would run, as a script or as arguments."""
    protocol: Protocol = "other"
    matches_path_suffix: bool = False
    """The tool replaces a missing relative path with an existing one that ends with it."""

    def format_denial(self, reason: str) -> str:
        """Return the standard output that gives `reason`, or empty if standard error does."""
        if self.protocol == "copilot":
            return json.dumps({"permissionDecision": "deny", "permissionDecisionReason": reason})
        if self.protocol == "cursor":
            return json.dumps(
                {"permission": "deny", "user_message": reason, "agent_message": reason}
            )
        return ""


def parse_event(data: bytes) -> ToolCall | CompletionEvent:
    """Parse `data`, the JSON event of any supported agent."""
    try:
        event = json.loads(data)
        if not isinstance(event, dict):
            raise ValueError("it is not an object")
        event_name = str(event.get("hook_event_name", "")).lower()
        protocol = _detect_protocol(event)
        directory = next(iter(_list_strings(event.get("cwd") or event.get("workspace_roots"))), "")
        # Copilot's own events have no name.
        if event_name in _COMPLETION_EVENTS or not event.keys().isdisjoint(_COMPLETION_FIELDS):
            session_id = ascii([event.get(field) for field in _SESSION_FIELDS])
            is_aborted = event.get("status") in ("aborted", "error")
            return CompletionEvent(protocol, directory, session_id, is_aborted)
        return _parse_tool_call(event, directory)._replace(protocol=protocol)
    except (ValueError, RecursionError) as error:
        raise InputError(f"standard input is not an agent's tool call in JSON: {error}") from error


def _detect_protocol(event: dict[str, Any]) -> Protocol:
    if not event.keys().isdisjoint(("cursor_version", "workspace_roots", "loop_count")):
        return "cursor"
    if event.get("hook_event_name") in ("BeforeTool", "AfterAgent"):
        return "gemini"
    # Copilot also runs Claude Code's hooks, and adds a timestamp to that format.
    is_copilot = "toolName" in event or ("timestamp" in event and "turn_id" not in event)
    return "copilot" if is_copilot else "other"


def _parse_tool_call(event: dict[str, Any], directory: str) -> ToolCall:
    # The server's name in `mcp__SERVER__TOOL` does not say what the tool does.
    tool_name = str(event.get("tool_name") or event.get("toolName") or "").rpartition("__")[2]
    arguments = _parse_arguments(event.get("tool_input", event.get("toolArgs", event)))
    command = arguments.get("command")
    patch = "\n".join(
        text for field in _PATCH_FIELDS for text in _list_strings(arguments.get(field))
    )
    # Some hosts ignore matchers and send every call, including reads.
    if _WRITING_TOOL_NAME.search(tool_name) and command != "view":
        paths = [*_iter_argument_paths(arguments), *_list_patched_paths(patch)]
        return ToolCall(directory, paths, "", matches_path_suffix=tool_name == "replace")
    shell_command = command if isinstance(command, str) else _list_strings(command)
    return ToolCall(
        directory, _list_patched_paths(patch) if "apply_patch" in patch else [], shell_command
    )


def _parse_arguments(value: object) -> dict[str, Any]:
    """Return `value` as a dict. Copilot sends JSON in a string, and a patch as a bare string."""
    if isinstance(value, str):
        value = json.loads(value) if value.lstrip().startswith("{") else {"patch": value}
    return value if isinstance(value, dict) else {}


def _list_strings(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [element for element in values if isinstance(element, str)]


def _iter_argument_paths(arguments: dict[str, Any]) -> Iterator[str]:
    for field, value in arguments.items():
        if field in _PATH_FIELDS:
            yield from _list_strings(value)
        elif isinstance(value, list):
            yield from (
                *_iter_argument_paths(element) for element in value if isinstance(element, dict)
            )


def _list_patched_paths(patch: str) -> list[str]:
    return [path.strip() for path in re.findall(_PATCH_HEADER, patch)] if patch else []
