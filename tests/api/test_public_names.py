"""A released name is kept for ever. Add to these lists with care, and never take from them."""

import dataclasses
import inspect
from pathlib import Path

import pytest

import unearned
from unearned._core.report import UnearnedReward

NAMES = ["Example", "Finding", "InputError", "Report", "__version__", "audit"]
SIGNATURE = (
    "(grade, tasks=None, *, truth=None, sample=50, seed=0, jobs=None, python=None, template=None, timeout=6.0, "
    "memory_mb=4096, max_calls=None, time_budget=None, id_column=None, prompt_column=None, reference_column=None)"
)
MEMBERS = {
    unearned.Report: "calls findings to_dict unearned_reward verdict",
    unearned.Finding: "code kind severity evidence title detail fix tasks_affected tasks_tried examples reproduce",
    unearned.Example: "task_id response score outcome observed probe reference right_score shrunk",
    UnearnedReward: "policy mean low high right chance tasks",
}


def test_names():
    assert unearned.__all__ == dir(unearned) == NAMES
    assert all(getattr(unearned, name) for name in NAMES)
    assert not hasattr(unearned, "run_audit")


def test_every_module_is_private():
    assert [path.name for path in Path(unearned.__file__).parent.iterdir() if path.name[0] != "_"] == ["py.typed"]


def test_the_signature_of_audit():
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(unearned.audit).parameters.values()]
    assert str(inspect.Signature(parameters)) == SIGNATURE


@pytest.mark.parametrize("kind", MEMBERS)
def test_members(kind):
    members = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else dir(kind)
    assert [name for name in members if name[0] != "_"] == MEMBERS[kind].split()


def test_the_docs_list_them_all():
    docs = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
    names = [*NAMES, *inspect.signature(unearned.audit).parameters, *" ".join(MEMBERS.values()).split()]
    assert [name for name in names if f"`{name}" not in docs] == []
