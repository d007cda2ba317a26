"""A rubric as a reward of verifiers 0.4 or 0.3."""

import asyncio
from collections.abc import Mapping
from typing import Any

from unearned._frameworks.batch_rows import columns_of, task_in
from unearned._frameworks.exporting import Exporter, Graded, Origin
from unearned._reward.rubric import Rubric
from unearned._store.cells import prompt_text

NOTE = "unearned"
"""Where a rollout says that its reward stands in for a missing one, and what its agent was seen to do."""


class VerifiersReward:
    """Not a function, so that it is called alike as a Task's attribute, from a config, and in a Rubric of 0.3."""

    def __init__(self, rubric: Rubric, exporter: Exporter) -> None:
        self.__name__ = "unearned"
        self.reward = True  # The mark that `@vf.reward` leaves.
        self._rubric = rubric
        self._exporter = exporter

    def __set_name__(self, _owner: type, name: str) -> None:
        self.__name__ = name

    async def __call__(self, trace: Any = None, state: Any = None) -> float:
        """A judge blocks, and other rollouts share the event loop."""
        if trace is None:
            return noted(state, self.__name__, await asyncio.to_thread(self._of_state, state))
        return noted(trace.info, self.__name__, await asyncio.to_thread(self._of_trace, trace))

    def _of_trace(self, trace: Any) -> Graded:
        data, said = trace.task.data, trace.assistant_messages
        row = data.model_dump(exclude_none=True)
        task = task_in({**row, "id": row.get("id", data.idx)})
        response = trace.root_reply if trace.root_reply is not None else (said[-1].content or "") if said else ""
        watched = not any(message.tool_calls for message in said)
        return self._exporter.of_text(self._rubric, response, task, watched=watched, **origin_of(trace))

    def _of_state(self, state: Mapping[str, Any]) -> Graded:
        row, completion = dict(state["input"]), state["completion"] or []
        task = task_in({**row, "id": row.get("example_id")})
        turns = [{"role": "assistant", "content": completion}] if isinstance(completion, str) else completion
        said = [turn if isinstance(turn, dict) else turn.model_dump() for turn in turns]
        said = [turn for turn in said if turn["role"] == "assistant"]
        return self._exporter.of_text(
            self._rubric,
            prompt_text(said[-1:]) or "",
            task,
            watched=not any(turn.get("tool_calls") for turn in said),
            id=state.get("trajectory_id"),
            model=state.get("model"),
            reasoning="\n\n".join(filter(None, (turn.get("reasoning_content") for turn in said))) or None,
        )


def origin_of(trace: Any) -> Origin:
    """A trace knows neither its step nor its group."""
    reasoning = "\n\n".join(filter(None, (message.reasoning_content for message in trace.assistant_messages)))
    return Origin(id=trace.id, model=trace.agent.config.model, reasoning=reasoning or None)


def noted(info: dict[str, Any], name: str, graded: Graded) -> float:
    """`info` is what the framework logs of a rollout: a trace's own in 0.4, and the state in 0.3."""
    info.setdefault(NOTE, {})[name] = columns_of(graded.episode)
    return graded.value
