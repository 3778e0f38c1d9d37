"""Tags that link nothing, and tests with no tag."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from specproof.ids.normalize import normalize_id
from specproof.model.findings import Finding, Severity
from specproof.model.limits import MAX_RANGE_SPAN
from specproof.model.matrix import BrokenTag, Matrix, TracedItem
from specproof.rules.context import CheckContext
from specproof.rules.registry import RuleSet
from specproof.text.formatting import format_count
lazy from specproof.text.close_matches import find_close_matches, format_suggestion
lazy from specproof.text.tokenizer import extract_terms

RULES = RuleSet[CheckContext]("Tags")

_MAX_NAMED = 5
_MAX_SUGGESTIONS = 100


def _filter_broken_tags(context: CheckContext, error_kind: str) -> list[BrokenTag]:
    return [tag for tag in context.matrix.broken_tags if tag.error_kind == error_kind]


def _make_finding(
    tag: BrokenTag, message: str, hint: str, severity: Severity | None = None
) -> Finding:
    subject = f"{tag.path}: {tag.source_text}"
    return Finding(message, tag.path, tag.line, hint, subject, severity=severity)


def _format_names(names: Sequence[str]) -> str:
    suffix = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(names[:_MAX_NAMED]) + suffix


@RULES.rule("error")
def unknown_tag(context: CheckContext) -> Iterator[Finding]:
    """A tag names no item.

    The id is mistyped, its item was removed or renumbered, or the spec named with it lacks it.
    An id that a comment mentions in passing gets a warning.

        # covers: AC-22

    Correct the id, or qualify it with its spec: `covers: rate-limit#AC-2`.
    """
    unknown = _filter_broken_tags(context, "unknown")
    corrections = _CorrectionFinder(context.matrix) if unknown else None
    for index, tag in enumerate(unknown):
        assert corrections
        scope = f"in {tag.spec_key}" if tag.spec_key else "in any spec"
        message = f"{tag.source_text} is not defined {scope}"
        if tag.spec_key and tag.spec_key not in corrections.items_by_spec:
            message = f"{tag.source_text} is qualified with `{tag.spec_key}`, which names no spec"
        hint = corrections.suggest_correction(tag) if index < _MAX_SUGGESTIONS else ""
        hint = hint or "correct the id, or remove the tag"
        yield _make_finding(tag, message, hint, None if tag.explicit else "warning")


class _CorrectionFinder:
    def __init__(self, matrix: Matrix):
        self.items_by_spec = {spec.spec.key: spec.items for spec in matrix.all_specs}
        self.items_by_key: dict[str, list[TracedItem]] = {}
        for items in self.items_by_spec.values():
            for item in items:
                self.items_by_key.setdefault(item.item.key, []).append(item)

    def suggest_correction(self, tag: BrokenTag) -> str:
        if tag.spec_key and tag.spec_key not in self.items_by_spec:
            return format_suggestion(tag.spec_key.split()[-1], self.items_by_spec)
        key = normalize_id(tag.source_text)
        same_id_items = self.items_by_key.get(key, [])
        if len(same_id_items) == 1:
            return f"Did you mean `{same_id_items[0].ref}`?"
        candidates = self.items_by_spec.get(tag.spec_key)
        if candidates is None and len(self.items_by_key) <= _MAX_SUGGESTIONS:
            candidates = [items[0] for items in self.items_by_key.values()]
        if candidates is None:
            shorter = (key[:index] + key[index + 1 :] for index in range(len(key)))
            candidates = [
                self.items_by_key[short_key][0]
                for short_key in shorter
                if short_key in self.items_by_key
            ]
        close_ids = find_close_matches(tag.source_text, [item.item.id for item in candidates], 3)
        return (
            f"Did you mean {' or '.join(f'`{close_id}`' for close_id in close_ids)}?"
            if close_ids
            else ""
        )


@RULES.rule("error")
def ambiguous_tag(context: CheckContext) -> Iterator[Finding]:
    """Several specs define a tag's id, and nothing says which is meant.

    None of them is credited. There is one finding for each file; it is a warning if comments only
    mention the ids in passing.

        # covers: AC-1

    Put `spec: rate-limit` in a comment at the top of the file, or qualify each tag.
    """
    tags_by_path: dict[str, list[BrokenTag]] = {}
    for tag in _filter_broken_tags(context, "ambiguous"):
        tags_by_path.setdefault(tag.path, []).append(tag)
    texts = (
        {item.ref: item.item.text for spec in context.matrix.all_specs for item in spec.items}
        if tags_by_path
        else {}
    )
    for index, (path, tags) in enumerate(tags_by_path.items()):
        first_tag = tags[0]
        ids = list(dict.fromkeys(tag.source_text for tag in tags))
        message = f"{first_tag.source_text} could be {_format_names(first_tag.candidates)}"
        if len(tags) > 1:
            tag_count = format_count(len(tags), "tag")
            message = f"{tag_count} ({_format_names(ids)}) fit several items; {message}"
        severity: Severity | None = None if any(tag.explicit for tag in tags) else "warning"
        hint = _format_disambiguation_hint(context, tags, texts if index < _MAX_SUGGESTIONS else {})
        yield Finding(message, path, first_tag.line, hint, path, severity=severity)


def _format_disambiguation_hint(
    context: CheckContext, tags: list[BrokenTag], texts: dict[str, str]
) -> str:
    first_tag = tags[0]
    if len({ref.partition("#")[0] for ref in first_tag.candidates[:_MAX_SUGGESTIONS]}) == 1:
        return f"write the whole id, such as `covers: {first_tag.candidates[0]}`"
    marker = context.get_line_comment(first_tag.path)
    key = _guess_spec_key(tags, texts) if texts else "KEY"
    return f"name the spec in the file's first line, for example `{marker} spec: {key}`"


def _guess_spec_key(tags: list[BrokenTag], texts: dict[str, str]) -> str:
    """Return the spec that defines most ids in `tags`; text similarity breaks ties."""
    words = _get_word_set(" ".join([tags[0].path, *(tag.test.name for tag in tags if tag.test)]))
    scores: Counter[str] = Counter()
    for candidates in {tag.source_text: tag.candidates for tag in tags}.values():
        refs = {ref.partition("#")[0]: ref for ref in candidates[:_MAX_SUGGESTIONS]}
        for key, ref in refs.items():
            scores[key] += (
                100 + 3 * len(words & _get_word_set(key)) + len(words & _get_word_set(texts[ref]))
            )
    return scores.most_common(1)[0][0]


@lru_cache(4096)
def _get_word_set(text: str) -> frozenset[str]:
    return frozenset(extract_terms(text))


@RULES.rule("error")
def stray_tag(context: CheckContext) -> Iterator[Finding]:
    """A `covers:` tag belongs to no test.

    Its test was deleted, commented out or renamed so that no runner collects it.

        # covers: AC-2
        # def test_first_refused():

    Put the tag directly above a test or inside it, or remove it.
    """
    for tag in _filter_broken_tags(context, "stray"):
        hint = "put it directly above a test or inside one, or remove it"
        yield _make_finding(tag, f"`covers: {tag.source_text}` belongs to no test", hint)


@RULES.rule("error")
def malformed_tag(context: CheckContext) -> Iterator[Finding]:
    """`covers: none` has no reason, or a range of ids is too wide.

    Neither is read, so the test stays unlinked.

        # covers: none

    Write `covers: none (checks an internal default)`, or split the range.
    """
    for tag in _filter_broken_tags(context, "no-reason"):
        yield _make_finding(tag, "`covers: none` gives no reason", "write `covers: none (reason)`")
    for tag in _filter_broken_tags(context, "wide-range"):
        message = f"the range {tag.source_text} is over the limit of {MAX_RANGE_SPAN} ids"
        yield _make_finding(
            tag, message, "correct it, or split it", None if tag.explicit else "warning"
        )


@RULES.rule("warning")
def orphan_test(context: CheckContext) -> Iterator[Finding]:
    """A test is linked to no criterion.

    Either its tag is missing, or it checks behaviour that no spec asks for. Text, Markdown and
    annotations have one finding for each file, or one in all if no test has a tag.

        def test_health_endpoint(): ...

    Tag it (`specproof suggest` proposes tags), or write `covers: none (reason)`.
    """
    hint = "tag it `covers: SPEC#ID` (see `specproof suggest`), or `covers: none (reason)`"
    reported = {tag.test for tag in context.matrix.broken_tags}
    is_untagged = context.matrix.is_untagged
    for test in context.matrix.tests:
        if not test.links and not test.exempt and test not in reported:
            path = test.path or test.reports[0]
            cause = "no test cites an id" if is_untagged else ""
            message = f"{test.name} has no criterion"
            yield Finding(message, path, test.line, hint, test.id, cause=cause)
