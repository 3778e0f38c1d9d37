"""The parser of Go's build constraints."""

import re

_UNIX_SYSTEMS = frozenset(
    {"aix", "darwin", "dragonfly", "freebsd", "linux", "netbsd", "openbsd", "solaris"}
)
_SYSTEMS = _UNIX_SYSTEMS | {"windows", "plan9"}
_UNSET_TAGS = frozenset({"ignore", "never", "false", "exclude", "disabled"})
"""By convention, no build sets these."""
_FILE_NAME_SYSTEM_PATTERN = r"[^/]_([a-z0-9]+)(?:_(?:amd64|arm64|386|arm))?_test\.go$"


def find_build_constraint(source_text: str) -> tuple[str, list[list[str]]] | None:
    """Return the constraint comment in `source_text` and its tags, as an OR of AND groups.

    A negated tag keeps its `!`. Parentheses are dropped, not evaluated.
    """
    header = source_text.partition("\npackage ")[0]
    if match := re.search(r"(?m)^//go:build (.*)", header):
        groups = [group.split("&&") for group in match[1].split("||")]
    elif match := re.search(r"(?m)^// \+build (.*)", header):
        groups = [group.split(",") for group in match[1].split() or [""]]
    else:
        return None
    return match[0], [[tag.strip("() \t\r") for tag in group] for group in groups]


def find_unbuilt_reason(path: str, data: bytes) -> str:
    """Return why `go test ./...` never builds `path`, or an empty string."""
    if re.search(r"(?:^|/)[_.][^/]*$", path):
        return "Go ignores a file whose name starts with `_` or `.`"
    constraint = b"build " in data and find_build_constraint(data.decode(errors="replace"))
    if constraint and all(not _UNSET_TAGS.isdisjoint(group) for group in constraint[1]):
        return f"`{constraint[0].strip()}` excludes its file from every build"
    return ""


def list_excluded_systems(path: str, data: bytes) -> tuple[str, ...]:
    """Return the operating systems on which Go does not build `path`.

    Only the file name and a `//go:build` line of the form `a || b` or `!a && !b` are evaluated.
    """
    excluded: set[str] = set()
    if (match := re.search(_FILE_NAME_SYSTEM_PATTERN, path)) and match[1] in _SYSTEMS:
        excluded |= _SYSTEMS - {match[1]}
    constraint = b"//go:build" in data and find_build_constraint(data.decode(errors="replace"))
    if constraint and constraint[0].startswith("//go:") and "(" not in constraint[0]:
        groups = constraint[1]
        if len(groups) == 1:
            excluded.update(*(_expand_tag(tag[1:]) for tag in groups[0] if tag.startswith("!")))
        if all(len(group) == 1 and _expand_tag(group[0]) for group in groups):
            excluded |= _SYSTEMS.difference(*(_expand_tag(group[0]) for group in groups))
    return tuple(sorted(excluded))


def _expand_tag(tag: str) -> frozenset[str]:
    """Return the operating systems that the build `tag` names."""
    return _UNIX_SYSTEMS if tag == "unix" else _SYSTEMS & {tag}
