"""`specproof mcp` as a subprocess, driven through the SDK's client."""

import asyncio
import json
import sys

import pytest
from mcp import Client, StdioServerParameters

from specproof.mcp.server import MAX_ANSWER_CHARACTERS, create_server
from specproof.text.token_estimate import estimate_tokens

from support.repository import TEST_ENVIRONMENT, make_spec

pytestmark = pytest.mark.integration


def run_session(server, session):
    async def connect_client():
        async with Client(server) as client:
            return await session(client)

    return asyncio.run(connect_client())


async def get_answer(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    assert not result.is_error, result.content
    return result.content[0].text


# covers: mcp#AC-1
def test_tools_are_few_read_only_and_briefly_described(repo):
    tools = run_session(create_server(repo.root), lambda client: client.list_tools()).tools
    assert 0 < len(tools) <= 6
    assert all(tool.annotations.read_only_hint for tool in tools)
    definitions = [[tool.name, tool.description, tool.input_schema] for tool in tools]
    assert estimate_tokens(json.dumps(definitions)) < 600


# covers: mcp#AC-2, mcp#AC-4
def test_server_over_stdio_answers_from_present_files_and_survives_errors(limits_project):
    repo = limits_project

    async def call_tools(client):
        error = await client.call_tool("show_criterion", {"ref": "limits#AC-77"})
        assert error.is_error and "AC-77" in error.content[0].text
        assert "unapproved" in await get_answer(client, "get_status", spec="limits")
        assert "get(4) == 429" in await get_answer(client, "show_criterion", ref="limits#AC-2")
        assert "limits#AC-3 has no test" in await get_answer(client, "list_findings")
        assert "AC-3" in await get_answer(client, "get_brief", spec="limits", role="tests")
        assert await get_answer(client, "suggest_tags")
        assert repo.run_git("status", "--porcelain") == ""
        repo.replace_text("tests/test_limits.py", "== 429", "in (200, 429)")
        assert "loosened-check" in await get_answer(client, "list_findings", base="base")

    arguments = ["-m", "specproof", "-C", str(repo.root), "mcp"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=TEST_ENVIRONMENT)
    run_session(server, call_tools)


# covers: mcp#AC-3
def test_long_answer_is_truncated_with_notice(repo):
    criteria = (f"AC-{number}: Order {number} is stored once." for number in range(1, 1000))
    repo.write_files({"specs/orders.md": make_spec(*criteria)})
    answer = run_session(
        create_server(repo.root), lambda client: get_answer(client, "show_criterion", ref="orders")
    )
    assert len(answer) == MAX_ANSWER_CHARACTERS
    assert "truncated" in answer.splitlines()[-1]


# covers: mcp#AC-5
def test_missing_sdk_exits_2_with_install_command(repo):
    script = "import sys; sys.modules['mcp'] = None; from specproof.cli import main; main()"
    result = repo.run_command(sys.executable, "-c", script, "mcp")
    assert result.returncode == 2
    assert "pip install '.[mcp]'" in result.stderr
