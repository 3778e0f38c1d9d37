import pytest

from specproof.project import atomic_write


# covers: robustness#AC-4
def test_atomic_write_when_interrupted_keeps_old_content(tmp_path, monkeypatch):
    def raise_interrupt(*args):
        raise KeyboardInterrupt

    path = tmp_path / "gaps.json"
    path.write_bytes(b"old")
    monkeypatch.setattr(type(path), "replace", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        atomic_write.write_atomically(path, b"new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
