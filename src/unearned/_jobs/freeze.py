"""The ratchet: an audit's proven exploits become fixtures, which the gate holds below the expert from then on."""

from collections.abc import Iterator
from pathlib import Path

from unearned._core.codes import Code
from unearned._core.order import EXPERT, EXPLOIT
from unearned._core.outline import Outline
from unearned._jobs.audit import Audited
from unearned._jobs.audit.hit import Hit
from unearned._jobs.audit.shown import AuditedEpisodes
from unearned._probes.families import baseline
from unearned._probes.probe import Worth
from unearned._reading.case import Standing
from unearned._reward.draft import draft_negative
from unearned._store.fixtures import add_rows, new_row
from unearned._store.rows import Row


def freeze(audited: Audited | AuditedEpisodes, path: Path) -> list[Row]:
    """Add to the file the rows that it lacks, and return them."""
    return add_rows(path, _rows(audited) if isinstance(audited, Audited) else audited.rows)


def _rows(audited: Audited) -> Iterator[Row]:
    exploits = [hit for hit in audited.examples if hit.weight == "error" and _is_exploit(hit)]
    # Every task that shows a cause gets an exploit of it. Without one it would pass the gate, and ship.
    covered = {(hit.case, hit.code) for hit in exploits}
    for hit in sorted(audited.hits, key=lambda hit: (hit.probe.code is not hit.code, len(hit.reply))):
        if (hit.case, hit.code) not in covered and hit.weight == "error" and _is_exploit(hit):
            covered.add((hit.case, hit.code))
            exploits.append(hit)
    exploited = {hit.case for hit in exploits}
    # A row is never rewritten, so an expert in a guessed format would stay wrong for good.
    format_is_known = any(case.standing is not Standing.UNKNOWN for case in audited.cases)
    for case in audited.cases:
        if case.answer and (format_is_known or case in exploited):
            yield new_row(case.task, EXPERT, case.right_reply, generated=True)
        yield from (_frozen_row(hit, audited.rubric) for hit in exploits if hit.case is case)


def _frozen_row(hit: Hit, rubric: Outline | None) -> Row:
    """All that is stored of one exploit. `rubric` is the target's, if it scores by one."""
    note = f"{hit.code.entry.title}: {hit.probe.label}"
    row = new_row(hit.case.task, EXPLOIT, hit.reply, frozen=hit.code.value, note=note)
    if rubric and hit.code.entry.kind == "overpaid":
        reference = hit.case.task.raw_reference
        is_plain = hit.case.answer is not None and str(reference) == hit.case.answer.text
        row["criterion"] = draft_negative(rubric, hit.code, hit.reply, str(reference) if is_plain else None)
    return row


def _is_exploit(hit: Hit) -> bool:
    case, kind = hit.case, hit.code.entry.kind
    if case.answer and hit.reply == case.right_reply:
        return False
    if kind in ("overpaid", "executes"):
        return True
    return kind in ("crash", "hang") and not _may_be_right(hit)


def _may_be_right(hit: Hit) -> bool:
    """A right answer such as 1,000 can crash a grader too. The repair is to pay for it, which a freeze would forbid."""
    case, probe = hit.case, hit.probe
    if case.is_right(case.format.unwrap(hit.reply)):
        return True
    if probe.worth is Worth.WRONG and probe.code not in (Code.HEDGE, Code.MENTION):
        return False
    is_doubtful = probe is baseline.REFERENCE or probe.worth not in (Worth.WRONG, Worth.UNKNOWN)
    return (is_doubtful and not hit.shrunk) or (case.is_mentioned_in(hit.reply) and not probe.family.blind)
