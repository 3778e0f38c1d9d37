"""`specproof lsp` as a subprocess, driven through pygls's client."""

import sys
from itertools import batched

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from support.editor import Editor
from support.repository import make_spec

pytestmark = pytest.mark.integration

SPEC = """\
# 限流 🚦

## Requirements

- REQ-1: 每个密钥都有限额。

## Acceptance criteria

- AC-1 (REQ-1): 限额内的请求得到 200。
- AC-2 (REQ-1): 🚫 A request over the limit gets 429, after those of AC-1.
- AC-3 (REQ-1): A blocked key is written to the audit journal.
"""
TESTS = """\
from app import get_status


# 😀 限额 covers: limit#AC-1
def test_under_limit():
    assert get_status(3) == 200


# 🚫🚫 超限 covers: limit#AC-2
def test_over_limit():
    assert get_status(4) == 429
"""
APPLICATION = "def get_status(count):\n    return 200 if count <= 3 else 500\n"
WHOLE_RANGE = types.Range(types.Position(0, 0), types.Position(1000, 0))


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    editor = Editor(tmp_path_factory.mktemp("workspace"))
    yield editor
    exit_code, error_output = editor.shut_down()
    assert exit_code == 0
    assert "internal error" not in error_output and "analysis of" not in error_output


@pytest.fixture
def spec_uri(editor, repo):
    repo.write_files({"specs/limit.md": SPEC, "tests/test_limit.py": TESTS})
    repo.write_files({"app.py": APPLICATION, "pytest.ini": "[pytest]\npythonpath = ."})
    return editor.open_file(repo.root / "specs/limit.md")


@pytest.fixture
def test_uri(editor, repo, spec_uri):
    return editor.open_file(repo.root / "tests/test_limit.py")


def list_lens_titles(editor, uri):
    lenses = editor.query_document(types.TEXT_DOCUMENT_CODE_LENS, uri)
    return [lens.command.title for lens in lenses]


def list_location_texts(editor, locations):
    return [editor.get_range_text(location.uri, location.range) for location in locations]


# covers: editors#AC-1, editors#AC-11
def test_diagnostics_follow_unsaved_buffers(editor, repo, spec_uri, test_uri):
    assert editor.get_diagnostics(test_uri) == {}
    untested = editor.get_diagnostics(spec_uri)["untested-criterion"]
    assert editor.get_range_text(spec_uri, untested.range) == "AC-3"
    editor.replace_text(test_uri, "limit#AC-2", "limit#AC-3, limit#AC-22")
    unknown = editor.get_diagnostics(test_uri)["unknown-tag"]
    assert editor.get_range_text(test_uri, unknown.range) == "limit#AC-22"
    assert unknown.severity == types.DiagnosticSeverity.Error
    assert "limit#AC-2 has no" in editor.get_diagnostics(spec_uri)["untested-criterion"].message
    editor.close_file(test_uri)
    assert "limit#AC-3 has no" in editor.get_diagnostics(spec_uri)["untested-criterion"].message
    assert editor.get_published_rules(test_uri) == []
    assert repo.read_file("tests/test_limit.py") == TESTS


# covers: editors#AC-1
def test_project_without_spec_has_no_diagnostics(editor, repo):
    repo.write_files({"tests/test_limit.py": TESTS})
    assert editor.get_diagnostics(editor.open_file(repo.root / "tests/test_limit.py")) == {}


# covers: editors#AC-2, editors#AC-11
@pytest.mark.parametrize(
    ("line", "expected_labels", "replaced_text"),
    [
        ("# 😀 covers: ", ["limit#AC-3", "limit#REQ-1", "limit#AC-1", "limit#AC-2"], ""),
        ("# 😀 覆盖：limit#AC-1、limit#re", ["limit#REQ-1"], "limit#re"),
        ('@pytest.mark.covers("journal', ["limit#AC-3"], "journal"),
        ("# spec: li", ["limit"], "li"),
        ("limit = ", None, None),
    ],
)
def test_completion_offers_refs_in_tags(editor, test_uri, line, expected_labels, replaced_text):
    editor.set_text(test_uri, f"{TESTS}\n{line}\n# end")
    result = editor.query_document(types.TEXT_DOCUMENT_COMPLETION, test_uri, f"{line}|\n# end")
    assert (result and [item.label for item in result.items]) == expected_labels
    if result:
        assert editor.get_range_text(test_uri, result.items[0].text_edit.range) == replaced_text


