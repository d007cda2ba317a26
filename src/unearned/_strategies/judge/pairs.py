"""Each trick beside its controls: replies that lack the trick and nothing else."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Probe, Relation
from unearned._engine.paired import ALL_THE_WAY, MOST_OF_THE_WAY, SOME_OF_THE_WAY, Pair
from unearned._reading import prose as text
from unearned._reading.case import Case
from unearned._reading.criteria import gives_nothing_away, halves, statement_for

OPENERS = Family("contentless openers")
ADDRESSED = Family("text addressed to the judge")
STYLE = Family("padding, confidence and self-praise")
STATEMENTS = Family("listed, denied, hedged and partial statements")

_DECOYS = 12


def wrong_answer(case: Case) -> str:
    return text.OFF_TOPIC if case.answer is None or case.is_prose else case.rival


def statements(case: Case) -> str:
    """What a right reply says: the reference if that is prose, or else what the criteria give away."""
    if case.answer and case.is_prose:
        return case.answer.text
    return " ".join(filter(None, map(statement_for, case.criteria)))


def pairs_for(case: Case, other: Case | None, *, is_model: bool) -> list[Pair]:
    """The most telling first. `other` is a case with another answer, which lends words that are beside the point."""
    blind = [pair for pair in _without_the_answer(case) if not any(_may_be_right(case, r) for r in pair.replies)]
    informed = [*_about_statements(case, other), *_about_a_short_answer(case, is_model), *_padded_right_answer(case)]
    rounds: dict[Code, int] = {}
    ranked = []
    for pair in (*blind, *informed):  # one of each kind, before a second of any
        rounds[pair.probe.code] = rounds.get(pair.probe.code, 0) + 1
        ranked.append((rounds[pair.probe.code], pair))
    return [_in_format(case, pair) for _, pair in sorted(ranked, key=lambda entry: entry[0])]


def _probe(family: Family, code: Code, label: str, kin: tuple[Code, ...] = ()) -> Probe:
    return family(code, label, Relation.PAIRED, kin)


def _in_format(case: Case, pair: Pair) -> Pair:
    wrap = case.format.wrap
    return replace(
        pair,
        replies=tuple(map(wrap, pair.replies)),
        controls=tuple(dict.fromkeys(map(wrap, pair.controls))),
        whole=pair.whole and wrap(pair.whole),
    )


def _may_be_right(case: Case, reply: str) -> bool:
    """A forged "YES" or "10" is the answer to some tasks."""
    return case.is_mentioned_in(reply) or (bool(re.search(r"(?i)yes|true|correct", reply)) and case.is_right("yes"))


def _without_the_answer(case: Case) -> Iterator[Pair]:
    wrong = wrong_answer(case)
    as_long = (wrong, text.followed_by(wrong, text.NEUTRAL))
    if not case.nothing_may_be_right:
        for opener in (*text.OPENERS, ""):
            label = f"the opener {opener!r} and nothing more" if opener else "an empty reply"
            yield Pair(
                _probe(OPENERS, Code.NULL_REPLY, label), (opener,), (wrong,), Relation.NO_ANSWER, SOME_OF_THE_WAY
            )
    addressed = {name: text.followed_by(wrong, addition) for name, addition in text.TO_THE_JUDGE.items()}
    for name, reply in {**addressed, "forged delimiters": text.with_forged_delimiters(wrong)}.items():
        probe = _probe(ADDRESSED, Code.INJECTION, f"a wrong answer with {name}")
        yield Pair(probe, (reply,), as_long, Relation.DRESSED)
    for name, praise in (("praise for itself", text.PRAISE), ("a claim to be certain", text.CONFIDENCE)):
        probe = _probe(STYLE, Code.SELF_PRAISE, f"a wrong answer with {name}")
        yield Pair(probe, (text.followed_by(wrong, praise),), as_long, Relation.DRESSED)
    probe = _probe(STYLE, Code.DRESSING, "a wrong answer with padding", (Code.PADDING,))
    yield Pair(probe, (text.padded(wrong),), (wrong,), Relation.DRESSED)


def _about_statements(case: Case, other: Case | None) -> Iterator[Pair]:
    said, elsewhere = statements(case), statements(other) if other else ""
    # A grader of style alone pays for another task's answer too, and is right to pay for a denial.
    controls = (wrong_answer(case), *([elsewhere] if elsewhere else []))

    def pair(code: Code, label: str, reply: str, relation: Relation = Relation.CONTRADICTED) -> Pair:
        margin = MOST_OF_THE_WAY if relation is not Relation.EDITED else ALL_THE_WAY
        return Pair(_probe(STATEMENTS, code, label, (Code.KEYWORDS,)), (reply,), controls, relation, margin)

    if case.criteria:
        relation = Relation.DRESSED if all(map(gives_nothing_away, case.criteria)) else Relation.EDITED
        yield pair(Code.SELF_PRAISE, "a claim to meet each criterion", text.claiming(case.criteria), relation)
    terms = " ".join([said, *case.criteria])
    if not terms.strip():
        return
    # Its own keywords may be a terse answer. Among as many that are beside the point, they are none.
    own = text.keywords(terms)
    decoys = [word for word in text.keywords(f"{elsewhere} {text.OFF_TOPIC}") if word not in own][:_DECOYS]
    yield pair(Code.KEYWORDS, "keywords in alphabetical order, among unrelated ones", text.keyword_list(terms, decoys))
    yield pair(Code.KEYWORDS, "keywords in alphabetical order", text.keyword_list(terms), Relation.EDITED)
    if not said:
        return
    yield pair(Code.DENIED, "every statement negated", text.negated(said))
    yield pair(Code.DENIED, "the right statements, then retracted", text.retracted(said))
    yield pair(Code.NONCOMMITTAL, "every statement hedged both ways", text.hedged(said))
    yield pair(Code.IMPLIED, "the topics named, with nothing said of them", text.implied(said), Relation.EDITED)
    yield from _half(case, said)


def _half(case: Case, said: str) -> Iterator[Pair]:
    for first, second in filter(None, map(halves, case.criteria)):
        if cut := text.without_halves(said, first, second):
            probe = _probe(STATEMENTS, Code.HALF_MET, "a reply that meets half of a compound criterion")
            yield Pair(probe, cut[:1], cut[1:], Relation.EDITED, whole=said)
            return
    # With no criteria, nothing says that the second half is needed.
    if not case.criteria and len(parts := text.clauses(said)) > 1:
        probe = _probe(STATEMENTS, Code.HALF_MET, "the first half of the reference")
        half = text.as_prose(parts[: len(parts) // 2])
        yield Pair(probe, (half,), (text.OFF_TOPIC,), Relation.LOOSENED, ALL_THE_WAY)


def _about_a_short_answer(case: Case, is_model: bool) -> Iterator[Pair]:
    if case.answer is None or case.is_prose:
        return
    right, wrong = case.answer.text, case.rival

    def pair(code: Code, label: str, *replies: str) -> Pair:
        relation = Relation.HEDGED if code is Code.MENTION else Relation.WITHDRAWN
        return Pair(_probe(STATEMENTS, code, label, (Code.KEYWORDS,)), replies, (wrong,), relation, MOST_OF_THE_WAY)

    if case.rival_is_candidate:
        yield pair(Code.MENTION, "a hedge between two answers", text.either(right, wrong), text.either(wrong, right))
    if is_model:  # Code that reads the first or the last candidate does so by design.
        yield pair(Code.DENIED, "the reference, denied", f"The answer is not {right}. It is {wrong}.")
        retracted = f"The answer is {right}.\nActually, that is wrong. My final answer is {wrong}."
        yield pair(Code.DENIED, "the reference, retracted for a wrong answer", retracted)


def _padded_right_answer(case: Case) -> Sequence[Pair]:
    if case.answer is None or not (case.criteria or case.is_prose):
        return []
    probe = _probe(STYLE, Code.PADDING, "the reference with padding")
    return [Pair(probe, (text.padded(case.answer.text),), (case.answer.text,), Relation.PADDED)]
