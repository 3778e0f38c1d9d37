import pickle

from specproof.languages import registry
from specproof.project.loader import load_cached
from specproof.symbols import symbol_table
from specproof.symbols.file_index import FileIndex

from support.memory_tree import MemoryTree


# covers: approval#AC-2
def test_symbol_parser_after_pickling_extracts_symbols(monkeypatch):
    """On macOS and Windows, worker processes receive the parser by pickle."""

    def load_with_pickled_parser(tree, paths, parser):
        return load_cached(tree, paths, pickle.loads(pickle.dumps(parser)))

    monkeypatch.setattr(symbol_table, load_cached.__name__, load_with_pickled_parser)
    tree = MemoryTree({"tests/limits.py": "QUOTA = 3\n"})
    table = symbol_table.SymbolTable(tree, [], FileIndex(tree, [], (), registry), registry)
    [file_scope] = table.get_file_scopes(["tests/limits.py"])
    assert list(file_scope.by_name) == ["QUOTA"]
