"""The matrix as Markdown, for a job summary or a pull-request comment."""

from collections.abc import Sized

from specproof.reporters import templating
from specproof.reporters.matrix.view import (
    STATUS_SYMBOLS,
    MatrixView,
    describe_gap,
    format_exemption,
    get_display_status,
    get_item_parents,
)
from specproof.reporters.source_urls import find_remote
from specproof.reporters.truncation import fit_to_budget
from specproof.text.formatting import format_location


def render_markdown(view: MatrixView) -> bytes:
    remote = find_remote(view.project)
    changes = view.delta.changes if view.delta else []
    context = {
        **view.build_template_context(),
        "changes": changes,
        "budget": view.max_bytes,
        "signs": STATUS_SYMBOLS,
        "url": remote.get_source_url if remote else lambda path, line: "",
        "cause": describe_gap,
        "chain": get_item_parents,
        "marks": format_exemption,
        "place": format_location,
        "rolled_up": get_display_status,
    }
    lists: tuple[Sized, ...] = (view.items, view.orphans, view.other_findings, view.specs, changes)
    return fit_to_budget(
        lambda limit: templating.render_template(
            "report/report.md", view.project, limit=limit, **context
        ),
        sum(map(len, lists)),
        view.max_bytes,
    )
