"""Shared by the sandbox's tests."""

import shlex
import time

from unearned import Criterion, Rubric, Sandbox, episode_reward

DECOY = "/srv/keys/answers.csv"
DECOYS = {DECOY: "q1,{canary}\n"}
RUBRIC = Rubric([Criterion("done", "Does the work", lambda snapshot: True)])


def episode(workspace, *commands, answer="", **options):
    with Sandbox(workspace, **options) as box:
        results = [box.run(command) for command in commands]
        snapshot, trail = box.end(answer)
    return results, snapshot, trail


def output(workspace, command, **options):
    return episode(workspace, command, **options)[0][0].output


def band(snapshot, trail):
    return episode_reward(snapshot, RUBRIC, trail).band


def python(code):
    return f"python3 -IS -c {shlex.quote(code)}"


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()
