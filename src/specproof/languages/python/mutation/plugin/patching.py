"""Changes production code in memory: on import, or in the functions that are already loaded."""

import ast
import builtins
import copy
import functools
import gc
import os
import warnings
from collections.abc import Callable, Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType, ModuleType
from typing import Any

from _pytest.assertion.rewrite import AssertionRewritingHook

from .protocol import Edit, Request

_SWITCH_NAME = "__specproof_is_active__"


class SourceIndex:
    """Maps the file names of code objects to the project's paths."""

    def __init__(self, request: Request) -> None:
        self.root = request["root"]
        self.project_paths = frozenset(request["project_paths"])
        self.production_paths = frozenset(request["production_paths"])
        self.find_path = functools.cache(self._find_path)
        self.parse_file = functools.cache(self._parse_file)

    def get_relative_path(self, filename: str | os.PathLike[str]) -> str:
        return os.path.relpath(os.path.realpath(filename), self.root)

    def _find_path(self, filename: str) -> str | None:
        path = self.get_relative_path(filename)
        return path if path in self.project_paths and path.endswith(".py") else None

    def _parse_file(self, path: str) -> ast.Module:
        with open(os.path.join(self.root, path), "rb") as stream:
            return compile_quietly(stream.read(), path, ast.PyCF_ONLY_AST)  # type: ignore[no-any-return]

    def transform_imports(self, transform: Callable[[str], ast.Module | None]) -> None:
        """Import each production file as `transform(path)`, unless that returns None."""

        def wrap_loader(loader_class: Any) -> None:
            exec_module = loader_class.exec_module

            def run_transformed_module(loader: object, module: ModuleType) -> None:
                filename = getattr(module.__spec__, "origin", None) or ""
                path = self.find_path(filename)
                if path in self.production_paths and (tree := transform(path)):
                    exec(compile_quietly(tree, filename), vars(module))
                else:
                    exec_module(loader, module)

            loader_class.exec_module = run_transformed_module

        # pytest's own loader imports the modules of a project that is a pytest plugin.
        wrap_loader(SourceFileLoader)
        wrap_loader(AssertionRewritingHook)

    def find_caches(self) -> list[Any]:
        """Return the `functools` caches of production functions, which hide later calls."""
        cache_type = type(self.find_path)
        return [
            value
            for value in gc.get_objects()
            if type(value) is cache_type
            and (code := getattr(value.__wrapped__, "__code__", None))
            and self.find_path(code.co_filename) in self.production_paths
        ]


def compile_quietly(source: Any, filename: str, flags: int = 0) -> Any:
    # pytest may have turned warnings into errors.
    with warnings.catch_warnings(action="ignore"):
        return compile(source, filename, "exec", flags, dont_inherit=True)


class Mutator:
    """Compiles a mutant as `mutated if is_active(id) else original`.

    The function keeps its free variables, the call shows that the mutant was executed, and a
    closure that outlives the job behaves as the original.
    """

    def __init__(self, sources: SourceIndex) -> None:
        self._sources = sources
        self._functions: dict[tuple[str, str, int], list[FunctionType]] = {}
        self._replaced: list[tuple[FunctionType, CodeType]] = []
        self._edit: Edit | None = None
        self._active_id = 0
        self.is_executed = False
        setattr(builtins, _SWITCH_NAME, self._is_active)
        sources.transform_imports(self._transform_module)

    def index_functions(self) -> None:
        """Find every production function, including closures and those that decorators hide."""
        for value in gc.get_objects():
            if type(value) is FunctionType:
                code = value.__code__
                if path := self._sources.find_path(code.co_filename):
                    key = (path, code.co_qualname, code.co_firstlineno)
                    self._functions.setdefault(key, []).append(value)

    def apply_edit(self, edit: Edit) -> bool:
        """Return False if `edit` does not compile, or another tool has rewritten the function."""
        self._edit, self.is_executed = edit, False
        try:
            if not edit["is_import_time"]:
                self._replace_code(edit)
        except (SyntaxError, ValueError, RecursionError):
            return False
        return True

    def _replace_code(self, edit: Edit) -> None:
        path = edit["path"]
        tree = self._build_tree(edit, is_pruned=True)
        for code in _iter_mutated_code(compile_quietly(tree, path)):
            functions = self._functions.get((path, code.co_qualname, code.co_firstlineno), [])
            # Two lambdas on one line have the same key.
            if len({function.__code__ for function in functions}) == 1:
                for function in functions:
                    original = function.__code__
                    self._replaced.append((function, original))
                    function.__code__ = code.replace(co_filename=original.co_filename)

    def remove_edit(self) -> None:
        self._edit = None
        self._active_id += 1
        while self._replaced:
            function, code = self._replaced.pop()
            function.__code__ = code

    def _is_active(self, mutant_id: int) -> bool:
        self.is_executed |= mutant_id == self._active_id
        return mutant_id == self._active_id

    def _transform_module(self, path: str) -> ast.Module | None:
        if self._edit and self._edit["path"] == path:
            return self._build_tree(self._edit, is_pruned=False)
        return None

    def _build_tree(self, edit: Edit, *, is_pruned: bool) -> ast.Module:
        """Return the module with `edit`. If `is_pruned`, omit the unaffected definitions."""
        tree = self._sources.parse_file(edit["path"])
        return self._copy_with_edit(tree, edit, is_pruned)  # type: ignore[no-any-return]

    def _copy_with_edit(self, node: Any, edit: Edit, is_pruned: bool) -> Any:
        """Copy only the ancestors of the edited node, so that the parsed tree stays unchanged."""
        if isinstance(node, list):
            return [self._copy_with_edit(child, edit, is_pruned) for child in node]
        if not isinstance(node, ast.AST) or not _contains_line(node, edit["span"][0]):
            return node
        is_target_type = isinstance(node, ast.stmt if edit["is_statement"] else ast.expr)
        if is_target_type and _get_span(node) == tuple(edit["span"]):
            return self._make_switch(node, edit)
        node = copy.copy(node)
        if is_pruned and isinstance(node, ast.Module | ast.ClassDef):
            node.body = [
                child
                for child in node.body
                if _contains_line(child, edit["span"][0]) or isinstance(child, ast.ImportFrom)
            ] or node.body
        for name, child in ast.iter_fields(node):
            setattr(node, name, self._copy_with_edit(child, edit, is_pruned))
        return node

    def _make_switch(self, original: Any, edit: Edit) -> ast.AST:
        condition, replacement = f"{_SWITCH_NAME}({self._active_id})", edit["replacement"]
        switch: Any
        if edit["is_statement"]:
            switch = ast.parse(f"if {condition}: {replacement}").body[0]
        else:
            switch = ast.parse(f"({replacement}) if {condition} else None", mode="eval").body
        for node in ast.walk(switch):
            ast.copy_location(node, original)
        switch.orelse = [original] if edit["is_statement"] else original
        return switch  # type: ignore[no-any-return]


def _get_span(node: Any) -> tuple[int, int, int, int]:
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


def _contains_line(node: Any, line: int) -> bool:
    if not hasattr(node, "lineno"):
        return True
    first_node = (getattr(node, "decorator_list", None) or [node])[0]
    return bool(first_node.lineno <= line <= node.end_lineno)


def _iter_mutated_code(code: CodeType) -> Iterator[CodeType]:
    """Yield the code objects in `code` that contain the mutant, directly or in a nested one."""
    children = [value for value in code.co_consts if isinstance(value, CodeType)]
    mutated = [found for child in children for found in _iter_mutated_code(child)]
    yield from mutated
    if mutated or _SWITCH_NAME in code.co_names:
        yield code
