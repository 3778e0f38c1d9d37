"""Finds config entries that redirect an import to a test double."""

import re
from collections.abc import Iterator

from specproof.languages.javascript.config_loader import (
    ConfigTable,
    RegexLiteral,
    coerce_table,
    get_table,
    load_config,
)
from specproof.runners.filters import search_pattern
from specproof.symbolic import terms
from specproof.symbolic.ir import IRNode
from specproof.symbolic.operations import NodeOp
from specproof.symbolic.summary import Stub
from specproof.symbols.file_index import iter_ancestor_directories
lazy from specproof.symbolic.interpreter.module_loader import ModuleLoader
lazy from specproof.symbolic.interpreter.values import Module

_CONFIG_FILE_NAMES = (
    "package.json",
    "jest.config.json",
    *(
        f"{tool}.config.{suffix}"
        for tool in ("jest", "vite", "vitest")
        for suffix in ("js", "ts", "cjs", "mjs", "mts")
    ),
)
_TEST_DOUBLE_PATH_PATTERN = r"(?i)mock|stub|fake|double|(^|/)(__)?tests?(__)?/(?!\$)"


def find_test_double_aliases(loader: ModuleLoader, directory_prefix: str) -> dict[str, str]:
    """Map each import regex that a config in `directory_prefix` redirects to its test double."""
    aliases: ConfigTable = {}
    for path in (directory_prefix + name for name in _CONFIG_FILE_NAMES):
        if re.search(rb"moduleNameMapper|alias", loader.read_bytes(path)):
            config = load_config(loader, path)
            aliases |= get_table(coerce_table(config.get("jest", config)), "moduleNameMapper")
            for key in ("resolve", "test"):
                aliases |= _iter_vite_aliases(get_table(config, key).get("alias"))
    return {
        pattern: str(target)
        for pattern, target in aliases.items()
        if re.search(_TEST_DOUBLE_PATH_PATTERN, str(target))
    }


def _iter_vite_aliases(setting: object) -> Iterator[tuple[str, object]]:
    """Yield the import regex and the target of each alias in `setting`, a table or a list."""
    entries = map(coerce_table, setting) if isinstance(setting, list) else ()
    pairs = [(entry.get("find"), entry.get("replacement")) for entry in entries]
    for name, target in (*pairs, *coerce_table(setting).items()):
        if isinstance(name, str):
            yield name if isinstance(name, RegexLiteral) else f"^{re.escape(name)}$", target


def iter_alias_stubs(loader: ModuleLoader, module: Module) -> Iterator[Stub]:
    """Yield a stub for each import of `module` that a config file redirects to a test double."""
    for directory_prefix in iter_ancestor_directories(module.path):
        for pattern, target in find_test_double_aliases(loader, directory_prefix).items():
            node = IRNode(NodeOp.NAME, f"{pattern}: {target}")
            for specifier in sorted(module.imports):
                if search_pattern(pattern, specifier):
                    yield Stub("module", terms.make_string(specifier), (), node)
