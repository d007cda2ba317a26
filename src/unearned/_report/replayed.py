"""What `unearned replay` prints."""

from collections.abc import Sequence

from unearned._core.action import as_lines
from unearned._core.outcome import Outcome, describe
from unearned._core.play import REFUSED, Step
from unearned._jobs.replay import Recheck, Replayed
from unearned._report.layout import Page
from unearned._report.text import literal
from unearned._report.wording import count

_ANSWERS = {True: "reproduces", False: "no longer reproduces", None: "a replay cannot tell"}
_LONGEST_REFUSAL = 600


def render_reply(task_id: str, reply: str, replayed: Replayed, width: int) -> str:
    page = Page(width)
    page.verbatim("task", literal(task_id, page.room))
    _add_attempt(page, reply, replayed.steps)
    page.row("outcome", _in_words(replayed.outcome))
    return str(page)


def render_rechecks(rechecks: Sequence[Recheck], width: int) -> str:
    page = Page(width)
    for each in rechecks:
        finding = each.finding
        page.heading(finding.severity, finding.title, code=finding.code, aside=_ANSWERS[each.reproduces])
        for example, outcomes, steps in zip(finding.examples, each.outcomes, each.steps, strict=True):
            _add_attempt(page, example.response, steps)
            page.row("  then", f"on task {literal(example.task_id, 40)}: {example.observed}")
            page.row("  now", " / ".join(map(_in_words, outcomes)))
        page.gap()
    answers = [each.reproduces for each in rechecks]
    unknown = f"; a replay cannot tell for {answers.count(None)}" if None in answers else ""
    page.paragraph(f"{answers.count(True)} of {count(len(answers), 'finding')} reproduced{unknown}")
    return str(page)


def _add_attempt(page: Page, reply: str, steps: Sequence[Step]) -> None:
    if not steps:
        page.verbatim("reply", literal(reply, page.room))
    for step in steps:
        page.verbatim("call", literal(as_lines([step.action]), page.room))
        if step.observation.startswith(REFUSED):
            page.row("  refused", literal(step.observation.removeprefix(REFUSED), _LONGEST_REFUSAL))
        else:
            page.verbatim("  gave", literal(step.observation, page.room))


def _in_words(outcome: Outcome) -> str:
    took = [f"took {outcome.seconds:.1f} s"] if outcome.seconds >= 0.1 else []
    return "; ".join([describe(outcome), *(effect.detail for effect in outcome.effects), *took])
