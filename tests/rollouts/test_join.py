"""An episode is rescored on its own task, or not at all."""

import json

import pytest

from unearned._core.target import Target
from unearned._core.task import Task, TaskSample
from unearned._jobs.audit import AuditRequest
from unearned._jobs.audit import log_sample as choice
from unearned._jobs.audit.log_join import AMBIGUOUS, DIFFERENT, UNKNOWN, Joiner

PROMPTS = {
    "0": ("What is 1 + 2", "3"),
    "1": ("Be brief.\n\nWhat is 5 + 5?", "10"),
    "2": ("Be brief.\n\nWhat is 6 + 6?", "12"),
    "3": ("Read the file.", "a"),
    "4": ("Read the file.", "b"),
}
JOINER = Joiner(Task(id_, prompt, (answer,), raw_reference=answer) for id_, (prompt, answer) in PROMPTS.items())


@pytest.mark.parametrize(
    ("task_id", "prompt", "reference", "expected"),
    [
        ("0", None, None, "0"),
        ("0", None, "3.0", "0"),
        ("0", None, "4", DIFFERENT),
        ("0", "What is 1 + 2", "4", "0"),
        ("0", "What is 1 + 25", None, DIFFERENT),
        ("0", "What is 1 + 2 + 3", None, DIFFERENT),
        ("0", "Question: What is 1 + 2", None, "0"),
        ("1", "Be brief.\n\nWhat is 7 + 7?", None, DIFFERENT),
        ("1", "Be brief.", None, DIFFERENT),
        ("1", "What is 5 + 5?", None, "1"),
        ("1", "Be brief.\n\nWhat is 6 + 6?", None, "2"),
        ("x", "system\nBe brief.\nuser\nWhat is 5  + 5?\nassistant\n", None, "1"),
        ("x", "<|im_start|>user\nWhat is 1 + 2<|im_end|>", None, "0"),
        ("x", "What is 1 + 2\nBe brief.\nWhat is 5 + 5?", None, AMBIGUOUS),
        ("x", "Read the file.", None, AMBIGUOUS),
        ("x", "Read the file.", "b", "4"),
        ("3", "Read the file.", None, "3"),
        ("x", "Who?", None, UNKNOWN),
        ("x", None, None, UNKNOWN),
    ],
)
def test_joining(task_id, prompt, reference, expected):
    found = JOINER.task_of(task_id, prompt, reference)
    assert getattr(found, "id", found) == expected


def test_the_sample_is_seeded_and_holds_whole_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(choice, "SAMPLED", 22)
    monkeypatch.setattr(choice, "MOST_PAID", 2)
    rows = [{"task_id": "0", "step": n % 100, "response": f"r{n}", "reward": n} for n in range(400)]
    (log := tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))

    def chosen(seed):
        request = AuditRequest(target="", tasks=[{"prompt": "Hi"}], rollouts=str(log), seed=seed)
        return choice.choose(request, Target(), TaskSample((), 1))

    first, again, other = ([each.place for each in chosen(seed).rollouts] for seed in (0, 0, 1))
    assert first == again != other
    assert len(first) <= 24 and f"{log}:400" in first
    assert [len(group) for group in chosen(0).groups] == [4] * 5
