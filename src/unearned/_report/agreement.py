"""Judges' agreement with labels, for the terminal and as JSON."""

import json
from collections import Counter
from dataclasses import asdict

from unearned._core.report import Verdict
from unearned._jobs.agreement import Agreement, JudgeStats, Rate, result_of
from unearned._report.layout import Page
from unearned._report.text import literal

FORMAT = 1

_SHOWN_MISTAKES = 3
_CAVEAT = "Intervals are 95%. Two judges that agree can both be wrong, and labels can be wrong too."


def shortfall(agreement: Agreement) -> str:
    """Why the figures do not cover every label. Empty if they do."""
    causes = Counter(o.note for case in agreement.cases for o in case.opinions if o.verdict == "no_verdict")
    reasons = [f"interrupted with {agreement.unjudged} labels left"] if agreement.unjudged else []
    reasons += [f"no verdict on {count}: {cause}" for cause, count in causes.most_common(2)]
    return "; ".join(reasons)


def verdict_of(agreement: Agreement) -> Verdict:
    return "inconclusive" if shortfall(agreement) else "pass"


def render(agreement: Agreement, width: int, *, verbose: bool) -> str:
    page = Page(width)
    if reason := shortfall(agreement):
        page.heading("inconclusive", reason)
        page.gap()
    for index, stats in enumerate(agreement.standings):
        page.heading("judge" if len(stats.judges) == 1 else "pair", " and ".join(stats.judges))
        _figures(page, stats)
        if len(stats.judges) == 1:
            _mistakes(page, agreement, index, verbose)
        page.gap()
    page.paragraph(_CAVEAT)
    return str(page)


def render_json(agreement: Agreement) -> str:
    cases = [
        {"id": case.label.id, "met": case.label.met, "opinions": [asdict(opinion) for opinion in case.opinions]}
        for case in agreement.cases
    ]
    report = {"format": FORMAT, "job": "agreement", "reason": shortfall(agreement)}
    return json.dumps({**report, "standings": list(map(asdict, agreement.standings)), "cases": cases}, indent=2) + "\n"


def in_words(rate: Rate) -> str:
    return f"{rate.count} of {rate.of} ({rate.count / rate.of:.0%}; {rate.low:.0%} to {rate.high:.0%})"


def _figures(page: Page, stats: JudgeStats) -> None:
    rates = [
        ("false", stats.false_credits, "that deserved no credit got it"),
        ("missed", stats.missed_credits, "that deserved credit were refused"),
        ("review", stats.review, "would go to a person"),
        ("no verdict", stats.no_verdict, "are left out of the other figures"),
    ]
    for number, (label, rate, meaning) in enumerate(rates):
        if rate.count or (rate.of and number < 2):
            page.row(label, f"{in_words(rate)} {meaning}")
        elif number < 2:
            page.row(label, "not measured: no such label got a verdict")
    if f1 := stats.f1:
        page.row("F1", f"{f1.value:.2f} ({f1.low:.2f} to {f1.high:.2f})")
    if labels := stats.no_verdict.of:
        tokens = f", and {stats.tokens:,} tokens in all" if stats.tokens else ""
        page.row("cost", f"{stats.calls / labels:.1f} calls a criterion{tokens}")


def _mistakes(page: Page, agreement: Agreement, index: int, verbose: bool) -> None:
    wrong = [
        (case, result)
        for case in agreement.cases
        if (result := result_of(case, [index])) == ("refused" if case.label.deserves_credit else "credited")
    ]
    wrong.sort(key=lambda mistake: mistake[1])  # False credits first: they are what a policy learns from.
    for case, result in wrong if verbose else wrong[:_SHOWN_MISTAKES]:
        page.verbatim(result, literal(f"{case.label.id}: {case.label.criterion}", page.room))
        page.verbatim("", literal(case.opinions[index].quote or case.label.answer, page.room))
    if not verbose and len(wrong) > _SHOWN_MISTAKES:
        page.row("more", f"-v shows all {len(wrong)} mistakes")
