"""tree-sitter parsing, nodes, literals and tokens."""
