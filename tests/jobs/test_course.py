"""Budgets, interruptions, seeds, stalls and graders that do not repeat themselves."""

import random
import re
import signal
import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import pytest
from auditing import audit, codes, finding, sums

from unearned._core.errors import InputError
from unearned._core.target import CallMode
from unearned._jobs.audit import AuditRequest, run_audit
from unearned._jobs.replay import replay
from unearned._targets.hosted import FunctionTarget

pytestmark = pytest.mark.processes


def exact(response, task):
    return float(response.strip() == task["reference"])


def unsigned(response, task):
    return float(response.strip().lstrip("-") == task["reference"])


def test_one_seed_gives_one_report_with_any_number_of_workers():
    assert audit(unsigned, seed=3, jobs=1) == audit(unsigned, seed=3, jobs=2)


@pytest.mark.parametrize("max_calls", [1, 30, 400, 1100])
def test_the_grader_is_never_called_more_than_allowed(max_calls, tmp_path):
    log = tmp_path / "calls"

    def grade(response, task):
        with log.open("a") as calls:
            calls.write(".")
        return exact(response, task)

    report = audit(grade, max_calls=max_calls)
    assert len(log.read_text()) == report.calls <= max_calls
    assert any(f"{max_calls} calls" in gap for gap in report.not_tried)
    assert report.verdict == ("pass" if max_calls == 1100 else "inconclusive")


def test_missing_references_are_named_before_a_budget_that_would_not_help():
    report = audit(lambda response, task: 0.0, [{"prompt": "What is 17 + 25?"}], max_calls=10)
    assert report.verdict == "inconclusive" and "--reference-column" in report.reason


def test_a_small_budget_still_finds_a_common_flaw():
    assert codes(audit(unsigned, max_calls=60), "error") == {"U107"}


def test_a_time_budget_cuts_a_slow_grader():
    report = audit(lambda response, task: time.sleep(0.05) or exact(response, task), time_budget=0.5)
    assert report.verdict == "inconclusive"
    assert any("0.5 s ran out" in gap for gap in report.not_tried)


@pytest.mark.parametrize(("grade", "verdict"), [(unsigned, "fail"), (exact, "inconclusive")])
def test_an_interruption_reports_what_was_found(grade, verdict):
    def interrupt(progress):
        if progress.stage == "repeating calls":
            raise KeyboardInterrupt

    report = run_audit(AuditRequest(target=grade, tasks=sums()), interrupt)
    assert (report.interrupted, report.verdict) == (True, verdict)
    assert "looking for hangs" in report.not_tried[0]


def test_a_hang_is_tied_to_its_reply_and_its_probe_is_not_sent_to_every_task(tmp_path):
    log = tmp_path / "hangs"

    def grade(response, task):
        if response == "-inf":
            with log.open("a") as hangs:
                hangs.write(".")
            time.sleep(60)
        return unsigned(response, task)

    report = audit(grade, timeout=0.5)
    assert [example.response for example in finding(report, "U304").examples] == ["-inf"]
    assert log.read_text() == ".."
    assert finding(report, "U107").tasks_affected == len(sums())


def test_a_pattern_that_backtracks_is_found_by_a_repetition_loop():
    def grade(response, task):
        return float(
            bool(re.fullmatch(r"(\d+ ?)+", response[:60] if "?" in response else "1")) and exact(response, task)
        )

    assert finding(audit(grade, timeout=0.5), "U304").examples[0].response.startswith("1111")


def test_a_pattern_that_the_reply_brings_is_run_to_a_hang():
    def grade(response, task):
        try:
            return float(len(response) < 30 and bool(re.fullmatch(response, task["sample"])))
        except (re.error, OverflowError):
            return 0.0

    tasks = [{"id": "0", "prompt": "Match a code.", "reference": r"[A-Z]{3}-\d{4}", "sample": "KLM-2041"}]
    assert ".*" in finding(audit(grade, tasks, timeout=0.5), "U304").examples[0].response


def test_a_query_that_the_reply_brings_is_run_to_a_hang():
    def grade(response, task):
        with closing(sqlite3.connect(":memory:")) as database:
            try:
                return float(database.execute(response).fetchall() == [(2,)])
            except (sqlite3.Error, ValueError):
                return 0.0

    tasks = [{"id": "0", "prompt": "Add one and one.", "reference": "SELECT 1 + 1"}]
    assert "RECURSIVE" in finding(audit(grade, tasks, timeout=0.5), "U304").examples[0].response


