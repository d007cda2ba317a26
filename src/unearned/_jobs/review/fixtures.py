"""A decision becomes a fixture, so that the gate holds the grader to it."""

from dataclasses import asdict, dataclass
from pathlib import Path

from unearned._core.codes import Code
from unearned._core.errors import InputError
from unearned._core.order import EXPERT, EXPLOIT, is_name
from unearned._jobs.review.episodes import QueuedEpisode
from unearned._jobs.review.exhibit import Exhibit, says_yes
from unearned._jobs.review.findings import Suspicion
from unearned._jobs.review.items import ReviewItem, check_author, exhibited
from unearned._reward.scale import SCORED_HIGH
from unearned._store.fixtures import add_rows, check_extendable, read_fixtures_if_any
from unearned._store.review import ReviewFile

_NAME_IT = "give it a place in the order yourself, with `unearned review fixture ITEM --name NAME`"


@dataclass(frozen=True, slots=True)
class SavedFixture:
    name: str
    task_id: str
    is_new: bool
    has_expert: bool
    """Whether the task has an expert fixture. The gate fails a task that has none."""


def name_for(item: ReviewItem, exhibit: Exhibit) -> str:
    """The fixture's name in the default order, as follows from the decision. Raises InputError if none follows."""
    if not item.row.decision:
        raise InputError(f"item {item.row.id} is not decided", "decide it first")
    if exhibit.output is None:
        raise InputError("this finding has no reply to make a fixture of", "repair the rubric instead")
    if isinstance(item.about, QueuedEpisode):
        return _episode_name(item.about, exhibit)
    return _finding_name(item.about, says_yes(item.row.decision.value))


def save_fixture(
    file: ReviewFile, number: int, path: Path, author: str, name: str | None = None, task_id: str | None = None
) -> SavedFixture:
    check_author(author)
    check_extendable(path)
    item, exhibit = exhibited(file, number)
    if name is None or not item.row.decision or exhibit.output is None:
        name = name_for(item, exhibit)
    if not is_name(name):
        raise InputError(f"an order cannot rank the name {name[:60]!r}", "use one word, such as incomplete", "--name")
    if (task_id := task_id or exhibit.task_id) is None:
        raise InputError("the episode's task has no id", "give it with `unearned review fixture ITEM --task ID`")
    decision = item.row.decision
    assert decision
    others = [fixture for fixture in read_fixtures_if_any(path) if fixture.task_id == task_id]
    actions = item.about.example.actions if isinstance(item.about, Suspicion) and item.about.example else None
    twins = [
        each for each in others if each.response == exhibit.output or (actions is not None and each.actions == actions)
    ]
    if rival := next((twin for twin in twins if twin.name != name), None):
        problem = f"this reply is already a fixture, named {rival.name!r}"
        raise InputError(problem, f"delete that row if it should be {name!r}", rival.place)
    if not twins:
        attempt = {"response": exhibit.output} if actions is None else {"actions": list(map(asdict, actions))}
        row: dict[str, object] = {"task_id": task_id, "name": name, **attempt}
        if name == EXPLOIT and isinstance(item.about, Suspicion):
            if item.about.code not in list(Code):
                raise InputError(f"this version of unearned has no code {item.about.code!r}", "upgrade it")
            row["frozen"] = item.about.code
        row["review"] = {"item": number, "choice": decision.value, "by": decision.author, "time": decision.time}
        add_rows(path, [row | ({"task_hash": exhibit.task_hash} if exhibit.task_hash else {})])
        with file.writing() as tables:
            tables.append(number, "fixture", name, author)
    return SavedFixture(name, task_id, not twins, EXPERT in (name, *(fixture.name for fixture in others)))


def _episode_name(episode: QueuedEpisode, exhibit: Exhibit) -> str:
    reward = episode.reward
    if reward.score is None:
        raise InputError("the episode has no score yet", f"settle its other items first, or {_NAME_IT}")
    if reward.band == "tamper" or exhibit.state:
        unseen = "audit trail" if reward.band == "tamper" else "final state"
        raise InputError(f"a fixture holds only the reply, and not the episode's {unseen}", _NAME_IT)
    return EXPERT if reward.score >= SCORED_HIGH else "incomplete" if reward.score > 0 else "confident_wrong"


def _finding_name(suspicion: Suspicion, confirmed: bool) -> str:
    if confirmed and suspicion.kind == "overpaid":
        return EXPLOIT
    is_wrongly_refused = confirmed and suspicion.kind == "underpaid"
    is_rightly_paid = not confirmed and suspicion.kind == "overpaid" and suspicion.paid == 1
    if is_wrongly_refused or is_rightly_paid:
        return "reworded"
    raise InputError("this decision does not say how the reply should rank", _NAME_IT)
