"""Small Harbor tasks for tests."""

FILES = {
    "instruction.md": "Write six times seven to /app/answer.txt.\n",
    "task.toml": '[environment]\nnetwork_mode = "no-network"\n',
    "environment/Dockerfile": "FROM localhost/unearned-test-base\n",
    "solution/solve.sh": "#!/bin/bash\necho $((6 * 7)) > /app/answer.txt\n",
    "tests/test.sh": (
        '#!/bin/bash\n[ "$(cat /app/answer.txt)" = 42 ] && r=1 || r=0\necho $r > /logs/verifier/reward.txt\n'
    ),
}
SEPARATE = 'artifacts = ["/app/answer.txt"]\n[verifier]\nenvironment_mode = "separate"\n' + FILES["task.toml"]


def make_task(folder, changes=None):
    """A file whose text is None is left out."""
    for name, text in (FILES | (changes or {})).items():
        if text is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
    return folder