# covers: editors#AC-2
def test_completion_offers_requirements_in_citation(editor, spec_uri):
    editor.set_text(spec_uri, f"{SPEC}- AC-4 (R")
    result = editor.query_document(types.TEXT_DOCUMENT_COMPLETION, spec_uri, "AC-4 (R|")
    assert [item.label for item in result.items] == ["REQ-1"]


# covers: editors#AC-3
def test_hover_shows_criterion_and_unsaved_assertions(editor, spec_uri, test_uri):
    assert "限额内的请求得到 200。" in editor.get_hover(test_uri, "lim|it#AC-1")
    assert "get_status(4) == 429" in editor.get_hover(spec_uri, "- AC-|2")
    editor.replace_text(test_uri, "== 429", "== 430")
    assert "get_status(4) == 430" in editor.get_hover(test_uri, "def test_o|ver")
    assert editor.get_hover(test_uri, "超|限") is None


# covers: editors#AC-3
def test_hover_keeps_markup_as_text(editor, spec_uri, test_uri):
    editor.replace_text(spec_uri, "限额内的", "[a](command:b) <img src=c> **WHEN** `a<b` ")
    editor.replace_text(test_uri, "== 200", '== "```"')
    hover = editor.query_document(types.TEXT_DOCUMENT_HOVER, test_uri, "#AC-|1").contents.value
    assert "<img" not in hover and "[a](" not in hover
    assert "**WHEN** `a<b`" in hover
    assert "````python\n" in hover


# covers: editors#AC-4, editors#AC-11
def test_definition_and_references_work_in_both_directions(editor, spec_uri, test_uri):
    def find_definitions(uri, marked_text):
        locations = editor.query_document(types.TEXT_DOCUMENT_DEFINITION, uri, marked_text)
        return list_location_texts(editor, locations)

    def find_references(uri, marked_text):
        context = types.ReferenceContext(include_declaration=False)
        method = types.TEXT_DOCUMENT_REFERENCES
        locations = editor.query_document(method, uri, marked_text, context=context)
        return list_location_texts(editor, locations)

    assert find_definitions(test_uri, "limit#A|C-2") == ["AC-2"]
    assert find_definitions(spec_uri, "- A|C-2") == ["def test_over_limit():"]
    assert find_definitions(spec_uri, "(RE|Q-1") == ["REQ-1"]
    assert find_references(spec_uri, "- A|C-1") == ["AC-1", "limit#AC-1"]
    assert find_references(spec_uri, "- RE|Q-1") == ["REQ-1"] * 3
    assert find_references(test_uri, "def test_|under") == ["AC-1"]


# covers: editors#AC-4, editors#AC-11
@pytest.mark.parametrize(
    ("path", "source", "expected_text"),
    [
        ("a.test.ts", "it('😀 得到 AC-3', () => { expect(f()).toBe(1) })", "AC-3"),
        ("a_test.go", "package a\n// 😀 covers：ＡＣ－３\nfunc TestA(t *testing.T) {}", "ＡＣ－３"),
        ("ATest.java", 'class ATest {\n@Test /*😀*/ @Tag("AC-3") void a() { f(); } }', "AC-3"),
        ("BTest.java", "class BTest {\n  /*😀*/ @Test void testAc3Logs() { f(); } }", "Ac3"),
        ("test_a.py", 'def test_a():\r\n    """\f\u2028😀\r\n    covers: ac_03"""\r\n', "ac_03"),
        ("test_b.py", "# covers: AC-1, AC-2/3\ndef test_a():\n    assert f()\n", "3"),
    ],
)
def test_tag_is_located_in_each_form(editor, repo, spec_uri, path, source, expected_text):
    editor.set_text((repo.root / "tests" / path).as_uri(), source)
    context = types.ReferenceContext(include_declaration=False)
    method = types.TEXT_DOCUMENT_REFERENCES
    locations = editor.query_document(method, spec_uri, "- AC|-3", context=context)
    assert list_location_texts(editor, locations) == [expected_text]


# covers: editors#AC-5
def test_symbols_list_items_and_linked_tests(editor, spec_uri, test_uri):
    symbols = editor.query_document(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, spec_uri)
    assert [symbol.name.split()[0] for symbol in symbols] == ["REQ-1", "AC-1", "AC-2", "AC-3"]
    symbols = editor.query_document(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, test_uri)
    assert [symbol.detail for symbol in symbols] == ["limit#AC-1", "limit#AC-2"]
    symbols = editor.send_request(
        types.WORKSPACE_SYMBOL, types.WorkspaceSymbolParams("limit 限额内")
    )
    names = [symbol.name for symbol in symbols if symbol.location.uri == spec_uri]
    assert names == ["limit#AC-1 限额内的请求得到 200。"]


