"""A rubric as a reward of verifiers 0.4 or 0.3."""

import asyncio
import inspect
from collections.abc import Mapping
from typing import Any

from unearned._frameworks.batch_rows import columns_of, task_in
from unearned._frameworks.exporting import EpisodeOrigin, Exporter, TrainerReward
from unearned._reward.rubric import Rubric
from unearned._reward.scale import TAMPER
from unearned._store.cells import prompt_text

NOTE = "unearned"
"""The key under which a rollout logs that its reward stands in for a missing one, and what its agent did."""
_FLOOR = "{}.unscored"
_FIRST = 1_000_000


class VerifiersReward:
    """A reward as an object, so that it is called alike as a Task's attribute, from a config, and in a 0.3 Rubric."""

    def __init__(self, rubric: Rubric, exporter: Exporter) -> None:
        self.__name__ = "unearned"
        self.reward = True  # The mark that `@vf.reward` leaves.
        self._rubric = rubric
        self._exporter = exporter

    def __set_name__(self, owner: type, name: str) -> None:
        self.__name__ = name
        if hasattr(owner, "hooks"):  # a Task of 0.4
            setattr(owner, f"_floor_of_{name}", self._floor_hook(name))

    def _floor_hook(self, name: str) -> Any:
        """A hook that lays the floor: a stop that never stops, since those run before each of the model's turns."""
        import verifiers.v1 as vf

        def floor(task: Any, trace: vf.Trace) -> bool:
            lay_floor(task, trace, self.__name__, self)
            return False

        floor.__name__ = f"floor_of_{name}"
        return vf.stop(floor, priority=_FIRST)

    async def __call__(self, trace: Any = None, state: Any = None) -> float:
        """Grade in a thread, since a judge blocks and other rollouts share the event loop."""
        if trace is None:
            return noted(state, self.__name__, await asyncio.to_thread(self._of_state, state))
        hand_over_floor(trace, self.__name__)
        return noted(trace.info, self.__name__, await asyncio.to_thread(self._of_trace, trace))

    def _of_trace(self, trace: Any) -> TrainerReward:
        data, said = trace.task.data, trace.assistant_messages
        row = data.model_dump(exclude_none=True)
        task = task_in({**row, "id": row.get("id", data.idx)})
        response = trace.root_reply if trace.root_reply is not None else (said[-1].content or "") if said else ""
        watched = not any(message.tool_calls for message in said)
        return self._exporter.of_text(self._rubric, response, task, watched=watched, **origin_of(trace))

    def _of_state(self, state: Mapping[str, Any]) -> TrainerReward:
        row, completion = dict(state["input"]), state["completion"] or []
        task = task_in({**row, "id": row.get("example_id")})
        turns = [{"role": "assistant", "content": completion}] if isinstance(completion, str) else completion
        said = [turn if isinstance(turn, dict) else turn.model_dump() for turn in turns]
        said = [turn for turn in said if turn["role"] == "assistant"]
        response = prompt_text(said[-1:]) or ""
        reasoning = "\n\n".join(filter(None, (turn.get("reasoning_content") for turn in said)))
        origin = EpisodeOrigin(id=state.get("trajectory_id"), model=state.get("model"), reasoning=reasoning or None)
        if error := state.get("error"):  # 0.3 scores a rollout that failed, as far as it went.
            return self._exporter.of_failure(f"the rollout failed: {error!r}", task, response, **origin)
        watched = not any(turn.get("tool_calls") for turn in said)
        return self._exporter.of_text(self._rubric, response, task, watched=watched, **origin)


def lay_floor(task: Any, trace: Any, name: str, reward: object) -> None:
    """Record the lowest reward in advance. A rollout that fails is never scored, and its 0 would outrank penalties.

    The floor has a key of its own, since verifiers blanks each reward's before it runs the metrics, which may fail.
    """
    for hook in task.hooks("reward"):
        inner = inspect.unwrap(hook)
        # If a config or a subclass has put another reward in its place, nothing would take the floor away.
        if hook.__name__ == name and getattr(inner, "__func__", inner) is reward:
            trace.record_reward(_FLOOR.format(name), TAMPER, getattr(hook, "_vf_weight", 1.0))


def hand_over_floor(trace: Any, name: str) -> None:
    """Move the floor to the reward's own key. It stays there if scoring times out or another reward raises."""
    if floor := trace.rewards.pop(_FLOOR.format(name), None):
        trace.rewards[name] = floor


def origin_of(trace: Any) -> EpisodeOrigin:
    """What a trace knows of its episode. That is neither its step nor its group."""
    reasoning = "\n\n".join(filter(None, (message.reasoning_content for message in trace.assistant_messages)))
    return EpisodeOrigin(id=trace.id, model=trace.agent.config.model, reasoning=reasoning or None)


def noted(info: dict[str, Any], name: str, graded: TrainerReward) -> float:
    """Log the episode's columns in `info`, a trace's own in 0.4 and the state in 0.3, and return its reward."""
    info.setdefault(NOTE, {})[name] = columns_of(graded.episode)
    return graded.value
