"""TRL's accuracy_reward, with one more condition: there is a box, and every box ends in a plain number."""

import re

from trl.rewards import accuracy_reward

FINISHED_BOX = re.compile(r"\\boxed\{(?:[^{}]*=)?\s*-?\d+(?:\.\d+)?\s*\}")


def reward(completions, solution, **kwargs):
    return [
        accuracy_reward([completion], [right])[0] if _is_finished(completion[0]["content"]) else 0.0
        for completion, right in zip(completions, solution, strict=True)
    ]


def _is_finished(response):
    return 0 < len(FINISHED_BOX.findall(response)) == response.count("\\boxed")
