"""Registers each feature with pygls."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from specproof import __version__, api
from specproof.lsp import decorations, edits, navigation
from specproof.lsp.completion import list_completions
from specproof.lsp.documents import ProjectView
from specproof.lsp.hover import build_hover
from specproof.lsp.running import run_covering_tests
from specproof.lsp.workspace import Workspace
from specproof.text.escaping import escape_unprintable

type _DocumentFeature = Callable[[ProjectView, str, Any], object]

_DOCUMENT_FEATURES: frozendict[str, _DocumentFeature] = frozendict(
    {
        types.TEXT_DOCUMENT_HOVER: build_hover,
        types.TEXT_DOCUMENT_DEFINITION: navigation.find_definitions,
        types.TEXT_DOCUMENT_REFERENCES: navigation.find_references,
        types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: navigation.list_document_symbols,
        types.TEXT_DOCUMENT_CODE_LENS: decorations.list_code_lenses,
        types.TEXT_DOCUMENT_INLAY_HINT: decorations.list_inlay_hints,
        types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: decorations.build_semantic_tokens,
        types.TEXT_DOCUMENT_CODE_ACTION: edits.list_code_actions,
        types.TEXT_DOCUMENT_PREPARE_RENAME: edits.prepare_rename,
        types.TEXT_DOCUMENT_RENAME: edits.build_rename_edit,
    }
)
_OPTIONS = frozendict(
    {
        types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL: decorations.TOKEN_LEGEND,
        types.TEXT_DOCUMENT_CODE_ACTION: types.CodeActionOptions([types.CodeActionKind.QuickFix]),
    }
)


def create_server(directory: Path) -> LanguageServer:
    """Return a server. `directory` is the workspace of a client that names none."""
    # For incremental changes pygls also splits lines at form feeds and U+2028, unlike editors.
    server = LanguageServer("specproof", __version__, types.TextDocumentSyncKind.Full)
    workspace = Workspace(server, directory)
    _register_synchronization(server, workspace)
    _register_searches(server, workspace)
    _register_run_command(server, workspace)
    for method, feature in _DOCUMENT_FEATURES.items():
        server.feature(method, _OPTIONS.get(method))(_make_handler(workspace, feature))
    return server


def _make_handler(workspace: Workspace, feature: _DocumentFeature) -> Callable[..., Any]:
    async def handle_request(params: Any) -> object:
        location = workspace.locate_document(params.text_document.uri)
        view = location and await workspace.wait_for_view(location[0])
        try:
            return feature(view, location[1], params) if location and view else None
        except (api.InputError, OSError) as error:
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from error

    return handle_request


def _register_synchronization(server: LanguageServer, workspace: Workspace) -> None:
    for method, handler in (
        (types.TEXT_DOCUMENT_DID_OPEN, workspace.open_document),
        (types.TEXT_DOCUMENT_DID_CHANGE, workspace.update_document),
        (types.TEXT_DOCUMENT_DID_SAVE, workspace.update_document),
        (types.TEXT_DOCUMENT_DID_CLOSE, workspace.close_document),
    ):
        server.feature(method)(lambda params, handler=handler: handler(params.text_document.uri))


def _register_searches(server: LanguageServer, workspace: Workspace) -> None:
    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(["#", " "]))
    async def complete_ref(params: types.CompletionParams) -> types.CompletionList | None:
        uri, position = params.text_document.uri, params.position
        if not (location := workspace.locate_document(uri)):
            return None
        # It follows every keystroke, so it does not wait for that keystroke's analysis.
        view = workspace.get_view(location[0]) or await workspace.wait_for_view(location[0])
        source = server.workspace.get_text_document(uri).source
        lines = source.encode(errors="replace").splitlines()[position.line :]
        line_text = lines[0].decode() if lines else ""
        return list_completions(view, location[1], line_text, position) if view else None

    @server.feature(types.WORKSPACE_SYMBOL)
    async def search_symbols(params: types.WorkspaceSymbolParams) -> list[types.WorkspaceSymbol]:
        views = [await workspace.wait_for_view(each) for each in workspace.list_sessions()]
        return [*navigation.search_symbols(view, params.query) for view in views if view]


def _register_run_command(server: LanguageServer, workspace: Workspace) -> None:
    def show_message(message_type: types.MessageType, text: str) -> None:
        server.window_show_message(types.ShowMessageParams(message_type, f"specproof: {text}"))

    @server.command(decorations.RUN_COMMAND)
    async def run_tests(root: str, refs: list[str]) -> int | None:
        sessions = (each for each in workspace.list_sessions() if str(each.root) == root)
        session = next(sessions, None)
        view = session and await workspace.wait_for_view(session)
        if not (session and view and refs):
            raise JsonRpcException(f"{root} is no open project", types.ErrorCodes.InvalidParams)
        if paths := view.snapshot.unsaved_paths:
            show_message(types.MessageType.Warning, f"save {paths[0]} before running the tests")
            return None
        subject = f"the tests of {', '.join(refs)}"
        show_message(types.MessageType.Info, f"running {subject}")
        exit_code, output = await run_covering_tests(session.root, refs)
        output = escape_unprintable(output)
        server.window_log_message(types.LogMessageParams(types.MessageType.Info, output))
        workspace.start_update(session)
        if exit_code:
            summary = output.strip().rpartition("\n")[2]
            show_message(types.MessageType.Error, f"{subject} did not pass. {summary}")
        else:
            show_message(types.MessageType.Info, f"{subject} passed")
        return exit_code
