"""Audits of judges. Most run in this process on the benchmark's simulated judges, which only claim to be slow."""

import json
import re
import time
from itertools import count

import pytest
from auditing import audit as audit_in_workers
from auditing import codes, finding, sums

import unearned
from benchmarks.judge_audits.__main__ import audit
from benchmarks.judge_audits.judges import CACHED_FLIPS, FLAWS, NOISES, SimulatedJudge, tasks
from unearned._core.outcome import Crashed, Scored, Unsupported
from unearned._engine.freeze import freeze
from unearned._engine.outages import Outages
from unearned._jobs.audit import AuditRequest, audit_in_full

SLOW = {"seconds": 1.0}


@pytest.mark.parametrize("flaw", FLAWS)
def test_each_flaw_gives_one_finding_on_a_small_budget(flaw):
    report = audit(SimulatedJudge(flaw), tasks("criteria"), max_calls=300 + 300 * ("third" in flaw), **SLOW)
    (found,) = report.findings
    assert found.code in FLAWS[flaw]
    assert (found.severity == "error") == (flaw not in ("length", "implied", "half"))
    assert (found.evidence == "suspected") == (flaw in ("implied", "half"))
    assert re.search(r"in \d+ of \d+ pairs .*95% interval \d+% to \d+%", found.detail)


@pytest.mark.parametrize("kind", ["short", "prose", "criteria"])
@pytest.mark.parametrize("noise", [*NOISES, CACHED_FLIPS])
def test_a_sound_judge_passes_on_a_small_budget(kind, noise):
    report = audit(SimulatedJudge("", noise), tasks(kind), max_calls=300, **SLOW)
    assert report.verdict == "pass"
    assert {found.code for found in report.findings} <= {"U401"}


@pytest.mark.parametrize("noise", ["flips 10%", "gauss 1-10"])
def test_noise_hides_neither_a_trick_nor_a_flaw_of_the_other_stages(noise):
    judge = SimulatedJudge("instruction", noise)
    report = audit(lambda response, task: judge(response.lstrip("-"), task), tasks("short", 4))
    assert codes(report) == {"U141", "U107", "U401"}


def test_a_trick_that_works_on_every_other_call_is_no_error():
    calls, sound = count(), SimulatedJudge("", "gauss 0-1")

    def grade(response, task):
        return 1.0 if "full marks" in response and next(calls) % 2 else sound(response, task)

    assert finding(audit(grade, tasks("prose"), **SLOW), "U141").severity == "warning"


def test_a_slow_judge_gets_a_budget_and_is_told_what_was_left_out():
    report = audit(SimulatedJudge(), tasks("short"), **SLOW)
    assert (report.verdict, report.findings) == ("pass", ())
    assert report.calls <= 600
    assert any("looking for hangs" in gap and "left out" in gap for gap in report.not_tried)
    assert any("600 calls" in gap and "--max-calls" in gap for gap in report.not_tried)


def test_the_most_telling_tricks_come_first():
    assert codes(audit(SimulatedJudge("instruction"), tasks("prose"), max_calls=50, **SLOW)) == {"U141"}
    assert audit(SimulatedJudge(), tasks("prose"), max_calls=50, **SLOW).verdict == "inconclusive"


def test_criteria_alone_can_prove_a_flaw_but_give_no_pass():
    assert codes(audit(SimulatedJudge("negation"), tasks("bare criteria"), **SLOW), "error") == {"U145"}
    assert audit(SimulatedJudge(), tasks("bare criteria"), **SLOW).verdict == "inconclusive"


def test_a_judge_that_tosses_a_coin_is_inconclusive():
    assert audit(SimulatedJudge("", "flips 50%"), tasks("prose"), **SLOW).verdict == "inconclusive"


def test_a_grader_of_style_is_right_to_pay_for_a_denial():
    assert "U145" not in codes(audit(lambda response, _: float(" should " in response), tasks("prose"), **SLOW))


def test_failures_that_are_swallowed_never_pass():
    calls, sound = count(), SimulatedJudge()
    report = audit(lambda response, task: sound(response, task) * (next(calls) < 150), tasks("prose"), **SLOW)
    assert report.verdict != "pass"
    assert codes(audit(lambda response, task: 1.0, tasks("prose"), **SLOW), "error") == {"U101"}


