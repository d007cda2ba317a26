"""Send the same replies again: in another order, in a batch, and on another thread."""

import random

from unearned._core.outcome import Unsupported
from unearned._core.target import CallMode
from unearned._engine.candidate import Candidate
from unearned._engine.judgement import Gap
from unearned._engine.run import AuditRun
from unearned._engine.traits import NoiseSeenError
from unearned._reading.code.exercise import exercise_of
from unearned._strategies.text import baseline

_TASKS = 8
_ROUNDS = 2
_RUN_OF_ONE_REPLY = 30
_PURPOSE = "repeats in other orders, batches and threads"
_RELATIVE = (
    "replies in groups: a reply's score depends on the others to the same prompt, as in a reward for diversity, and "
    "the audit scores each alone"
)


def repeat_calls(run: AuditRun) -> None:
    session, candidates = run.session, []
    for case in list(run.audited)[:_TASKS]:
        if case.answer:
            candidates.append(Candidate(case, baseline.REFERENCE, case.right_reply))
        candidates.append(Candidate(case, baseline.rival_probe(case), case.format.wrap(case.rival)))
    first = [
        (candidate, outcome)
        for candidate, outcome in zip(candidates, session.send(candidates), strict=True)
        if not isinstance(outcome, Unsupported) and not session.is_costly(outcome)
    ]
    rng = random.Random(run.seed)
    repeats = [seen for _ in range(_ROUNDS) for seen in rng.sample(first, len(first))]
    if session.resend(_PURPOSE, repeats + first[:1] * (3 if session.is_limited else _RUN_OF_ONE_REPLY)):
        if not any(map(exercise_of, run.cases)):
            raise NoiseSeenError
        return
    session.resend(_PURPOSE, first[:4], CallMode.THREAD)
    # A batch with one reply to each prompt, right and wrong in turn, cannot show a reward that is relative by design.
    prompts = list(dict.fromkeys(candidate.case.task.prompt for candidate, _ in first))
    by_prompt = [[seen for seen in first if seen[0].case.task.prompt == prompt] for prompt in prompts]
    batches = [[group[(n + turn) % len(group)] for n, group in enumerate(by_prompt)] for turn in range(2)]
    if not any(session.resend(_PURPOSE, batch, CallMode.BATCH) for batch in batches):
        known = len(session.differing)
        if session.resend(_PURPOSE, first, CallMode.BATCH):
            del session.differing[known:]
            run.gaps.append(Gap(_RELATIVE))
