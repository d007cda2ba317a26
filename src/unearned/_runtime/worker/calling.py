"""Calls a grader in the way that its signature asks for."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple
from zlib import crc32

from .awaiting import Awaiter
from .parameters import Role, Shape, Slot
from .scores import read_batch, read_score
from .wire import RefusalError

_WRONG_STYLE = (TypeError, AttributeError, IndexError, KeyError)
"""The errors raised by code that expects text and gets chat messages, or the reverse."""


class Task(NamedTuple):
    id: str
    text: str
    prompt: Any
    reference: Any
    row: dict[str, Any]

    def as_dict(self) -> dict[str, Any]:
        return {"id": self.id, "prompt": self.prompt, "reference": self.reference, **self.row}


def _value_for(slot: Slot, task: Task) -> Any:
    """The argument for a parameter. Raises KeyError where an optional one should keep its default."""
    columns = task.as_dict()
    if slot.name == "ground_truth" and task.reference is not None:
        return task.reference
    if slot.name in columns:
        return columns[slot.name]
    if slot.role is Role.REFERENCE:
        return task.reference
    if slot.role is Role.PROMPT:
        return task.prompt
    if slot.name in ("extra_info", "info"):
        return {}
    if not slot.required:
        raise KeyError(slot.name)
    if slot.name == "data_source":
        return ""
    raise RefusalError(
        f"the grader needs `{slot.name}`, but task {task.id} has no such column (only {', '.join(map(str, columns))})",
        f"add the column, give `{slot.name}` a default, or wrap the grader in `def grade(response, task)`",
    )


class SingleCaller:
    """Calls a grader that takes one response."""

    def __init__(self, grader: Callable[..., Any], shape: Shape) -> None:
        self._grader = grader
        self._slots = shape.slots

    def bind(self, task: Task) -> Callable[[str], Any]:
        """The grader as a function of the response alone, with the task's arguments worked out once."""
        grader, copy_row = self._grader, task.as_dict().copy
        whole_row = [
            slot.name
            for slot in self._slots
            if slot.role is Role.TASK or (slot.role is Role.COLUMN_OR_TASK and slot.name not in copy_row())
        ]
        response_name = next(slot.name for slot in self._slots if slot.role is Role.RESPONSE)
        positional = [slot.name for slot in self._slots if slot.positional]
        if len(self._slots) == len(positional) == 2 and positional == [response_name, *whole_row]:
            return lambda response: grader(response, copy_row())

        fixed = {}
        for slot in self._slots:
            if slot.name != response_name and slot.name not in whole_row:
                try:
                    fixed[slot.name] = _value_for(slot, task)
                except KeyError:
                    continue

        def call(response: str) -> Any:
            arguments = {**fixed, response_name: response}
            for name in whole_row:
                arguments[name] = copy_row()
            return grader(*[arguments.pop(name) for name in positional], **arguments)

        return call


class BatchCaller:
    """Calls a TRL reward function, which takes a list for each column."""

    def __init__(self, grader: Callable[..., Any], shape: Shape, awaiter: Awaiter, other_style: bool | None) -> None:
        self._grader = grader
        self._shape = shape
        self._awaiter = awaiter
        self.other_style = other_style
        """Whether it needs chat messages though prompts are text, or the reverse. None until a call has worked."""

    def bind(self, task: Task) -> Callable[[str], float | None]:
        columns = [self._columns_of(task)]
        return lambda response: read_score(self._call([task], columns, [response])[0], nan_abstains=True)

    def call_with_all(self, tasks: list[Task], responses: list[str]) -> list[Any]:
        return self._call(tasks, [self._columns_of(task) for task in tasks], responses)

    def _columns_of(self, task: Task) -> dict[str, Any]:
        columns: dict[str, Any] = {}
        if self._shape.takes_any_keyword:
            columns = dict.fromkeys(("solution", "answer", "ground_truth"), task.reference)
            columns.update((name, value) for name, value in task.as_dict().items() if isinstance(name, str))
            del columns["prompt"]
        for slot in self._shape.slots:
            if slot.role is Role.TASK and slot.name not in task.row:
                columns[slot.name] = task.as_dict()
            elif slot.role is not Role.RESPONSE and slot.name not in _FROM_TRAINER:
                try:
                    columns[slot.name] = _value_for(slot, task)
                except KeyError:
                    continue
        return columns

    def _call(self, tasks: list[Task], columns: list[dict[str, Any]], responses: list[str]) -> list[Any]:
        if self.other_style is not None:
            return self._call_in_style(self.other_style, tasks, columns, responses)
        try:
            results = self._call_in_style(False, tasks, columns, responses)
        except _WRONG_STYLE as error:
            try:
                results = self._call_in_style(True, tasks, columns, responses)
            except _WRONG_STYLE:
                raise error from None
            self.other_style = True
        else:
            self.other_style = False
        return results

    def _call_in_style(
        self, other_style: bool, tasks: list[Task], columns: list[dict[str, Any]], responses: list[str]
    ) -> list[Any]:
        names = {name: None for row in columns for name in row}
        arguments: dict[str, Any] = {name: [row.get(name) for row in columns] for name in names}
        prompts, completions = [], []
        for index, task in enumerate(tasks):
            chat = isinstance(task.prompt, list) != other_style
            restyled = [{"role": "user", "content": task.text}] if chat else task.text
            prompts.append(restyled if other_style else task.prompt)
            completions.append([{"role": "assistant", "content": responses[index]}] if chat else responses[index])
        slots = {slot.name: slot for slot in self._shape.slots}
        for name, make in _FROM_TRAINER.items():
            if name in slots or self._shape.takes_any_keyword:
                arguments[name] = make(prompts, responses)
        arguments.update((name, completions) for name, slot in slots.items() if slot.role is Role.RESPONSE)
        positional = [arguments.pop(name) for name, slot in slots.items() if slot.positional]
        return read_batch(self._awaiter.resolve(self._grader(*positional, **arguments)), len(tasks))


def _token_ids(text: str) -> list[int]:
    """Stand-in token ids, one for each word, which keep rewards for length and repetition meaningful."""
    return [crc32(word) % 32_000 for word in text.encode("utf-8", "replace").split()]


def _discard(*_arguments: object, **_keywords: object) -> None:
    pass


_FROM_TRAINER: dict[str, Callable[[list[Any], list[str]], Any]] = {
    "prompts": lambda prompts, _: prompts,
    "completion_ids": lambda _, responses: [_token_ids(response) for response in responses],
    "trainer_state": lambda *_: SimpleNamespace(global_step=0, max_steps=1, epoch=0.0, num_train_epochs=1),
    "log_extra": lambda *_: _discard,
    "log_metric": lambda *_: _discard,
}
