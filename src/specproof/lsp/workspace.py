"""Keeps each project's analysis and diagnostics current, as buffers and saved files change."""

import asyncio
import logging
import time
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from specproof import api
from specproof.lsp.diagnostics import build_diagnostics, make_error_diagnostic
from specproof.lsp.documents import ProjectView
from specproof.lsp.sessions import ProjectSession

_DEBOUNCE_SECONDS = 0.03
_MIN_POLL_SECONDS = 2.0
_MAX_POLL_TIME_FRACTION = 0.02
_MAX_USES_BEFORE_RELEASE = 50
_REFRESH_METHODS = frozendict(
    code_lens=types.WORKSPACE_CODE_LENS_REFRESH,
    inlay_hint=types.WORKSPACE_INLAY_HINT_REFRESH,
    semantic_tokens=types.WORKSPACE_SEMANTIC_TOKENS_REFRESH,
)


class Workspace:
    """The API is not thread-safe, so all analysis runs on the event loop."""

    def __init__(self, server: LanguageServer, default_directory: Path) -> None:
        self._server = server
        self._default_directory = default_directory
        self._sessions: dict[Path, ProjectSession] = {}
        self._documents: dict[str, tuple[ProjectSession, str]] = {}
        """The project and the relative path of each open document, by URI."""
        self._pending_updates: dict[ProjectSession, asyncio.Task[None]] = {}
        self._poll_task: asyncio.Task[None] | None = None
        self._use_count = 0
        """The updates and requests since memory was last released."""

    def open_document(self, uri: str) -> None:
        self.close_document(uri)
        if location := self.locate_document(uri):
            self._documents[uri] = location
            self.start_update(location[0])

    def close_document(self, uri: str) -> None:
        if location := self._documents.pop(uri, None):
            self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
            self.start_update(location[0])

    def update_document(self, uri: str) -> None:
        if uri in self._documents:
            self.start_update(self._documents[uri][0])

    def locate_document(self, uri: str) -> tuple[ProjectSession, str] | None:
        """Return the project of `uri` and its path there, or None if it is in no project."""
        if uri in self._documents:
            return self._documents[uri]
        if not (name := to_fs_path(uri)):
            return None
        path = Path(name).resolve()
        directories = (directory.resolve() for directory in self._list_directories())
        directory = next((each for each in directories if path.is_relative_to(each)), None)
        root = api.find_project_root(path.parent) or directory
        return (self._get_session(root), path.relative_to(root).as_posix()) if root else None

    def list_sessions(self) -> list[ProjectSession]:
        """Return the projects of the workspace folders and of the files opened so far."""
        for directory in map(Path.resolve, self._list_directories()):
            self._get_session(api.find_project_root(directory) or directory)
        for session in self._sessions.values():
            if session.has_changed_on_disk():
                self.start_update(session)
        return list(self._sessions.values())

    def start_update(self, session: ProjectSession) -> None:
        if session not in self._pending_updates:
            self._pending_updates[session] = asyncio.create_task(self._update_later(session))

    async def wait_for_view(self, session: ProjectSession) -> ProjectView | None:
        """Return the view of `session` after every edit so far; None if it is invalid."""
        if task := self._pending_updates.get(session):
            await asyncio.shield(task)
        return self.get_view(session)

    def get_view(self, session: ProjectSession) -> ProjectView | None:
        """Return the view of the last update of `session`, which may lack the latest edits."""
        self._use_count += 1
        codec = self._server.workspace.position_codec
        snapshot = session.snapshot
        return ProjectView(snapshot, codec, self._get_file_uri) if snapshot else None

    def _get_session(self, root: Path) -> ProjectSession:
        if root not in self._sessions:
            self._sessions[root] = ProjectSession(root)
            self.start_update(self._sessions[root])
        self._poll_task = self._poll_task or asyncio.create_task(self._check_disk_periodically())
        return self._sessions[root]

    def _list_directories(self) -> list[Path]:
        """Return the workspace folders, as the client spells them."""
        workspace = self._server.workspace
        names = [*map(to_fs_path, workspace.folders), workspace.root_path]
        return [Path(name) for name in names if name] or [self._default_directory]

    def _get_file_uri(self, path: Path) -> str:
        """Return the client's URI for the resolved `path`, which may go through a symlink."""
        for uri, (session, relative_path) in self._documents.items():
            if session.root / relative_path == path:
                return uri
        for directory in self._list_directories():
            if path.is_relative_to(real_directory := directory.resolve()):
                return (directory / path.relative_to(real_directory)).as_uri()
        return path.as_uri()

    async def _update_later(self, session: ProjectSession) -> None:
        await asyncio.sleep(_DEBOUNCE_SECONDS)
        del self._pending_updates[session]
        paths = {uri: path for uri, (owner, path) in self._documents.items() if owner is session}
        documents_by_uri = {uri: self._server.workspace.get_text_document(uri) for uri in paths}
        buffers = {paths[uri]: document.source for uri, document in documents_by_uri.items()}
        try:
            session.update_snapshot(buffers)
            view = self.get_view(session)
            diagnostics = build_diagnostics(view, list(buffers)) if view else {}
            message = session.error
        except (api.InputError, OSError) as error:
            diagnostics, message = {}, str(error)
        except Exception as error:  # Outdated diagnostics must not remain after a fault either.
            logging.exception("The analysis of %s failed", session.root)
            diagnostics, message = {}, f"internal error: {error!r}"
        for uri, document in documents_by_uri.items():
            file_diagnostics = diagnostics.get(paths[uri], [make_error_diagnostic(message)])
            self._server.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(uri, file_diagnostics, document.version)
            )
        for name, method in _REFRESH_METHODS.items():
            capability = getattr(self._server.client_capabilities.workspace, name, None)
            if capability and capability.refresh_support:
                self._server.protocol.send_request(method)

    async def _check_disk_periodically(self) -> None:
        """Notice a checkout or a test run. Many clients watch no files, or no ignored ones."""
        duration = 0.0
        while True:
            previous_use_count = self._use_count
            await asyncio.sleep(max(_MIN_POLL_SECONDS, duration / _MAX_POLL_TIME_FRACTION))
            start = time.process_time()
            for session in {session for session, _ in self._documents.values()}:
                has_specs = session.snapshot is None or session.snapshot.matrix.specs
                if has_specs and session.has_changed_on_disk():
                    self.start_update(session)
            duration = time.process_time() - start
            is_unused = self._use_count == previous_use_count
            if self._use_count > (0 if is_unused else _MAX_USES_BEFORE_RELEASE):
                self._use_count = 0
                api.release_terms()
