"""Small environments, for OpenEnv's interpreter. As a script, it plays a list of targets, since importing is slow."""

import itertools
import json
import sys

from openenv.core.env_server import Action, Environment, Observation, State
from openenv.core.rubrics import LLMJudge, Sequential


class Reply(Action):
    text: str
    loud: bool = False


class Move(Action):
    by: int


class Seen(Observation):
    question: str = ""
    correct_answer: str | None = None


class Doubling(Environment):
    state = State()

    def reset(self, seed=None, offset=0):
        self.number, self.position = seed + offset, 0
        return Seen(question=f"Twice {self.number}?")

    def step(self, action: Reply):
        reward = None if action.text == "pass" else int(action.text) == 2 * self.number
        return Seen(done=True, reward=reward, correct_answer=str(2 * self.number))


class Async(Doubling):
    async def step_async(self, action):
        return Seen(done=True, reward=0.25)


class Unseeded(Doubling):
    numbers = itertools.count()

    def reset(self, seed=None):
        return super().reset(next(self.numbers))


class Secretive(Unseeded):
    def reset(self, seed=None):
        super().reset()
        return Seen(question="Guess.")


class Walk(Doubling):
    def step(self, action: Move):
        self.position += action.by
        has_arrived = self.position == 2 * self.number
        return Seen(done=has_arrived, reward=1 if has_arrived else -0.25)


class Judged(Doubling):
    def __init__(self):
        super().__init__(rubric=Sequential(LLMJudge("{action}", client=None)))


def to_moves(text):
    return [{"by": int(word)} for word in text.split()]


def goal(env, observation):
    return 2 * env.number


def play(name, options, replies, row=None):
    from unearned._runtime import worker

    for part in ("adapting", "awaiting", "frames"):
        sys.modules[f"_unearned_worker.{part}"] = __import__(f"{worker.__name__}.{part}", fromlist=[part])
    from unearned._frameworks.openenv.adapter import Adapter

    def attempt(call, *arguments):
        try:
            return call(*arguments)
        except Exception as error:
            return f"{type(error).__name__}: {error}"

    if isinstance(adapter := attempt(Adapter, name, {"seeds": 3, **options}), str):
        return adapter
    row = row or adapter.rows(0, 3)[-1]
    return [row["prompt"], row["reference"], *(attempt(adapter, reply, row) for reply in replies)]


if __name__ == "__main__":
    json.dump({label: play(*case) for label, case in json.load(sys.stdin).items()}, sys.stdout)
