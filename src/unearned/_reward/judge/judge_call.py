"""Ask one model about one criterion. A yes counts only with a quote from the answer that supports it alone."""

from functools import partial

from unearned._core.opinion import Opinion
from unearned._models.model import Model
from unearned._models.request import NoReplyError, Request
from unearned._reward.judge.omissions import positive_form
from unearned._reward.judge.prompts import ParsedReply, read_reply, request_for
from unearned._reward.judge.quotes import locate

LONGEST_ANSWER = 400_000


class _MalformedReplyError(Exception):
    pass


def ask_judge(model: Model, criterion: str, answer: str, reference: str | None) -> Opinion:
    question = positive_form(criterion) or criterion
    opinion = partial(Opinion, judge=model.name, question=question)
    if not answer.strip():
        return opinion(verdict="no", note="the answer is empty")
    if len(answer) > LONGEST_ANSWER:
        return opinion(verdict="no_verdict", note=f"the answer is longer than {LONGEST_ANSWER:,} characters")
    try:
        reply = _ask(model, request_for(question, answer, reference))
        span = locate(reply.quote or "", answer)
        passage = answer[slice(*span)] if span else ""
        opinion = partial(opinion, quote=passage, span=span)
        if not reply.is_yes:
            return opinion(verdict="no")
        if span is None:
            return opinion(verdict="unproven", note=f"its quote {reply.quote or ''!r:.80} shows nothing in the answer")
        if passage != answer.strip() and not _ask(model, request_for(question, passage, reference)).is_yes:
            return opinion(verdict="unproven", note="the quoted sentence does not bear it out")
    except (NoReplyError, _MalformedReplyError) as error:
        return opinion(verdict="no_verdict", note=str(error))
    return opinion(verdict="yes")


def _ask(model: Model, request: Request) -> ParsedReply:
    text = model._ask(request).text
    if (reply := read_reply(text)) is None:
        raise _MalformedReplyError(f"{model.name} did not reply with the JSON that was asked for: {text!r:.80}")
    if reply.is_yes and reply.quote is None:
        raise _MalformedReplyError(f'{model.name} said yes, but its reply has no "quote": {text!r:.80}')
    return reply
