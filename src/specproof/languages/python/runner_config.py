"""Parses the test filters in pytest's arguments, config files and `conftest.py`."""

import re

from specproof.languages.python.config import parse_pytest_options
from specproof.runners.arguments import Arguments
from specproof.runners.filters import (
    Filter,
    Invocation,
    exclude_all,
    exclude_matching,
    include_matching,
)
lazy from specproof.symbolic import terms
lazy from specproof.symbolic.interpreter.module_loader import ModuleLoader
lazy from specproof.symbolic.interpreter.values import Function, force_value
lazy from specproof.symbolic.operations import TermOp

_DRY_RUN_FLAGS = ("--collect-only", "--co", "--setup-only", "--setup-plan")
_FILTERING_HOOKS = (
    "pytest_collection_modifyitems",
    "pytest_runtest_setup",
    "pytest_ignore_collect",
    "pytest_runtest_makereport",
    "pytest_sessionfinish",
    "pytest_pyfunc_call",
)
_SUPPRESSION_PATTERN = (
    r"skip|xfail|items\[:\]|\.(remove|pop|clear)\(|del items|return True|outcome = |exitstatus = "
)
"""Code by which a hook deselects a test or overrides its outcome."""
_REPORT_VALUES = frozenset({"call", "passed", "failed", "skipped", "setup"})


def parse_arguments(arguments: Arguments) -> list[Filter]:
    path_globs = arguments.get_path_globs(r"/|\.py|^tests?$")
    node_ids = [
        word.rpartition("/")[2]
        for previous_word, word in arguments.iter_word_pairs()
        if ".py::" in word and "--deselect" not in previous_word + word
    ]
    ignored_paths = arguments.get_values("--ignore", "--ignore-glob")
    ignored_globs = ["**/" + path.removeprefix("./") for path in ignored_paths]
    updated_sources = ["snapshot"] if arguments.has_flag("--snapshot-update") else []
    return [
        *exclude_matching("id", arguments.get_values("--deselect"), "--deselect"),
        *exclude_matching("glob", ignored_globs, "--ignore"),
        *include_matching("keywords", arguments.get_values("-k")[-1:], "-k"),
        *include_matching("tags", arguments.get_values("-m")[-1:], "-m"),
        *include_matching("glob", path_globs, "paths"),
        *include_matching("id", node_ids if len(node_ids) == len(path_globs) else [], "only"),
        *exclude_matching("source", updated_sources, "--snapshot-update, with"),
        *map(exclude_all, filter(arguments.has_flag, _DRY_RUN_FLAGS)),
    ]


def parse_config_file(path: str, text: str) -> Invocation:
    """Return the filters in `text`, the content of the INI or TOML file at `path`."""
    options = parse_pytest_options(path, text)
    skipped_globs = [f"**/{directory}/*" for directory in options.get("norecursedirs", ())]
    # Test iteration applies the name patterns. These filters reject nothing, and only make a
    # changed pattern count as a changed config.
    name_filters = [
        Filter("id", False, (), f"{name} = {value}")
        for name, value in options.items()
        if name.startswith("python_")
    ]
    return (
        *parse_arguments(Arguments(list(options.get("addopts", ())))),
        *include_matching("glob", options.get("testpaths", ()), "testpaths ="),
        *exclude_matching("glob", skipped_globs, "norecursedirs"),
        *name_filters,
    )


def parse_conftest(loader: ModuleLoader, path: str) -> Invocation:
    """Return the filters that `collect_ignore` and the hooks of a `conftest.py` apply."""
    variables = loader.load_module(path).variables
    filters = []
    for name in ("collect_ignore", "collect_ignore_glob"):
        parts = terms.iter_subterms(force_value(variables.get(name, terms.NULL)))
        globs = (f"**/{part.text}" for part in parts if part.op is TermOp.STR)
        filters += exclude_matching("glob", globs, name)
    for name in _FILTERING_HOOKS:
        hook = variables.get(name)
        if isinstance(hook, Function) and re.search(_SUPPRESSION_PATTERN, hook.node.source_text):
            filters.append(_parse_hook(name, hook.node.source_text, loader.read_text(path)))
    return tuple(filters)


def _parse_hook(name: str, hook_text: str, file_text: str) -> Filter:
    """Return a filter for the tests that a hook's string literals name, or for all if none."""
    constants = re.findall(r"(?ms)^([A-Z_]+) = ([\[({].*?[\])}]$|.*?$)", file_text)
    text = hook_text + "".join(value for constant, value in constants if constant in hook_text)
    text = re.sub(r'(?s)""".*?"""|reason=f?(["\']).*?\1|getoption\([^)]*\)', "", text)
    keywords = tuple(
        literal.rpartition("::")[2].partition("[")[0]
        for literal in re.findall(r"""["']([\w./:\[\]-]{3,})["']""", text)
        if literal not in _REPORT_VALUES
    )
    return Filter("keywords", False, keywords, name) if keywords else exclude_all(name)
