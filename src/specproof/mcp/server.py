"""Registers the tools with the MCP SDK, and bounds their answers."""

import functools
from collections.abc import Awaitable, Callable
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from specproof import __version__, api
from specproof.mcp.tools import ProjectTools
from specproof.text.escaping import escape_control_characters

MAX_ANSWER_CHARACTERS = 16_000
_TRUNCATION_NOTICE = "\n… truncated. Name one spec or criterion, or use the command line."


def create_server(directory: Path) -> MCPServer:
    """Return a server for the project that contains `directory`."""
    server = MCPServer("specproof", version=__version__, log_level="WARNING")
    tools = ProjectTools(directory)
    annotations = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    for tool in (
        tools.get_status,
        tools.show_criterion,
        tools.list_findings,
        tools.suggest_tags,
        tools.get_brief,
    ):
        server.add_tool(_wrap_tool(tool), annotations=annotations, structured_output=False)
    return server


def _wrap_tool(tool: Callable[..., str]) -> Callable[..., Awaitable[str]]:
    # The SDK would run a synchronous tool in a thread, and the API is not thread-safe.
    @functools.wraps(tool)
    async def call_tool(**arguments: str) -> str:
        try:
            answer = escape_control_characters(tool(**arguments))
        except (api.InputError, OSError) as error:
            raise ToolError(escape_control_characters(str(error))) from error
        if len(answer) <= MAX_ANSWER_CHARACTERS:
            return answer
        return answer[: MAX_ANSWER_CHARACTERS - len(_TRUNCATION_NOTICE)] + _TRUNCATION_NOTICE

    return call_tool