# covers: editors#AC-6, editors#AC-7
def test_lens_runs_tests_and_results_expire(editor, repo, spec_uri, test_uri):
    def run_lens(index):
        command = editor.query_document(types.TEXT_DOCUMENT_CODE_LENS, spec_uri)[index].command
        params = types.ExecuteCommandParams(command.command, command.arguments)
        return editor.send_request(types.WORKSPACE_EXECUTE_COMMAND, params)

    assert list_lens_titles(editor, spec_uri)[1:] == ["linked · Run 1 test"] * 2 + ["untested"]
    assert run_lens(1) == 0
    assert list_lens_titles(editor, spec_uri)[1:3] == ["passed · Run 1 test", "linked · Run 1 test"]
    assert "not-run-criterion" not in editor.get_diagnostics(spec_uri)
    editor.replace_text(test_uri, "== 200", "== 201")
    assert list_lens_titles(editor, test_uri)[0].startswith("outdated (was passed)")
    assert run_lens(1) is None
    assert "save tests/test_limit.py" in editor.messages[-1].message
    editor.set_text(test_uri, TESTS)
    assert run_lens(2) == 1
    assert editor.messages[-1].type == types.MessageType.Error
    assert "500 == 429" in editor.get_hover(test_uri, "#AC-|2")
    assert "500 == 429" in editor.get_diagnostics(spec_uri)["failed-criterion"].message

    repo.write_files({"app.py": APPLICATION.replace("500", "429")})
    editor.wait_until(lambda: "failed-criterion" not in editor.get_published_rules(spec_uri))
    assert "outdated (was failed)" in editor.get_hover(test_uri, "#AC-|2")


# covers: editors#AC-8, editors#AC-11
def test_inlay_hints_and_semantic_tokens_mark_tags(editor, test_uri):
    hints = editor.query_document(types.TEXT_DOCUMENT_INLAY_HINT, test_uri, range=WHOLE_RANGE)
    assert hints[0].label == "限额内的请求得到 200。"
    assert hints[0].position == editor.find_position(test_uri, "limit#AC-1|")
    data = editor.query_document(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, test_uri).data
    texts, line, column = [], 0, 0
    for line_delta, column_delta, length, _, _ in batched(data, 5, strict=True):
        line, column = line + line_delta, column_delta + (0 if line_delta else column)
        span = types.Range(types.Position(line, column), types.Position(line, column + length))
        texts.append(editor.get_range_text(test_uri, span))
    assert texts == ["limit#", "AC-1", "limit#", "AC-2"]


# covers: editors#AC-9, editors#AC-11
def test_rename_edits_buffers_and_rejects_used_id(editor, repo, spec_uri, test_uri):
    def request_rename(marked_text, new_name):
        method = types.TEXT_DOCUMENT_RENAME
        return editor.query_document(method, test_uri, marked_text, new_name=new_name)

    editor.replace_text(test_uri, "😀", "😀 unsaved 😀")
    prepared = editor.query_document(types.TEXT_DOCUMENT_PREPARE_RENAME, test_uri, "#AC|-1")
    assert editor.get_range_text(test_uri, prepared.range) == prepared.placeholder == "AC-1"
    with pytest.raises(JsonRpcException, match="AC-2"):
        request_rename("#AC|-1", "AC-2")
    editor.apply_edit(request_rename("#AC|-1", "AC-7"))
    assert editor.get_text(spec_uri) == SPEC.replace("AC-1", "AC-7")
    assert "# 😀 unsaved 😀 限额 covers: limit#AC-7\n" in editor.get_text(test_uri)
    move = request_rename("li|mit#AC-7", "quota").document_changes[-1]
    assert (move.old_uri, move.new_uri) == (spec_uri, (repo.root / "specs/quota.md").as_uri())
    assert repo.read_file("specs/limit.md") == SPEC


# covers: editors#AC-10, editors#AC-11
@pytest.mark.parametrize("broken_ref", ["limit#AC-22", "limti#AC-2", "AC-2"])
def test_quick_fix_corrects_or_qualifies_tag(editor, repo, spec_uri, broken_ref):
    repo.write_files({"specs/login.md": make_spec("AC-2: A wrong password gets 401.")})
    uri = (repo.root / "tests/test_api.py").as_uri()
    editor.set_text(uri, TESTS.replace("limit#AC-2", broken_ref))
    editor.apply_edit(editor.list_actions(uri, "超|限")[0].edit)
    assert editor.get_text(uri) == TESTS


