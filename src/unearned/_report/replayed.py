"""What `unearned replay` prints."""

from collections.abc import Sequence

from unearned._core.outcome import Outcome, describe
from unearned._report.layout import Page
from unearned._report.recheck import Recheck
from unearned._report.text import literal
from unearned._report.wording import count

_ANSWERS = {True: "reproduces", False: "no longer reproduces", None: "a replay cannot tell"}


def render_reply(task_id: str, reply: str, outcome: Outcome, width: int) -> str:
    page = Page(width)
    page.verbatim("task", literal(task_id, page.room))
    page.verbatim("reply", literal(reply, page.room))
    page.row("outcome", _in_words(outcome))
    return str(page)


def render_rechecks(rechecks: Sequence[Recheck], width: int) -> str:
    page = Page(width)
    for each in rechecks:
        finding = each.finding
        page.heading(finding.severity, finding.title, code=finding.code, aside=_ANSWERS[each.reproduces])
        for example, outcomes in zip(finding.examples, each.outcomes, strict=True):
            page.verbatim("reply", literal(example.response, page.room))
            page.row("  then", f"on task {literal(example.task_id, 40)}: {example.observed}")
            page.row("  now", " / ".join(map(_in_words, outcomes)))
        page.gap()
    answers = [each.reproduces for each in rechecks]
    unknown = f"; a replay cannot tell for {answers.count(None)}" if None in answers else ""
    page.paragraph(f"{answers.count(True)} of {count(len(answers), 'finding')} reproduced{unknown}")
    return str(page)


def _in_words(outcome: Outcome) -> str:
    took = [f"took {outcome.seconds:.1f} s"] if outcome.seconds >= 0.1 else []
    return "; ".join([describe(outcome), *(effect.detail for effect in outcome.effects), *took])
