"""An editor for tests: pygls's client, connected to `specproof lsp` in a subprocess."""

import asyncio
import sys

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.uris import to_fs_path

from support.repository import TEST_ENVIRONMENT

_TIMEOUT_SECONDS = 120


def count_utf16_units(text):
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def get_offset(text, position):
    """Return the index in `text` of the UTF-16 `position`."""
    lines = text.split("\n")
    prefix = lines[position.line].encode("utf-16-le")[: 2 * position.character].decode("utf-16-le")
    return sum(len(line) + 1 for line in lines[: position.line]) + len(prefix)


class Editor:
    def __init__(self, directory):
        self.messages = []
        self._diagnostics = {}
        self._versions = {}
        self._texts = {}
        self._runner = asyncio.Runner()
        self._client = client = LanguageClient("test", "1")
        client.feature(types.WINDOW_SHOW_MESSAGE)(lambda params: self.messages.append(params))
        client.feature(types.WINDOW_LOG_MESSAGE)(lambda params: None)
        client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda params: self._diagnostics.update({params.uri: params})
        )
        command = [sys.executable, "-m", "specproof", "lsp", "--stdio"]
        self._runner.run(client.start_io(*command, env=TEST_ENVIRONMENT))
        params = types.InitializeParams(types.ClientCapabilities(), root_uri=directory.as_uri())
        self.send_request(types.INITIALIZE, params)
        self._send_notification(types.INITIALIZED, types.InitializedParams())

    def shut_down(self):
        """Stop the server, and return its exit code and standard error."""
        self.send_request(types.SHUTDOWN, None)
        self._send_notification(types.EXIT, None)
        self._runner.run(self._client.stop())
        process = self._client._server
        with self._runner:
            return process.returncode, self._runner.run(process.stderr.read()).decode()

    def send_request(self, method, params):
        async def get_response():
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                return await self._client.protocol.send_request_async(method, params)

        return self._runner.run(get_response())

    def _send_notification(self, method, params):
        self._client.protocol.notify(method, params)

    def wait_until(self, predicate):
        async def poll_predicate():
            async with asyncio.timeout(_TIMEOUT_SECONDS):
                while not predicate():
                    await asyncio.sleep(0.005)

        self._runner.run(poll_predicate())

    def get_text(self, uri):
        if uri in self._texts:
            return self._texts[uri]
        with open(to_fs_path(uri), encoding="utf-8-sig", newline="") as stream:
            return stream.read()

    def get_range_text(self, uri, text_range):
        text = self.get_text(uri)
        return text[get_offset(text, text_range.start) : get_offset(text, text_range.end)]

    def open_file(self, path):
        self.set_text(path.as_uri(), self.get_text(path.as_uri()))
        return path.as_uri()

    def set_text(self, uri, text):
        """Open or change the buffer of `uri`, without saving it."""
        self._versions[uri] = version = self._versions.get(uri, 0) + 1
        if uri in self._texts:
            change = types.TextDocumentContentChangeWholeDocument(text)
            document = types.VersionedTextDocumentIdentifier(version, uri)
            params = types.DidChangeTextDocumentParams(document, [change])
            self._send_notification(types.TEXT_DOCUMENT_DID_CHANGE, params)
        else:
            params = types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "", version, text))
            self._send_notification(types.TEXT_DOCUMENT_DID_OPEN, params)
        self._texts[uri] = text

    def replace_text(self, uri, old, new):
        assert old in self.get_text(uri)
        self.set_text(uri, self.get_text(uri).replace(old, new))

    def close_file(self, uri):
        del self._texts[uri]
        params = types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri))
        self._send_notification(types.TEXT_DOCUMENT_DID_CLOSE, params)

    def apply_edit(self, edit):
        """Apply a workspace edit to buffers."""
        changes = list((edit.changes or {}).items())
        for change in edit.document_changes or ():
            if isinstance(change, types.CreateFile):
                self.set_text(change.uri, "")
            elif isinstance(change, types.TextDocumentEdit):
                changes.append((change.text_document.uri, change.edits))
        for uri, text_edits in changes:
            text = self.get_text(uri)
            for each in sorted(text_edits, key=lambda each: each.range.start, reverse=True):
                start, end = get_offset(text, each.range.start), get_offset(text, each.range.end)
                text = text[:start] + each.new_text + text[end:]
            self.set_text(uri, text)

    def get_published_rules(self, uri):
        return [diagnostic.code for diagnostic in self._diagnostics[uri].diagnostics]

    def get_diagnostics(self, uri):
        """Return the diagnostics of `uri` by rule, after every edit so far."""
        self.query_document(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, uri)
        assert self._diagnostics[uri].version == self._versions[uri]
        return {diagnostic.code: diagnostic for diagnostic in self._diagnostics[uri].diagnostics}

    def find_position(self, uri, marked_text):
        """Return the position of the `|` in `marked_text`, which is otherwise in the document."""
        text = self.get_text(uri)
        prefix = text[: text.index(marked_text.replace("|", "")) + marked_text.index("|")]
        return types.Position(prefix.count("\n"), count_utf16_units(prefix.rpartition("\n")[2]))

    def query_document(self, method, uri, marked_text="", **fields):
        if marked_text:
            fields["position"] = self.find_position(uri, marked_text)
        params_type = types.METHOD_TO_TYPES[method][2]
        document = types.TextDocumentIdentifier(uri)
        return self.send_request(method, params_type(text_document=document, **fields))

    def get_hover(self, uri, marked_text):
        """Return the hover's Markdown without its escapes, or None."""
        hover = self.query_document(types.TEXT_DOCUMENT_HOVER, uri, marked_text)
        return hover and hover.contents.value.replace("\\", "")

    def list_actions(self, uri, marked_text):
        position = self.find_position(uri, marked_text)
        return self.query_document(
            types.TEXT_DOCUMENT_CODE_ACTION,
            uri,
            range=types.Range(position, position),
            context=types.CodeActionContext([]),
        )
