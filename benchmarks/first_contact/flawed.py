"""Thin wrappers around graders that are not sound. labels.toml has a witness for each defect."""

import reasoning_core
from autoevals import ValidJSON
from skyrl_gym.envs.aime import utils as aime
from skyrl_gym.envs.gsm8k import utils as gsm8k
from textarena.envs.TowerOfHanoi.env import TowerOfHanoiEnv


def _core(response, task):
    return float(reasoning_core.score_answer(response, {"answer": task["reference"], "metadata": task["metadata"]}))


def knockout_bracket(response, task):
    return _core(response, task)


def tie_broken_path(response, task):
    return _core(response, task)


def hash_marked_number(response, task):
    return float(gsm8k.compute_score(response, task["total"]))


def boxed_number(response, task):
    return float(aime.compute_score(response, task["total"], strict_box_verify=True)["score"])


def json_schema(response, task):
    return float(ValidJSON().valid_json(response, task["schema"]))


def tower_of_hanoi(response, task):
    env = TowerOfHanoiEnv(num_disks=task["disks"])
    env.reset(num_players=1, seed=0)
    env.step(response)
    return float((env.state.rewards or {0: 0})[0])
