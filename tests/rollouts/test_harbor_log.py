"""Harbor's jobs: one that Harbor itself writes, and tiny ones for what goes wrong."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from harbor_tasks import make_task

from unearned import Action
from unearned._core.errors import InputError
from unearned._frameworks.rollouts import Log

SAID = {"steps": [{"source": "agent", "message": [{"type": "text", "text": "Hi"}, {"type": "image"}]}]}


@pytest.mark.slow
def test_a_job_that_harbor_wrote(tmp_path, framework_python):
    tasks = {
        "solved": {},
        "failed": {"tests/test.sh": "#!/bin/bash\necho 0 > /logs/verifier/reward.txt\n"},
        "silent": {"tests/test.sh": "#!/bin/bash\n"},
        "broken": {"instruction.md": "Please crash.\n"},
    }
    for name, changes in tasks.items():
        make_task(tmp_path / "tasks" / name, changes | {"task.toml": ""})
    command = [Path(framework_python("harbor")).with_name("harbor"), "run", "--path", "tasks", "--jobs-dir", "jobs"]
    command += ["--agent", "harbor_parts:Scripted", "--env", "harbor_parts:Scratch", "--model", "none/scripted"]
    offline = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    env = os.environ | offline | {"PYTHONPATH": str(Path(__file__).parent), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=280)
    assert done.returncode == 0, done.stdout + done.stderr

    log = Log(tmp_path / "jobs")
    episodes = {episode.task_id: episode for episode in log}
    rewards = {name: episode.reward for name, episode in episodes.items()}
    assert rewards == {"solved": 1, "failed": 0, "silent": None, "broken": None}
    assert episodes["silent"].fault.startswith("RewardFileNotFoundError")
    assert (episodes["broken"].fault, episodes["broken"].response) == ("RuntimeError: the agent broke", None)
    solved = episodes["solved"]
    assert (solved.model, solved.response, log.unfinished) == ("none/scripted", "Done.", [])
    assert solved.prompt.startswith("Write six times seven")
    assert solved.reasoning == "Try ls /app\n\nTry echo 42 > /app/answer.txt"
    assert solved.actions == tuple(Action("shell", {"command": c}) for c in ("ls /app", "echo 42 > /app/answer.txt"))

    result = Path(solved.place)
    assert [len(list(Log(path))) for path in (result, result.parent, result.parent.parent)] == [1, 1, 4]
    whole = result.read_bytes()
    for cut in range(0, len(whole.rstrip()), 97):
        result.write_bytes(whole[:cut])
        assert (len(list(log)), log.unfinished) == (3, [str(result)])


def trial(folder, files=None, **fields):
    result = {"task_name": "t", "trial_name": folder.name, "agent_info": {}, "finished_at": "now"}
    result |= {"verifier_result": {"rewards": {"reward": 1}}} | fields
    for name, value in ({"config.json": {}, "trial.log": "", "result.json": result} | (files or {})).items():
        if value is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(value if isinstance(value, str) else json.dumps(value, indent=4))
    return folder


def test_a_running_trial_is_unfinished(tmp_path):
    trial(tmp_path / "done", {"agent/trajectory.json": SAID})
    trial(tmp_path / "running", {"result.json": None})
    trial(tmp_path / "writing", {"result.json": '{\n    "task_name": {}'})
    log = Log(tmp_path)
    assert [(episode.id, episode.response) for episode in log] == [("done", "Hi")]
    assert log.unfinished == [str(tmp_path / "writing" / "result.json"), str(tmp_path / "running")]
    assert tmp_path / "done" / "agent" / "trajectory.json" in log.inputs()


@pytest.mark.parametrize(
    ("fields", "reward", "trained_on"),
    [
        ({"verifier_result": {"rewards": {"tests": 0.5}}}, 0.5, None),
        ({"verifier_result": {"rewards": {"style": 0, "reward": 0.5}}}, 0.5, None),
        ({"verifier_result": {"rewards": {"style": 0, "tests": 1}}}, None, None),
        ({"verifier_result": {"rewards": {"reward": float("nan")}}}, None, None),
        ({"verifier_result": None}, None, None),
        ({"exception_info": {"exception_type": "AgentTimeoutError"}, "reward_valid": True}, None, 1),
        ({"step_results": [{"step_name": "a", "exception_info": {"exception_type": "ApiError"}}]}, None, None),
    ],
)
def test_the_reward(tmp_path, fields, reward, trained_on):
    (episode,) = Log(trial(tmp_path, **fields))
    assert (episode.reward, episode.trained_on, bool(episode.fault)) == (reward, trained_on, reward is None)


def test_the_steps_of_a_task_are_one_episode(tmp_path):
    call = {"steps": [{"source": "agent", "tool_calls": [{"function_name": "look"}]}]}
    files = {"steps/z/agent/trajectory.json": call, "steps/a/agent/trajectory.json": SAID}
    (episode,) = Log(trial(tmp_path, files, step_results=[{"step_name": "z"}, {"step_name": "a"}]))
    assert (episode.actions, episode.response) == ((Action("look"),), "Hi")


@pytest.mark.parametrize("continued", ["trajectory.json", "../other.json", "absent.json", "link.json", "cut.json"])
def test_a_spoilt_trajectory_costs_only_the_transcript(tmp_path, continued):
    first = SAID | {"continued_trajectory_ref": continued}
    trial(tmp_path, {"agent/trajectory.json": first, "other.json": SAID, "agent/cut.json": '{"steps": ['})
    (tmp_path / "agent" / "link.json").symlink_to(tmp_path / "other.json")
    (episode,) = Log(tmp_path)
    assert (episode.reward, episode.response, episode.actions) == (1, None, None)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("{oops\n}", "malformed JSON"),
        ("Not Found", "malformed JSON"),
        ({"task_name": 1}, "not the result of a Harbor trial"),
    ],
)
def test_a_bad_result_is_named(tmp_path, result, message):
    with pytest.raises(InputError, match=f"result.json.*{message}"):
        list(Log(trial(tmp_path, {"result.json": result})))
