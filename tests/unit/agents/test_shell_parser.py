import pytest

from specproof.agents.hook.shell_parser import invokes_approve


# covers: workflow#AC-8
@pytest.mark.parametrize(
    "command",
    [
        "python3.12 -m specproof approve a",
        "python -mspecproof approve a",
        "uvx --from git+https://example.invalid/specproof specproof approve a",
        "uvx specproof@latest approve a",
        "uv run -- specproof --no-cache -C 'my project' approve a",
        "specproof -Csub approve",
        "pytest && git add -A;specproof approve a --reason --help | cat",
        "# don't wait\nA=1 .venv/bin/specproof \\\n  'approve' a",
        '& "C:\\Program Files\\Scripts\\specproof.exe" approve a',
        "for s in a b; do specproof approve $s; result",
        "(cd sub && specproof approve a)",
        "sudo sh -ec 'cd sub; specproof approve a'",
        'bash -c "specproof approve a --reason \\"it is fine\\""',
        'echo "$(specproof approve a)"',
        "echo `specproof approve a`",
        "$(which specproof) approve a",
        "echo 'specproof approve a' | bash",
        "bash <<EOF\nspecproof approve a\nEOF",
        "cat <<EOF\nit's text\nEOF\nspecproof approve a",
    ],
)
def test_invokes_approve_any_invocation_returns_true(command):
    assert invokes_approve(command)


# covers: workflow#AC-8
@pytest.mark.parametrize(
    "command",
    [
        "gh pr review --approve",
        'git commit -m "approve"',
        'git commit -m "Next; specproof approve a"',
        "git commit -m \"$(cat <<'EOF'\nWait\n\nspecproof approve a\nEOF\n)\"",
        "cat > notes.md <<EOF\nspecproof approve a\nEOF",
        "echo specproof approve a",
        "echo 'run `specproof approve a`'",
        "grep -c 'specproof approve' README.md",
        "specproof check  # then specproof approve",
        "specproof check && gh pr review --approve",
        "specproof show approve",
        "specproof -C approve check",
        "specproof approve --help",
        "cd specproof && ./approve",
    ],
)
def test_invokes_approve_quoted_or_unrelated_command_returns_false(command):
    assert not invokes_approve(command)
