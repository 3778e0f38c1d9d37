"""The matrix as one HTML file that works offline."""

import zlib
from base64 import b64encode
from hashlib import sha256

from specproof import __version__
from specproof.model.errors import InputError
from specproof.project.project import Project
from specproof.reporters import templating
from specproof.reporters.matrix.html_data import build_html_data
from specproof.reporters.matrix.localization import load_translator
from specproof.reporters.matrix.view import STATUS_SYMBOLS, MatrixView, describe_gap
from specproof.reporters.source_urls import find_remote
from specproof.text.escaping import encode_json
from specproof.text.formatting import format_location

SCRIPTS = ("model.js", "parts.js", "spec.js", "page.js")
STYLES = ("theme.css", "components.css", "page.css")
SCRIPT_API_MARKER = "// Script API 2."
MAX_UNCOMPRESSED_BYTES = 200_000
MAX_ROWS_WITHOUT_SCRIPT = 200


def render_html(view: MatrixView) -> bytes:
    project, remote = view.project, find_remote(view.project)
    script, translator = _join_scripts(project), load_translator(view)
    data = encode_json(build_html_data(view, remote, translator), indent=-1)
    compressed = len(data) > MAX_UNCOMPRESSED_BYTES
    # With no `<`, nothing in the data can end its element or open a comment.
    data = b64encode(zlib.compress(data, 3)) if compressed else data.replace(b"<", rb"\u003c")
    document = templating.render_template(
        "report/page.html",
        project,
        **view.build_template_context() | translator.build_template_context(view),
        name=remote.name if remote else project.root.name,
        commit=remote.commit if remote else "",
        version=__version__,
        signs=STATUS_SYMBOLS,
        cause=describe_gap,
        place=format_location,
        limit=MAX_ROWS_WITHOUT_SCRIPT,
        style="\n".join(templating.read_asset(f"report/{name}", project) for name in STYLES),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        data=data.decode(),
        compressed=compressed,
    )
    return document.encode()


def _join_scripts(project: Project) -> str:
    """Return `SCRIPTS` as one module. They call each other, so they must be of one version."""
    sources = {name: templating.read_asset(f"report/{name}", project) for name in SCRIPTS}
    outdated_names = [name for name, source in sources.items() if SCRIPT_API_MARKER not in source]
    if 0 < len(outdated_names) < len(SCRIPTS):
        raise InputError(
            f"{project.settings.templates}/report/{outdated_names[0]}: this script has no "
            f"`{SCRIPT_API_MARKER}` comment, so it cannot run with the built-in scripts. Apply "
            f"your changes to a copy of the file in {templating.BUILT_IN_DIRECTORY / 'report'}"
        )
    return "\n".join(sources.values())
