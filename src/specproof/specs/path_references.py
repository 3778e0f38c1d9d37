"""Finds the files, directories and globs that a text mentions."""

import re

from specproof.text.patterns import compile_lazily

_SOURCE_EXTENSIONS = (
    "py|java|kts?|scala|groovy|[cm]?[jt]s|[jt]sx|vue|svelte|go|rs|cs|rb|php|swift|dart|exs?"
    "|c|cc|cpp|cxx|h|hpp|feature"
)
_OTHER_EXTENSIONS = (
    "json|ya?ml|toml|xml|sql|md|html|s?css|sh|ini|cfg|conf|properties|gradle|lock|proto|tf|txt|env"
)
_WORD = compile_lazily(r"[A-Za-z\d_./\\@*{}\[\]$+~-]++")
_SOURCE_FILE = compile_lazily(rf"\w\.(?:{_SOURCE_EXTENSIONS})$")
_ANY_FILE = compile_lazily(
    rf"[\w*}}]\.(?:{_SOURCE_EXTENSIONS}|{_OTHER_EXTENSIONS})$|(?:^|/)(?:Dockerfile|Makefile|go\.mod)$"
)
_SOURCE_PREFILTER = compile_lazily(rf"\.(?:{_SOURCE_EXTENSIONS})\b")
_PATH_PREFILTER = compile_lazily(r"[/`]|\.\w")
_URL = compile_lazily(r"://[^\s)`>]*+")
_SPAN = compile_lazily(r"`([^`\n]++)`|([^`]++)")
_PATH = compile_lazily(r"(?:[\w.@*?$+\[\]/-]|\{[\w.,/*-]++\})++")
_PRODUCT_NAME = compile_lazily(
    r"(?:node|next|nuxt|vue|react|express|three|chart|d3|nest|angular)\.js", re.I
)


def find_source_references(text: str) -> tuple[str, ...]:
    """Return the source file paths that occur anywhere in `text`."""
    names: dict[str, None] = {}
    for line in text.split("\n") if _SOURCE_PREFILTER.search(text) else ():
        for word in _WORD.findall(_URL.sub("", line)) if _SOURCE_PREFILTER.search(line) else ():
            name = word.strip("*[]").rstrip(".").replace("\\_", "_").replace("\\", "/")
            if _SOURCE_FILE.search(name) and "*" not in name and not _PRODUCT_NAME.fullmatch(name):
                names[name.removeprefix("./")] = None
    return tuple(names)


def find_path_references(text: str) -> list[str]:
    """Return the paths and globs in `text`, excluding routes, URLs, `and/or` and product names."""
    paths = []
    for code, prose in _SPAN.findall(_URL.sub("", text)) if _PATH_PREFILTER.search(text) else ():
        words = [code.strip().replace("\\", "/")] if code else _split_words(prose)
        for word in words:
            path = re.sub(r"(?:::\w.*|:\d[\d:-]*+)$", "", word).removeprefix("./")
            if _PATH.fullmatch(path) and _is_path(path, is_code=bool(code)):
                paths.append(path)
    return paths


def _split_words(prose: str) -> list[str]:
    without_emphasis = re.sub(r"(?<![\w/*])\*\*([^*\n]++)\*\*(?![\w/])", r"\1", prose)
    return [word.strip("[]").rstrip(".") for word in _WORD.findall(without_emphasis)]


def _is_path(word: str, *, is_code: bool) -> bool:
    if (
        word.startswith(("/", "..", "@"))
        or _PRODUCT_NAME.fullmatch(word)
        or not re.search(r"[^\W\d]", word)
    ):
        return False
    if _ANY_FILE.search(word):
        return (
            is_code
            or "/" in word
            or "_" in word
            or word.startswith("*.")
            or bool(_SOURCE_FILE.search(word))
        )
    if "/" not in word or re.match(
        r"[\w-]++\.(?:com|org|io|net|dev)/|(?:application|text|image)/", word
    ):
        return False
    return is_code or word.endswith(("/", "/*", "/**")) or word.startswith(("src/", "lib/", "pkg/"))
