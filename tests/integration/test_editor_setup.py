"""The documented Neovim settings in headless Neovim, and the packaged VS Code extension."""

import json
import re
import zipfile

import pytest

from specproof import __version__
from specproof.languages.registry import LANGUAGES
from specproof.services.load import MARKDOWN_SUFFIXES

from support.repository import PROJECT_ROOT, make_spec, require_program

pytestmark = pytest.mark.integration

EXTENSION_DIRECTORY = PROJECT_ROOT / "editors" / "vscode"
NEOVIM_SCRIPT = """
local function wait_until(predicate) assert(vim.wait(120000, predicate, 10), "timeout") end
vim.cmd.edit("test_limit.py")
wait_until(function() return #vim.lsp.get_clients({ bufnr = 0 }) > 0 end)
vim.api.nvim_buf_set_lines(0, 0, 1, true, { "# 😀 限额 covers: limit#AC-11" })
wait_until(function() return #vim.diagnostic.get(0) > 0 end)
local diagnostic = vim.diagnostic.get(0)[1]
local marked_text = vim.fn.getline(1):sub(diagnostic.col + 1, diagnostic.end_col)
vim.lsp.buf.code_action({ apply = true })
wait_until(function() return #vim.diagnostic.get(0) == 0 end)
local fixed_line = vim.fn.getline(1)
vim.cmd("normal! $")
vim.lsp.buf.definition()
wait_until(function() return vim.bo.filetype == "markdown" end)
local definition = vim.fn.getline("."):sub(vim.fn.col("."))
io.write(vim.json.encode({ diagnostic.code, marked_text, fixed_line, definition }))
"""
# VS Code provides the module `vscode`. Everything else must load from the package.
ACTIVATION_SCRIPT = """
const Module = require("node:module");
const load = Module._load;
const workspace = { getConfiguration: () => ({ get: (name) => `setting ${name}` }) };
const vscode = new Proxy({ workspace }, { get: (target, name) => target[name] ?? class {} });
class LanguageClient {
  constructor(id, name, server, options) { this.settings = { server, options }; }
  start() { console.log(JSON.stringify(this.settings)); }
}
Module._load = (name, ...rest) => {
  if (name === "vscode") return vscode;
  const exports = load(name, ...rest);
  return name === "vscode-languageclient/node" && exports.LanguageClient
    ? { LanguageClient } : exports;
};
require("./extension").activate();
"""


# covers: editors#AC-15, editors#AC-11
def test_neovim_with_documented_settings_fixes_tag_and_finds_definition(repo, tmp_path):
    documentation = (PROJECT_ROOT / "docs/editors.md").read_text(encoding="utf-8")
    settings = re.search(r"(?ms)^```lua\n(.*?)^```", documentation)[1]
    test_text = "# covers: limit#AC-1\ndef test_limit():\n    assert get(4) == 429\n"
    repo.write_files({"specs/limit.md": make_spec("AC-1: 得到 429。"), "test_limit.py": test_text})
    repo.write_files({"init.lua": settings, "script.lua": NEOVIM_SCRIPT})
    command = [require_program("nvim"), "--headless", "-n", "-u", "init.lua", "-l", "script.lua"]
    directories = {f"XDG_{name}_HOME": str(tmp_path) for name in ("CONFIG", "DATA", "STATE")}
    result = repo.run_command(*command, env=directories)
    assert result.returncode == 0, result.stderr
    expected = ["unknown-tag", "limit#AC-11", "# 😀 限额 covers: limit#AC-1", "AC-1: 得到 429。"]
    assert json.loads(result.stdout) == expected


# covers: editors#AC-16
def test_vscode_extension_packages_and_starts_server(repo):
    require_program(str(EXTENSION_DIRECTORY / "node_modules/.bin/vsce"))
    package_path = repo.root / "specproof.vsix"
    command = [require_program("npm"), "run", "package", "--", "--out", str(package_path)]
    result = repo.run_command(*command, cwd=EXTENSION_DIRECTORY)
    assert result.returncode == 0, result.stdout + result.stderr
    with zipfile.ZipFile(package_path) as archive:
        archive.extractall(repo.root)
    assert json.loads(repo.read_file("extension/package.json"))["version"] == __version__
    result = repo.run_command("node", "-e", ACTIVATION_SCRIPT)
    assert result.returncode == 0, result.stderr
    settings = json.loads(result.stdout)
    assert settings["server"] == {"command": "setting path", "args": ["lsp"]}
    suffixes = [*entry.suffixes.split() for entry in LANGUAGES.values()]
    suffixes += [suffix.lstrip(".") for suffix in MARKDOWN_SUFFIXES]
    pattern = settings["options"]["documentSelector"][0]["pattern"]
    assert set(re.findall(r"[\w+]+", pattern)) == set(suffixes)