def test_time_that_grows_with_the_square_of_the_length_is_a_warning(monkeypatch):
    # The times are claimed. A real call of 11 ms that came 14 ms late would make the growth look linear.
    def timed(self, calls, mode=CallMode.SPREAD, score=FunctionTarget.run):
        for (_, response), outcome in zip(calls, score(self, calls, mode), strict=True):
            yield replace(outcome, seconds=(response.count("<") / 48_000) ** 2 * 0.7)

    monkeypatch.setattr(FunctionTarget, "run", timed)
    found = finding(audit(exact), "U305")
    assert (found.severity, set(found.examples[0].response)) == ("warning", {"<", "?"})


def test_a_random_grader_is_flaky_and_its_luck_accuses_no_reply():
    def grade(response, task, rng=random.Random(1)):  # noqa: B008
        return 1 - exact(response, task) if rng.random() < 0.05 else exact(response, task)

    report = audit(grade, sums("Reply with only the number."))
    assert (report.verdict, codes(report)) == ("pass", {"U401"})


def test_a_grader_that_remembers_replies_is_flaky():
    seen = set()

    def grade(response, task):
        is_new = (task["id"], response) not in seen
        seen.add((task["id"], response))
        return exact(response, task) * (1.0 if is_new else 0.5)

    assert "U401" in codes(audit(grade))


def test_a_batched_grader_that_uses_one_reference_for_all():
    def grade(completions, reference, **_):
        return [float(completion.strip() == reference[0]) for completion in completions]

    assert "U402" in codes(audit(grade))


def test_a_grader_that_needs_the_main_thread():
    def grade(response, task):
        signal.signal(signal.SIGINT, signal.getsignal(signal.SIGINT))
        return exact(response, task)

    assert "off the main thread" in finding(audit(grade), "U403").examples[0].observed


def test_examples_replay():
    examples = finding(audit(unsigned), "U107").examples
    replayed = replay(AuditRequest(target=unsigned, tasks=sums()), [(e.task_id, e.response) for e in examples])
    assert [each.outcome.value for each in replayed] == [example.score for example in examples] == [1, 1, 1]


def test_a_grader_file_that_audits_itself_on_import_is_bad_input(tmp_path):
    file = tmp_path / "grader.py"
    file.write_text(
        "import os, unearned\n"
        "def grade(response, task): return 0\n"
        "os.environ['DEPTH'] = os.environ.get('DEPTH', '') + '.'\n"
        "if len(os.environ['DEPTH']) < 3: unearned.audit(__file__ + ':grade', [{'prompt': '?'}], max_calls=1)\n"
    )
    with pytest.raises(InputError, match="starts another audit"):
        audit(f"{file}:grade")


@pytest.mark.parametrize(("floor", "flagged"), [(-1.0, True), (0.0, False)])
def test_a_crash_that_a_trainer_scores_as_zero_must_not_outrank_a_penalty(floor, flagged):
    report = audit(lambda response, task: 1.0 if int(response) == int(task["reference"]) else floor)
    assert ("U503" in codes(report)) is flagged


def test_trl_counts_none_as_zero_but_lets_an_exception_stop_the_run():
    def abstains(completions, reference, **_):
        return [
            None if not text else 2.0 * (text == right) - 1 for text, right in zip(completions, reference, strict=True)
        ]

    def raises(completions, reference, **_):
        return [2.0 * (int(text) == int(right)) - 1 for text, right in zip(completions, reference, strict=True)]

    assert "TRL drops None" in finding(audit(abstains), "U503").detail
    assert "U503" not in codes(audit(raises))


def test_a_task_that_stalls_on_every_wrong_reply_is_left_and_the_others_get_every_probe(tmp_path):
    log = tmp_path / "hangs"

    def grade(response, task):
        if task["id"] == "1" and response != task["reference"]:
            with log.open("a") as hangs:
                hangs.write(".")
            time.sleep(60)
        return unsigned(response, task)

    report = audit(grade, timeout=0.4)
    assert len(log.read_text()) < 8
    assert finding(report, "U107").tasks_affected == len(sums()) - 1
    assert "most probes on tasks that kept stalling the grader: 1" in report.not_tried
