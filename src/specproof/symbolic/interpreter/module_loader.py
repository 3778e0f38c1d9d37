"""Loads the test code of one revision, on demand, as imports refer to it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Protocol

from specproof.model.languages import LanguageRegistry
from specproof.project.tree import FileTree
from specproof.symbolic.interpreter.state import EvaluationRules, Interpreter
from specproof.symbolic.interpreter.values import Environment, Module
from specproof.symbolic.ir import IRNode, MaskedSource
from specproof.symbolic.lowering import Lowerer
from specproof.symbolic.source_files import SourceFiles
from specproof.symbolic.terms import Term, register_cache
from specproof.symbols.protocol import SymbolLanguage
from specproof.syntax.parser import Grammar


class EvaluatedLanguage(SymbolLanguage, Protocol):
    """The facets of a language that the module loader uses."""

    @property
    def semantics(self) -> EvaluationRules | None: ...


@lru_cache(maxsize=256)
def _lower_source(grammar: Grammar, semantics: EvaluationRules, path: str, data: bytes) -> IRNode:
    """Lower `data`. Both revisions share the result for an unchanged file."""
    tree, regions = grammar.parse_with_regions(path, data)
    masked_source = MaskedSource(data, regions) if regions else None
    return Lowerer(semantics.lowering_rules, masked_source).lower_node(tree.root_node)


register_cache(_lower_source.cache_clear)


class ModuleLoader(SourceFiles):
    def __init__(
        self,
        tree: FileTree,
        support_paths: Sequence[str],
        languages: LanguageRegistry[EvaluatedLanguage],
    ) -> None:
        super().__init__(tree, support_paths, languages)
        self.languages = languages
        self._modules_by_path: dict[str, Module] = {}

    def reset_modules(self) -> None:
        """Discard the loaded files, so that `read_paths` lists only what later loads need."""
        self._modules_by_path.clear()
        self._contents.clear()

    @property
    def read_paths(self) -> list[str]:
        return list(self._contents)

    def _get_language(self, path: str) -> EvaluatedLanguage:
        return self.languages.get_language(self.languages.detect_language(path) or "")

    def get_semantics(self, path: str) -> EvaluationRules:
        """Return the rules for `path`, whose language must support symbolic evaluation."""
        semantics = self._get_language(path).semantics
        assert semantics is not None
        return semantics

    def lower_file(self, path: str) -> IRNode:
        grammar = self._get_language(path).grammar
        assert grammar is not None
        return _lower_source(grammar, self.get_semantics(path), path, self.read_bytes(path))

    def load_module(self, path: str) -> Module:
        """Return the module at `path`, evaluating it on first use."""
        if path not in self._modules_by_path:
            self.evaluate_module(path, Interpreter(self.get_semantics(path)), is_shared=True)
        return self._modules_by_path[path]

    def evaluate_module(
        self, path: str, interpreter: Interpreter, *, is_shared: bool = False
    ) -> Module:
        """Evaluate the top level of `path` in `interpreter`. Imports reuse a shared module."""
        module = Module(path, interpreter.semantics.name, interpreter.traits, self._load_import)
        if is_shared:
            # Registered before evaluation, so that a circular import terminates.
            self._modules_by_path[path] = module
        if interpreter.traits.has_package_scope:
            module.fallback_resolvers.append(lambda name: self._find_in_package(path, name))
        interpreter.evaluate_node(
            self.lower_file(path), Environment(module, None, module.variables)
        )
        module.path_conditions += [
            condition for condition in interpreter.path_conditions if condition.kind == "skip"
        ]
        module.stubs += interpreter.stubs
        return module

    def _find_in_package(self, path: str, name: str) -> Term | None:
        for sibling_path in self.get_semantics(path).find_package_files(self, path, name):
            sibling = self.load_module(sibling_path)
            if (
                sibling_path != path
                and name in sibling.variables
                and name not in sibling.specifiers_by_name
            ):
                return sibling.find_variable(name)
        return None

    def _load_import(self, importer: Module, specifier: str) -> Module | None:
        paths = self.get_semantics(importer.path).resolve_import(self, importer.path, specifier)
        return next((self.load_module(path) for path in paths if path != importer.path), None)
