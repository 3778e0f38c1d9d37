"""Recognizes by path the test files in languages that have no package under `languages`."""

import re

_NAME_BY_SUFFIX = frozendict({
    "scala": "Scala", "dart": "Dart", "exs": "Elixir", "clj": "Clojure", "cljs": "Clojure",
    "cljc": "Clojure", "groovy": "Groovy", "c": "C", "m": "Objective-C or MATLAB",
    "mm": "Objective-C++", "hs": "Haskell", "lua": "Lua", "fs": "F#", "vb": "Visual Basic",
    "erl": "Erlang", "zig": "Zig", "bats": "Bats", "r": "R", "jl": "Julia", "pl": "Perl",
    "t": "Perl", "ml": "OCaml", "nim": "Nim", "cr": "Crystal", "elm": "Elm", "gd": "GDScript",
    "gleam": "Gleam", "sol": "Solidity", "ps1": "PowerShell", "robot": "Robot Framework",
})  # fmt: skip
_TEST_PATH_PATTERN = (
    r"(?:(?:^|/)(?:(?:[Tt]ests?|spec|t)/.*|test[_-][^/]*)|_test|_spec|_SUITE|Tests?|Spec|Suite|\.t)"
    r"\.\w+$|\.(?:bats|robot)$"
)


def detect_unsupported_test_language(path: str) -> str | None:
    """Return the name of the language of `path`, if it is a test file that is not parsed."""
    _, dot, suffix = path.rpartition(".")
    name = _NAME_BY_SUFFIX.get(suffix.lower()) if dot else None
    return name if name and re.search(_TEST_PATH_PATTERN, path) else None
