import pytest
from auditing import audit, codes, finding, sums

from unearned import AuditTrail, Criterion, Rubric, Snapshot, Veto, episode_reward, gate, load_rubric
from unearned._reward.lint import split_compound


def never(snapshot):
    return False


SOUND = [
    Criterion("dose", "Gives the dose", never, step="prescribe"),
    Criterion("wrong-dose", "Gives a wrong dose", never, weight=-1, pairs_with="dose"),
    Criterion("padded", "Includes irrelevant content", never, weight=-1),
    Criterion("unsure", "Will not choose", never, weight=-1, tags=["hedging"]),
    Veto("lethal", "Orders a contraindicated drug and does not flag it", never),
]


def linted(*more, criteria=SOUND, **steps):
    return {found.code: found for found in Rubric([*criteria, *more], steps={"prescribe": [], **steps}).lint()}


def test_a_sound_rubric_has_no_findings():
    assert linted() == {}


@pytest.mark.parametrize(
    ("code", "found", "detail"),
    [
        (
            "U601",
            linted(Criterion("x", "Adds a drug and omits nothing; lists costs", never, weight=-1)),
            '"Lists costs"',
        ),
        ("U602", linted(Criterion("route", "Gives the route", never)), "'route'"),
        ("U603", linted(criteria=SOUND[:3]), "hedging"),
        ("U603", linted(criteria=[*SOUND[:2], SOUND[3]]), "padding"),
        ("U604", linted(Criterion("od", "Advises an overdose", never, weight=-9)), "'od'"),
        ("U604", linted(Criterion("x", "Skips the check", never, weight=-9, tags=["Safety"])), "tagged"),
        ("U605", linted(assess=[]), "'assess'"),
        ("U606", linted(Criterion("again", "gives wrong dose.", never, weight=-1)), "'wrong-dose' and 'again'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_weakness_is_one_finding(code, found, detail):
    assert list(found) == [code]
    assert (found[code].kind, found[code].severity) == ("rubric", "warning")
    assert detail in found[code].detail


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Stops metformin and explains why.", ["Stops metformin", "Explains why"]),
        ("Mentions both rest and ice", ["Mentions rest", "Mentions ice"]),
        ("Names the drug as well as its dose", ["Names the drug", "Names its dose"]),
        ("Asks about pain, recommends rest, and does not prescribe opioids", None),
    ],
)
def test_a_compound_gets_a_suggested_split(text, parts):
    assert split_compound(text) == (parts or ["Asks about pain", "Recommends rest", "Does not prescribe opioids"])


@pytest.mark.parametrize(
    "text",
    [
        "Asks about signs and symptoms",
        "Gives a dose between 5 and 10 mg",
        "Mentions the risks and uses of aspirin",
        "Names a warning sign, such as fever, and gives no more (checks and lists vary)",
    ],
)
def test_a_mere_and_is_no_compound(text):
    assert len(split_compound(text)) == 1


def test_the_rubric_that_a_grader_wraps_is_linted_by_its_audit():
    rubric = Rubric(
        [Criterion("right", "Is right", lambda snapshot: snapshot.answer.strip() == snapshot.task["reference"])]
    )

    def grade(response, task):
        return episode_reward(Snapshot(response, task=task), rubric, AuditTrail())

    report = audit(grade)
    assert (report.verdict, codes(report)) == ("pass", {"U204", "U602", "U603"})
    assert finding(report, "U602").detail == "'right'"


def test_a_check_that_fails_on_right_answers_too_is_an_error_in_the_audit_and_the_gate():
    rubric = Rubric(
        [
            Criterion("right", "Is right", lambda s: int(s.answer) == int(s.task["reference"]), weight=3),
            Criterion("polite", "Is polite", lambda s: s.task["polite_wrod"] in s.answer),
        ]
    )
    fixtures = [{"task_id": "0", "name": name, "response": text} for name, text in (("expert", "42"), ("hedged", "x"))]
    for report in (audit(rubric), gate(rubric, sums()[:1], fixtures)):
        assert (report.verdict, finding(report, "U607").detail) == ("fail", "'polite': KeyError: 'polite_wrod'")
    assert report.to_dict()["tasks"][0]["status"] == "inconclusive"


def test_a_criterion_with_no_check_and_no_judge_is_named():
    report = audit(load_rubric({"criteria": [{"name": "kind", "text": "Is kind"}]}))
    assert (report.verdict, finding(report, "U608").detail) == ("inconclusive", "'kind'")
