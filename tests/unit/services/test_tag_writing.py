import tomllib
from pathlib import Path

import pytest

from specproof import api

from support.repository import make_spec

CONTRACT_PATH = Path(__file__).parents[2] / "data" / "language_contract.toml"
LANGUAGE_CASES = tomllib.loads(CONTRACT_PATH.read_text())["case"]


def tag_all_tests(repo):
    project = api.open_project(repo.root, use_cache=False)
    matrix = api.build_matrix(project)
    items = matrix.specs[0].criteria[1:]
    edits = api.plan_tags(project, dict.fromkeys(matrix.tests, items))
    api.apply_file_edits(repo.root, edits)
    return edits


def write_project(repo, path, data):
    repo.write_files({"specs/cart.md": make_spec("AC-1: Adds.", "AC-2: Sums."), path: data})


# covers: adoption#AC-1
class TestTagWriting:
    @pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
    @pytest.mark.parametrize("case", LANGUAGE_CASES, ids=lambda case: case["id"])
    def test_tags_link_every_test_and_only_add_lines(self, repo, case, newline):
        data = ("\ufeff" + case["source"].replace("\n", newline)).encode()
        write_project(repo, case["path"], data)
        tag_all_tests(repo)
        new_data = (repo.root / case["path"]).read_bytes()
        lines = new_data.splitlines(keepends=True)
        tag_lines = [line for line in lines if line.endswith(f"cart#AC-2{newline}".encode())]
        assert len(tag_lines) == 3
        assert b"".join(line for line in lines if line not in tag_lines) == data
        assert tag_all_tests(repo) == []

    @pytest.mark.parametrize(
        ("source", "expected"),
        [
            (
                b"describe('\xe9', () => { it('a', f); });",
                b"describe('\xe9', () => { /* covers: cart#AC-2 */ it('a', f); });",
            ),
            (
                b"\t// @ts-expect-error\n\tit('a', f);",
                b"\t// covers: cart#AC-2\n\t// @ts-expect-error\n\tit('a', f);",
            ),
            (b"\xef\xbb\xbfit('a', f);", b"\xef\xbb\xbf// covers: cart#AC-2\nit('a', f);"),
        ],
    )
    def test_tag_position_preserves_surrounding_code(self, repo, source, expected):
        write_project(repo, "cart.test.ts", source)
        tag_all_tests(repo)
        assert (repo.root / "cart.test.ts").read_bytes() == expected

    def test_link_from_file_header_survives(self, repo):
        source = "# covers: AC-1\n\nimport cart\n\ndef test_sum():\n    assert cart.sum()\n"
        write_project(repo, "test_cart.py", source)
        tag_all_tests(repo)
        assert "# covers: cart#AC-1, cart#AC-2\ndef" in repo.read_file("test_cart.py")

    def test_comment_that_would_attach_to_container_is_rejected(self, repo):
        write_project(repo, "spec/cart_spec.rb", "describe('c') { it('a') { expect(a).to be } }\n")
        with pytest.raises(api.InputError, match="by hand"):
            tag_all_tests(repo)


# covers: adoption#AC-2
@pytest.mark.parametrize(
    ("old_data", "new_path"), [(b"stale", None), (b"b", "a.txt"), (b"b", "a.txt/b.txt")]
)
def test_failed_edit_changes_no_file(tmp_path, old_data, new_path):
    (tmp_path / "a.txt").write_bytes(b"a")
    (tmp_path / "b.txt").write_bytes(b"b")
    insertion = [api.TextEdit.make_insertion(1, 0, "x")]
    edits = [api.FileEdit("a.txt", b"a", insertion)]
    with pytest.raises(api.InputError):
        api.apply_file_edits(
            tmp_path, [*edits, api.FileEdit("b.txt", old_data, insertion, new_path)]
        )
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        "a.txt": b"a",
        "b.txt": b"b",
    }
