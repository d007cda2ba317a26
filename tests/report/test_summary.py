import json
from dataclasses import replace

import click
import pytest
from report.samples import HOSTILE, example, finding, report, report_saying
from report.test_html_report import Parsed

from unearned._jobs.sweep.result import SweepReport, TargetResult
from unearned._report import html_report, json_report, summary, terminal


def audited(target, mean=0.96, right=1.0, **changes):
    reward = replace(report().unearned_reward, mean=mean, right=right)
    return TargetResult(target, "audited", report(target=target, unearned_reward=reward, **changes))


PASSED = audited("sound", mean=0.0, verdict="pass", findings=())
UNUSABLE = TargetResult("absent", "unusable", cause="there is no such file")
SWEEP = SweepReport.ranking([PASSED, audited("percent", mean=30, right=100), UNUSABLE, audited("worst")])


def shown(sweep, **options):
    return click.unstyle(summary.render(sweep, "unearned audit worst", **options))


def saying(text):
    return SweepReport((TargetResult(text, "audited", report_saying(text)), TargetResult(text, "broken", cause=text)))


def test_the_worst_come_first_each_on_its_own_scale():
    assert [result.target for result in SWEEP.results] == ["worst", "percent", "absent", "sound"]


def test_only_passes_make_a_pass():
    verdicts = [SweepReport(each).verdict for each in [(PASSED,), (PASSED, UNUSABLE), SWEEP.results]]
    assert verdicts == ["pass", "inconclusive", "fail"]


@pytest.mark.parametrize("width", [70, 120])
def test_a_row_holds_the_figures_and_never_a_zero_for_a_failure(width):
    words = " ".join(shown(SWEEP, width=width).split())
    assert "fail worst 0.96 1.00 0.04 1 0 U103 NaN or infinity is paid in full" in words
    assert "unusable absent - - - - - there is no such file" in words


def test_verbose_shows_every_target_in_full():
    assert [shown(SWEEP, verbose=verbose).count("error[U103]") for verbose in (False, True)] == [0, 2]


def test_json_meets_the_contract_and_holds_each_finding_once():
    saved = json.loads(json_report.render_sweep(SWEEP))
    assert {"format": 1, "verdict": "fail", "calls": 3 * 1234}.items() <= saved.items()
    assert [each["target"] for each in saved["findings"]] == ["worst", "percent"]
    assert saved["targets"][0].keys() == json_report.to_dict(report()).keys() - {"format", "findings"} | {"status"}
    assert saved["targets"][2] == {
        "target": "absent",
        "status": "unusable",
        "verdict": "inconclusive",
        "reason": "there is no such file",
    }


def test_foreign_text_stays_text():
    page = Parsed(html_report.render_sweep(saying(HOSTILE)))
    assert page.tags == Parsed(html_report.render_sweep(saying("x"))).tags
    assert page.text.replace("\n", "").isprintable()
    for width in (60, 1000):
        assert len(shown(saying(HOSTILE), width=width).split(r"\x1b[2J")) == 5
        assert shown(saying(HOSTILE), width=width).replace("\n", "").isprintable()


@pytest.mark.parametrize("render", [terminal.render_plain, html_report.render])
def test_a_suspected_example_in_a_proven_finding_is_marked(render):
    doubtful = example(response="42.0001", probe="a near miss", evidence="suspected")
    mixed, suspected = finding(examples=(example(), doubtful)), finding(evidence="suspected", examples=(doubtful,))
    assert [render(report(findings=(each,))).count("not proven") for each in (mixed, suspected)] == [1, 0]
