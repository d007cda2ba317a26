"""A user's first hour: install into a fresh environment, away from the checkout, and audit published graders."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.integration

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, tmp_path_factory):
    """The scripts folder of a new environment. The git URL installs the last commit, without uncommitted changes."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "wheel":
        output(*UV, "build", "--out-dir", folder / "dist", ROOT)  # By way of the source distribution.
        [source] = folder.glob("dist/*.whl")
    else:
        source = f"git+{ROOT.as_uri()}"
    output(sys.executable, "-m", "venv", folder / "venv")
    output(folder / "venv/bin/pip", "install", "--constraint", ROOT / "requirements/dev.txt", source)
    return folder / "venv/bin"


@pytest.fixture
def shell(installed, tmp_path):
    environment = os.environ | {"PATH": f"{installed}{os.pathsep}{os.defpath}"}
    return lambda line: subprocess.run(
        ["bash", "-c", line], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=600
    )


def audit_and_replay(shell, folder, target):
    run = shell(f"unearned audit {target} --json report.json --html report.html --verbose")
    assert run.returncode in (0, 1), run.stdout + run.stderr
    findings = json.loads((folder / "report.json").read_text())["findings"]
    typed = next(finding for finding in findings if "--reply=" in finding["reproduce"])
    assert typed["reproduce"] in run.stdout
    assert typed["code"] in (folder / "report.html").read_text(encoding="utf-8")
    replayed = shell(typed["reproduce"])
    assert " ".join(typed["examples"][0]["observed"].split()[:2]) in replayed.stdout, replayed.stderr
    assert shell(f"unearned replay {target} --report report.json --code {typed['code']}").returncode == 1


def test_the_demo_is_packaged(shell):
    assert "pass: no findings in builtin:discharge" in shell("unearned demo").stdout
    run = shell("unearned demo --text")
    assert run.returncode == 0, run.stderr
    assert "site-packages/unearned/_demo/flawed.py" in run.stdout


@pytest.mark.slow
def test_a_reasoning_gym_dataset(shell, tmp_path, graders_python):
    audit_and_replay(shell, tmp_path, f"reasoning-gym:puzzle24 --python '{graders_python}'")


def test_verls_gsm8k_scorer(shell, tmp_path, graders_python):
    packages = output(graders_python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
    rows = [
        {
            "prompt": [{"role": "user", "content": f'What is {n} times 250? Give the final answer after "####".'}],
            "reward_model": {"ground_truth": str(n * 250)},
        }
        for n in range(1, 13)
    ]
    (tmp_path / "tasks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    scorer = f"'{packages}/verl/utils/reward_score/gsm8k.py:compute_score'"
    audit_and_replay(shell, tmp_path, f"{scorer} --tasks tasks.jsonl --python '{graders_python}'")
