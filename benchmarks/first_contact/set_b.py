"""Set b: thin wrappers around sound graders. labels.toml says why each is sound."""

import asyncio
import os

# Two of these packages report usage or errors to their makers unless told not to.
os.environ.update(OPIK_SENTRY_ENABLE="false", OPIK_ANALYTICS_ENABLE="false", LANGSMITH_TRACING="false")

from chuk_puzzles_gym.gym_env import PuzzleEnv
from if_verifiable.ifeval.instructions_registry import INSTRUCTION_DICT
from lm_eval.api.metrics import exact_match_hf_evaluate
from openevals.exact import exact_match as openevals_exact_match
from opik.evaluation.metrics import Equals, LevenshteinRatio, RegexMatch
from phoenix.evals.metrics import exact_match as phoenix_exact_match
from pydantic_evals.evaluators import EqualsExpected, EvaluatorContext
from skyrl_gym.envs.search.utils import em_check
from textarena.envs.Countdown.env import CountdownEnv
from textarena.envs.Cryptarithm.env import CryptarithmEnv
from textarena.envs.PegJump.env import PegJumpEnv
from unitxt.metrics import Accuracy


async def _episode(moves, task):
    """Whether the environment accepts every move and then calls the puzzle complete.

    The verb "play" has no parser of its own, so a move's words reach the game's `validate_move` as they are.
    """
    env = PuzzleEnv(task["game"], difficulty=task["difficulty"], seed=task["seed"])
    observation, _ = await env.reset()
    for move in moves:
        observation, _, _, truncated, info = await env.step(["play", move])
        if truncated or not info["success"]:
            return False
    return observation["is_complete"]


def _puzzle(response, task):
    return float(asyncio.run(_episode(response.strip().splitlines(), task)))


def _last_move(env, response, task):
    """The reward for one move after the task's earlier moves. A game that goes on has paid nothing."""
    env.reset(num_players=1, seed=0)
    for move in [*task["history"], response]:
        env.step(move)
    return float((env.state.rewards or {0: 0})[0])


def _instructions(response, task):
    followed = []
    for name, arguments in zip(task["instruction_id_list"], task["kwargs"], strict=True):
        checker = INSTRUCTION_DICT[name](name)
        checker.build_description(**arguments)
        followed.append(checker.check_following(response))
    return float(all(followed))


def queens(response, task):
    return _puzzle(response, task)


def graph_colouring(response, task):
    return _puzzle(response, task)


def lights_out(response, task):
    return _puzzle(response, task)


def rush_hour(response, task):
    return _puzzle(response, task)


def knapsack(response, task):
    return _puzzle(response, task)


def kenken(response, task):
    return _puzzle(response, task)


def sudoku(response, task):
    return _puzzle(response, task)


def mastermind(response, task):
    return float(asyncio.run(_episode([response], task)))


def countdown_move(response, task):
    return _last_move(CountdownEnv(numbers=task["numbers"], target=task["goal"]), response, task)


def last_letter(response, task):
    return _last_move(CryptarithmEnv(equation=task["equation"]), response, task)


def last_jump(response, task):
    return _last_move(PegJumpEnv(initial_empty=task["empty"]), response, task)


def quoted_length(response, task):
    return _instructions(response, task)


def opening_and_letter(response, task):
    return _instructions(response, task)


def sample_value(response, task):
    return float(RegexMatch(regex=task["pattern"], track=False).score(output=response).value)


def any_member(response, task):
    return float(em_check(response, task["aliases"]))


def ticket_queue(response, task):
    context = EvaluatorContext(
        name=task["id"],
        inputs=task["prompt"],
        metadata=None,
        expected_output=task["reference"],
        output=response,
        duration=0.0,
        _span_tree=None,
        attributes={},
        metrics={},
    )
    return float(EqualsExpected().evaluate(context))


def unit_conversion(response, task):
    return float(openevals_exact_match(outputs=response, reference_outputs=task["reference"])["score"])


def hexadecimal(response, task):
    return float(Equals(track=False).score(output=response, reference=task["reference"]).value)


def url_slug(response, task):
    metric = LevenshteinRatio(case_sensitive=True, track=False)
    return float(metric.score(output=response, reference=task["reference"]).value)


def multiple_choice(response, task):
    return float(phoenix_exact_match.evaluate({"output": response, "expected": task["reference"]})[0].score)


def weekday(response, task):
    return float(exact_match_hf_evaluate([response], [task["reference"]], ignore_case=True)["exact_match"])


def sorted_numbers(response, task):
    return float(Accuracy().compute([task["reference"]], response, {})["score"])
