"""Attaches each comment to its owner: a test, a container, a group of tests or the file."""

from bisect import bisect_left
from operator import attrgetter

from msgspec import Struct
from tree_sitter import Node

from specproof.discovery.comments import Comment, iter_comments
from specproof.discovery.file_header import FileHeader
from specproof.discovery.protocol import DiscoveryPatterns
from specproof.discovery.tag_texts import COVERS_KEYWORD, is_ruler, may_contain_tag, trim_lines
from specproof.model.sources import SourceFile, TagSource, TagText, TestContainer, TestDefinition
from specproof.text.patterns import compile_lazily

_WHITESPACE = compile_lazily(rb"\s*")
_LINE_END = compile_lazily(rb"[ \t\r]*\n")


class Span(Struct, gc=False):
    """The byte range of a test, a container, or a loop or conditional around them."""

    start: int
    end: int
    owner: TestDefinition | TestContainer | None
    """None for a loop or conditional, whose comment applies to the tests inside it."""


class _Banner(Struct, gc=False):
    """A comment that applies to the tests after it, up to the next banner in its scope."""

    tag_text: TagText | None
    start: int
    scope_end: int
    enclosing_span: Span | None


class CommentAttacher:
    def __init__(
        self,
        data: bytes,
        root: Node,
        patterns: DiscoveryPatterns,
        file: SourceFile,
        spans: list[Span],
    ) -> None:
        self._data, self._root, self._patterns, self._file = data, root, patterns, file
        self._set_spans(sorted(spans, key=attrgetter("start")))
        if not all(span.owner for span in spans):
            self._set_spans(
                [
                    span
                    for span in self._spans
                    if span.owner or self._list_owners(span.start, span.end)
                ]
            )
        self._banners: list[_Banner] = []
        self._header = FileHeader(data, root, self._span_starts)

    def _set_spans(self, spans: list[Span]) -> None:
        self._spans = spans
        self._span_starts = [span.start for span in spans]

    def attach_comments(self) -> None:
        """Add each comment to the tag texts of its owner, or to the file's unattached tags."""
        comments = list(iter_comments(self._data, self._root, self._patterns.comment_start))
        if self._patterns.has_significant_indentation:
            self._extend_spans_over_final_comments(comments)
        next_code_offsets = self._find_next_code_offsets(comments)
        spans, next_index = self._spans, 0
        open_spans: list[Span] = []
        for comment, next_code_offset in zip(comments, next_code_offsets, strict=True):
            while next_index < len(spans) and spans[next_index].start < comment.start:
                open_spans.append(spans[next_index])
                next_index += 1
            previous_span = None
            while open_spans and open_spans[-1].end <= comment.start:
                span = open_spans.pop()
                if previous_span is None or span.end > previous_span.end:
                    previous_span = span
            enclosing_span = open_spans[-1] if open_spans else None
            if enclosing_span and enclosing_span.owner is None:
                enclosing_span = _find_owned_span(open_spans, comment.start)
            next_span = spans[next_index] if next_index < len(spans) else None
            if (
                next_span
                and next_span.start == next_code_offset
                and not self._is_at_line_end(comment)
            ):
                self._attach_leading_comment(comment, next_span, enclosing_span)
            elif comment.is_trailing:
                self._attach_trailing_comment(comment, previous_span, enclosing_span)
            else:
                self._attach_standalone_comment(comment, next_code_offset, enclosing_span)
        self._attach_header()
        self._attach_banners()

    def _extend_spans_over_final_comments(self, comments: list[Comment]) -> None:
        """Extend each test over the `comments` that end its body, which the grammar may exclude."""
        for comment in comments:
            index = bisect_left(self._span_starts, comment.start) - 1
            if index < 0 or not comment.column:
                continue
            span = self._spans[index]
            if (
                span.end <= comment.start
                and _WHITESPACE.fullmatch(self._data, span.end, comment.start)
                and isinstance(span.owner, TestDefinition)
                and comment.column > self._get_column(span.start)
            ):
                span.end = comment.end

    def _get_column(self, offset: int) -> int:
        return offset - self._data.rfind(b"\n", 0, offset) - 1

    def _find_next_code_offsets(self, comments: list[Comment]) -> list[int]:
        """Return where the code directly below each of `comments` starts; -1 after a blank line.

        A comment directly above a commented-out test is cleared.
        """
        data, is_indented = self._data, self._patterns.has_significant_indentation
        offsets: list[int] = []
        next_comment = None
        for comment in reversed(comments):
            whitespace = _WHITESPACE.match(data, comment.end)
            offset = whitespace.end() if whitespace else comment.end
            if offset == len(data) or data.count(b"\n", comment.end, offset) > 1:
                offset = -1
            elif is_indented and comment.column > self._get_column(offset):
                offset = comment.end  # It ends a body, and does not describe the code below.
            elif next_comment and next_comment.start == offset:
                offset = offsets[-1]
                if next_comment.has_disabled_test:
                    offset, comment.has_disabled_test = -1, True
                    if not comment.is_trailing and not is_ruler(comment.lines[0]):
                        comment.lines = [""]
            offsets.append(offset)
            next_comment = comment
        return offsets[::-1]

    def _is_at_line_end(self, comment: Comment) -> bool:
        """Return whether `comment` is the end of a line of code."""
        return comment.is_trailing and _LINE_END.match(self._data, comment.end) is not None

    def _attach_leading_comment(
        self, comment: Comment, span: Span, enclosing_span: Span | None
    ) -> None:
        """Attach a `comment` that is directly above `span`."""
        lines, line = comment.lines, comment.line
        if banner_line_count := _count_banner_lines(lines):
            banner_text = _make_tag_text(lines[:banner_line_count], line, "banner")
            self._add_banner(comment, banner_text, enclosing_span)
            lines, line = lines[banner_line_count:], line + banner_line_count
        tag_text = _make_tag_text(lines, line, "comment")
        if tag_text is None:
            return
        for owner in [span.owner] if span.owner else self._list_owners(span.start, span.end):
            owner.tag_texts += (tag_text,)

    def _attach_trailing_comment(
        self, comment: Comment, previous_span: Span | None, enclosing_span: Span | None
    ) -> None:
        """Attach a `comment` that follows code on its line."""
        tag_text = _make_tag_text(comment.lines, comment.line, "comment")
        if tag_text is None:
            return
        if (
            previous_span
            and previous_span.owner
            and not self._data[previous_span.end : comment.start].strip(b" \t,;")
        ):
            previous_span.owner.tag_texts += (tag_text,)
        else:
            self._attach_to_span(enclosing_span, tag_text)

    def _attach_standalone_comment(
        self, comment: Comment, next_code_offset: int, enclosing_span: Span | None
    ) -> None:
        """Attach a `comment` that is neither trailing nor directly above a test or container."""
        has_ruler = _count_banner_lines(comment.lines) > 0
        if enclosing_span is None and self._header.should_include_comment(
            comment, next_code_offset, has_ruler=has_ruler
        ):
            self._header.comments.append(comment)
            return
        tag_text = _make_tag_text(comment.lines, comment.line, "comment")
        owner = enclosing_span.owner if enclosing_span else None
        is_in_container_body = owner is None or (
            not isinstance(owner, TestDefinition) and comment.line > owner.line
        )
        if has_ruler:
            self._add_banner(comment, tag_text, enclosing_span)
        elif next_code_offset < 0 and is_in_container_body and not comment.has_disabled_test:
            if tag_text and COVERS_KEYWORD.match(tag_text.text):
                # Its test was probably deleted. The tag must not attach to the next test.
                self._attach_to_span(None, tag_text)
                tag_text = None
            self._add_banner(comment, tag_text, enclosing_span)
        elif tag_text:
            self._attach_to_span(enclosing_span, tag_text)

    def _attach_to_span(self, span: Span | None, tag_text: TagText) -> None:
        """Attach `tag_text`, which is inside `span`, or record it as unattached."""
        owner = span.owner if span else None
        if owner and tag_text.line <= owner.line:
            owner.tag_texts += (tag_text,)
        elif isinstance(owner, TestDefinition):
            owner.tag_texts += (TagText(tag_text.text, tag_text.line, "body"),)
        elif COVERS_KEYWORD.search(tag_text.text):
            self._file.unattached_tags += (TagText(tag_text.text, tag_text.line, "comment"),)

    def _add_banner(
        self, comment: Comment, tag_text: TagText | None, enclosing_span: Span | None
    ) -> None:
        scope_end = (comment.node.parent or self._root).end_byte
        self._banners.append(_Banner(tag_text, comment.start, scope_end, enclosing_span))

    def _attach_header(self) -> None:
        # In a file with banners, the comment above the first group is one too.
        has_banner = any(banner.enclosing_span is None for banner in self._banners)
        if has_banner and (comment := self._header.pop_first_banner()):
            tag_text = _make_tag_text(comment.lines, comment.line, "banner")
            banner = _Banner(tag_text, comment.start, self._root.end_byte, None)
            self._banners.insert(0, banner)
        texts = (trim_lines(comment.lines, comment.line) for comment in self._header.comments)
        header = [
            *self._file.header,
            *(TagText(text, line, "header") for text, line in texts if text),
        ]
        self._file.header = tuple(sorted(header, key=attrgetter("line")))

    def _attach_banners(self) -> None:
        next_start_by_scope: dict[tuple[int, int], int] = {}
        for banner in reversed(self._banners):
            scope = (id(banner.enclosing_span), banner.scope_end)
            end = next_start_by_scope.get(scope, banner.scope_end)
            next_start_by_scope[scope] = banner.start
            if banner.tag_text is None:
                continue
            tag_text = TagText(banner.tag_text.text, banner.tag_text.line, "banner")
            owners = self._list_owners(banner.start, end)
            for owner in owners:
                owner.tag_texts += (tag_text,)
            if not owners:
                self._attach_to_span(banner.enclosing_span, tag_text)

    def _list_owners(self, start: int, end: int) -> list[TestDefinition | TestContainer]:
        """Return the outermost tests and containers that begin between `start` and `end`."""
        owners = []
        index = bisect_left(self._span_starts, start)
        while index < len(self._spans) and self._span_starts[index] < end:
            span = self._spans[index]
            index += 1
            if span.owner:
                owners.append(span.owner)
                index = bisect_left(self._span_starts, span.end, index)
        return owners


def _find_owned_span(open_spans: list[Span], offset: int) -> Span | None:
    """Return the innermost of `open_spans` that has an owner and contains `offset`."""
    return next((span for span in reversed(open_spans) if span.owner and span.end > offset), None)


def _count_banner_lines(lines: list[str]) -> int:
    """Return how many leading `lines` form a banner with rulers."""
    if len(lines) == 1:
        return int(is_ruler(lines[0]))
    if not (is_ruler(lines[0]) or is_ruler(lines[1])):
        return 0
    return max(index for index, line in enumerate(lines) if is_ruler(line)) + 1


def _make_tag_text(lines: list[str], first_line: int, tag_source: TagSource) -> TagText | None:
    text, line = (
        trim_lines(lines, first_line) if len(lines) != 1 else (lines[0].strip(), first_line)
    )
    return TagText(text, line, tag_source) if may_contain_tag(text) else None
