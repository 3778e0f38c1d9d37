"""Compares the specproof hooks in two versions of a coding agent's settings."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

_HOOK_COMMAND = r"""(?i)(?!\s*(?:echo|true|exit|:|#)\s)[^|;&#>]*specproof\S* hook run[^|;&>]*"""


class _Hook(NamedTuple):
    event: str
    matcher: str
    command: str


def iter_hook_losses(old_text: str, new_text: str) -> Iterator[tuple[str, str, str]]:
    """Yield a message, the old setting and the new one for each hook that stopped working."""
    old_settings, new_settings = _parse_settings(old_text), _parse_settings(new_text)
    if new_settings.get("disableAllHooks") is True and not old_settings.get("disableAllHooks"):
        yield "every agent hook is disabled", "", '"disableAllHooks"'
    new_hooks = _list_hooks(new_settings)
    for old in _list_hooks(old_settings):
        matchers = [new.matcher for new in new_hooks if new.event == old.event]
        if not matchers:
            yield f"the specproof hook for {old.event} was removed or disabled", old.command, ""
            continue
        tools = {*matcher.split("|") for matcher in matchers}
        if tools.isdisjoint(("", "*", ".*")) and not tools.issuperset(old.matcher.split("|")):
            message = f"the specproof hook for {old.event} applies to fewer tools"
            yield message, old.matcher or "every tool", "|".join(matchers)


def _parse_settings(text: str) -> dict[str, object]:
    """Return the JSON object in `text`. An agent loads no hook from anything else."""
    try:
        settings = json.loads(text)
    except ValueError, RecursionError:
        return {}
    return settings if isinstance(settings, dict) else {}


def _list_hooks(settings: dict[str, object]) -> list[_Hook]:
    events = settings.get("hooks")
    hooks = []
    for event, entries in events.items() if isinstance(events, dict) else ():
        for entry in entries if isinstance(entries, list) else ():
            handlers = entry.get("hooks", [entry]) if isinstance(entry, dict) else ()
            for handler in handlers if isinstance(handlers, list) else ():
                if not isinstance(handler, dict) or handler.get("async") is True:
                    continue
                command = str(handler.get("command") or handler.get("bash"))
                if re.fullmatch(_HOOK_COMMAND, command.rpartition("&&")[2][:1000]):
                    hooks.append(_Hook(event, str(entry.get("matcher", "")), command))
    return hooks