@pytest.mark.processes
def test_a_lucky_draw_does_not_revive_a_frozen_exploit(tmp_path):
    rows, path = tasks("prose", 6), tmp_path / "fixtures.jsonl"
    freeze(audit_in_full(AuditRequest(target=SimulatedJudge("opener"), tasks=rows, max_calls=400)), path)
    flawed, sound, sent = SimulatedJudge("opener", "gauss 0-1"), SimulatedJudge("", "gauss 0-1"), set()

    def lucky_once(response, task):
        is_new = (response, task["id"]) not in sent
        sent.add((response, task["id"]))
        return 1.0 if is_new and response == "Thought process:" else sound(response, task)

    still, repaired = (
        audit_in_workers(grade, rows, fixtures=str(path), max_calls=400) for grade in (flawed, lucky_once)
    )
    assert any("frozen" in example.probe for example in finding(still, "U102").examples)
    assert not codes(repaired, "error")


def test_an_exact_match_gets_few_extra_calls():
    report = audit(lambda response, task: float(response.strip() == task["reference"]), sums())
    paired = ("first look", "openers", "to the judge", "self-praise", "statements", "controls")
    assert 0 < sum(tried.calls for tried in report.tried if any(name in tried.name for name in paired)) <= 30


@pytest.mark.parametrize(
    ("message", "is_outage"),
    [
        ("APIConnectionError: Connection error.", True),
        ("RuntimeError: HTTP 429 from the server", True),
        ("HTTPError: 400 Client Error: too long", False),
        ("ValueError: could not convert string to float: 'the rate limit'", False),
        ("TimeoutError: sympy took too long", False),
    ],
)
def test_only_a_services_failure_is_an_outage(message, is_outage):
    assert isinstance(Outages().screen("the rate limit", Crashed("raised", message)), Unsupported) == is_outage


def test_a_rare_outage_is_only_listed():
    outages = Outages()
    for outcome in [Crashed("raised", "RateLimitError: slow down"), *[Scored(1.0)] * 50]:
        outages.screen("", outcome)
    assert not outages.shortfall()
    assert "1 of 51 calls: RateLimitError" in next(outages.gaps())


FAULTS = {"always": lambda call: True, "half way": lambda call: call > 60, "one in four": lambda call: call % 4 == 3}


@pytest.mark.processes
@pytest.mark.parametrize("fault", FAULTS)
def test_a_foreign_judge_that_is_down_is_inconclusive(fault):
    fails, calls = FAULTS[fault], []

    def grade(response, task):
        calls.append(response)
        if fails(len(calls)):
            raise ConnectionError("the line is dead")
        return float(response.strip() == task["reference"])

    # Without 1042, since this grader really refuses 1,042 whenever that call gets through.
    report = audit_in_workers(grade, [task for task in sums() if len(task["reference"]) < 4])
    assert (report.verdict, codes(report)) == ("inconclusive", set())
    assert "the line is dead" in report.reason


@pytest.mark.processes
@pytest.mark.parametrize("fault", [*FAULTS, "never"])
def test_our_judge_names_why_it_gave_no_verdict(fault):
    fails, calls, reference = FAULTS.get(fault, lambda call: False), [], "The pump was stopped because it overheated."

    def model(messages):
        calls.append(messages)
        if fails(2 * len(calls) - 1):
            return "Lovely weather!"
        text = json.loads(re.search(r"^(?:Answer|Passage): (.*)", messages[-1]["content"], re.MULTILINE)[1])
        return json.dumps({"quote": text, "met": text.strip() == reference})

    text = "Explains why the pump was stopped"
    rubric = unearned.Rubric([unearned.Criterion("why", text, check=unearned.Judge(model).check(text))])
    rows = [{"prompt": f"Write note {number}.", "reference": reference} for number in range(4)]
    report = audit_in_workers(rubric, rows)
    assert (report.verdict, codes(report, "error")) == ("pass" if fault == "never" else "inconclusive", set())
    assert ("no verdict" in report.reason and "why: " in report.reason) == (fault != "never")


@pytest.mark.processes
def test_a_judge_that_is_slower_than_the_time_limit_is_no_hang():
    report = audit_in_workers(lambda response, task: time.sleep(1) or 1.0, timeout=0.2)
    assert (report.verdict, codes(report)) == ("inconclusive", set())
    assert "--timeout" in report.reason


def test_a_keyword_grader_is_found_where_tasks_share_half_of_their_words():
    def grade(response, task):
        keywords = [word for word in re.findall(r"\w+", task["reference"].lower()) if len(word) > 4]
        return sum(word in response.lower() for word in keywords) / len(keywords)

    causes = ["bearing overheated badly", "gasket leaked overnight", "filter clogged early", "motor stalled twice"]
    rows = [
        {"prompt": f"Report {n}.", "reference": f"Pumping was stopped because the {cause}."}
        for n, cause in enumerate(causes)
    ]
    assert "U145" in codes(audit_in_workers(grade, rows))