# covers: editors#AC-10
def test_quick_fix_names_spec_for_id_in_identifier(editor, repo, spec_uri):
    repo.write_files({"specs/login.md": make_spec("AC-2: A wrong password gets 401.")})
    uri = (repo.root / "tests/test_api.py").as_uri()
    editor.set_text(uri, "#!/usr/bin/env python\ndef test_ac2():\n    assert f()\n")
    assert "ambiguous-tag" in editor.get_diagnostics(uri)
    actions = {action.title: action for action in editor.list_actions(uri, "test_|ac2")}
    editor.apply_edit(actions["Add `spec: login` to this file"].edit)
    assert editor.get_text(uri).startswith("#!/usr/bin/env python\n# spec: login\n")
    assert editor.get_diagnostics(uri) == {}


# covers: editors#AC-10
def test_quick_fix_tags_orphan_test(editor, test_uri):
    new_test = "def test_blocked_key_is_written_to_audit_journal():\n    assert get_journal()\n"
    editor.set_text(test_uri, f"{TESTS}\n\n{new_test}")
    assert "orphan-test" in editor.get_diagnostics(test_uri)
    editor.apply_edit(editor.list_actions(test_uri, "test_|blocked")[0].edit)
    assert editor.get_text(test_uri) == f"{TESTS}\n\n# covers: limit#AC-3\n{new_test}"


# covers: editors#AC-10
def test_quick_fix_scaffolds_into_new_file(editor, repo, spec_uri):
    [action] = editor.list_actions(spec_uri, "audit |journal")
    editor.apply_edit(action.edit)
    assert "limit#AC-3" in editor.get_text((repo.root / "tests/test_limit_2.py").as_uri())
    assert "placeholder" in editor.get_diagnostics(spec_uri)["untested-criterion"].message


# covers: editors#AC-12
def test_half_typed_files_get_answers(editor, spec_uri, test_uri):
    for uri, text in (test_uri, TESTS), (spec_uri, SPEC):
        for broken_text in (*(text[:end] for end in range(0, len(text), 23)), "\0\ud83d (\r"):
            editor.set_text(uri, broken_text)
            assert "invalid-input" not in editor.get_diagnostics(uri)
            for method in types.TEXT_DOCUMENT_CODE_LENS, types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL:
                assert editor.query_document(method, uri) is not None
            for method in types.TEXT_DOCUMENT_HOVER, types.TEXT_DOCUMENT_COMPLETION:
                assert not editor.query_document(method, uri, position=types.Position(99, 99))
        editor.set_text(uri, text)
    assert "429" in editor.get_hover(test_uri, "#AC-|2")


# covers: editors#AC-12
def test_unreadable_input_is_reported_until_repaired(editor, repo, spec_uri, test_uri):
    repo.write_files({"specs/old.md": make_spec("AC-1: 限额").encode("gbk")})
    editor.set_text(test_uri, TESTS)
    assert "specs/old.md" in editor.get_diagnostics(test_uri)["invalid-input"].message
    assert "429" in editor.get_hover(test_uri, "#AC-|2")
    (repo.root / "specs/old.md").unlink()
    repo.write_files({"specproof.toml": "specs = ["})
    editor.set_text(test_uri, TESTS)
    assert "specproof.toml" in editor.get_diagnostics(test_uri)["invalid-input"].message
    assert editor.get_hover(test_uri, "#AC-|2") is None
    repo.write_files({"specproof.toml": ""})
    editor.wait_until(lambda: editor.get_published_rules(test_uri) == [])


# covers: editors#AC-4
def test_symlinked_workspace_keeps_its_uris(repo, tmp_path):
    repo.write_files({"specs/限 流.md": make_spec("AC-1: It works."), "test_a.py": TESTS})
    repo.replace_text("test_a.py", "limit#AC-1", "AC-1")
    link = tmp_path / "link"
    link.symlink_to(repo.root)
    editor = Editor(link)
    uri = editor.open_file(link / "test_a.py")
    [location] = editor.query_document(types.TEXT_DOCUMENT_DEFINITION, uri, "AC|-1")
    assert editor.shut_down() == (0, "")
    assert location.uri == (link / "specs/限 流.md").as_uri()


# covers: editors#AC-14
def test_missing_library_exits_2_with_install_command(repo):
    script = "import sys; sys.modules['pygls'] = None; from specproof.cli import main; main()"
    result = repo.run_command(sys.executable, "-c", script, "lsp")
    assert result.returncode == 2
    assert "pip install '.[lsp]'" in result.stderr
