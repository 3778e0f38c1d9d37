"""Symbolic test collection for an in-memory project."""

from specproof.discovery.config import load_discovery_config
from specproof.languages import registry
from specproof.symbolic.interpreter.module_loader import ModuleLoader


def list_symbolic_tests(tree, path):
    """Return the tests that the lifecycle of its language finds at `path` in `tree`."""
    semantics = registry.get_language(registry.detect_language(path)).semantics
    config = load_discovery_config(tree, tree.paths, registry)
    return list(semantics.iter_tests(ModuleLoader(tree, (), registry), path, config))
