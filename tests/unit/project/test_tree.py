from specproof.project.tree import CommitTree, WorkingTree


# covers: robustness#AC-4
def test_commit_tree_after_edits_serves_committed_files(repo):
    repo.write_files({"edited.py": "old", "deleted.py": "deleted"}).commit_all()
    repo.write_files({"edited.py": "new", "added.py": ""})
    (repo.root / "deleted.py").unlink()
    working_tree = WorkingTree(repo.root)
    commit_tree = CommitTree(working_tree, "HEAD")

    assert working_tree.paths == ["added.py", "edited.py"]
    assert commit_tree.paths == ["deleted.py", "edited.py"]
    assert (working_tree.read_bytes("edited.py"), commit_tree.read_bytes("edited.py")) == (
        b"new",
        b"old",
    )
    assert (working_tree.is_file("added.py"), commit_tree.is_file("added.py")) == (True, False)
    assert (working_tree.is_file("deleted.py"), commit_tree.is_file("deleted.py")) == (False, True)
