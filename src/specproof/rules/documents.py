"""Rules on Markdown files that were not read as specs."""

from collections.abc import Iterator, Sequence

from specproof.model.findings import Finding
from specproof.rules.registry import RuleSet

RULES = RuleSet[Sequence[str]]("Documents")


@RULES.rule("warning")
def skipped_document(paths: Sequence[str]) -> Iterator[Finding]:
    """A file may be a spec, but is not gated.

    It is named like a checklist, summary or report and has criteria with no ids, or it is a copy
    of another spec, or a `spec.md` with no recognized item. Nothing asks for its tests.

        # Release checklist
        ## Acceptance criteria
        - The fourth request gets status 429.

    If it is a spec, list its criteria with ids, as in `- AC-1: ...`, or match it with the
    `specs` setting. If not, add it to the `exclude` setting.
    """
    hint = "give it criteria with ids of their own, as in `- AC-1: ...`, or add it to `exclude`"
    for path in paths:
        yield Finding("this file may be a spec, but is not gated", path, 1, hint, path)
