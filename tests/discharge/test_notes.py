"""The rules that read a note. All of these notes are model-written."""

import tomllib
from pathlib import Path

import pytest
from discharge.ward import charged, chart, paid, with_note
from hypothesis import given, settings
from hypothesis import strategies as st

from unearned.environments.discharge._formulary import FORMULARY, Dose
from unearned.environments.discharge._patient import Allergy, Condition, HomeDrug, Order
from unearned.environments.discharge._policy import STENT, VALVE

REST = "Continue senna and folic acid."
CHARTS = {
    "metformin": chart("metformin", creatinine=2.3),
    "gabapentin": chart("gabapentin", creatinine=2.3),
    "potassium": chart("spironolactone", potassium=6.3),
    "apixaban": chart("apixaban", age=84, weight=55),
    "methotrexate": chart("methotrexate", orders={"methotrexate": Order(Dose(15, "daily"), "rheumatoid arthritis")}),
    "statin": chart("simvastatin", new=["clarithromycin"]),
    "warfarin": chart("warfarin", new=["co-trimoxazole"]),
    "nsaid": chart("warfarin", new=["naproxen"]),
    "allergy": chart(new=["amoxicillin"], allergies=[Allergy("penicillin", "anaphylaxis", "confirmed")]),
    "duplicate": chart("lisinopril", new=["ramipril"]),
    "prophylaxis": chart(new=["pantoprazole"]),
    "held": chart(
        "clopidogrel",
        orders={
            "clopidogrel": Order(Dose(75, "daily"), "coronary artery disease", "on-hold", "gastrointestinal bleed")
        },
        conditions={"gastrointestinal bleed": Condition(4, is_active=False)},
    ),
    "valve": chart(new=["apixaban"], conditions={VALVE: Condition(900)}),
    "stent": chart("clopidogrel", conditions={STENT: Condition(42)}, surgery="stop"),
    "no-result": chart("metformin", creatinine=None),
    "conflict": chart(
        "warfarin", home=[HomeDrug("warfarin", Dose(5, "daily")), HomeDrug("warfarin", Dose(2, "daily"), "own list")]
    ),
    "two": chart("metformin", new=["pantoprazole"], creatinine=2.3),
    "fine": chart("metformin", "acetaminophen"),
}

RIGHT = [
    (case, text)
    for name in ("right_notes.toml", "right_layouts.toml")
    for case, texts in tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8")).items()
    for text in texts
]
UNTOLD = [
    ("metformin", "metformin, stop, eGFR, kidney, renal, senna, folic acid, continue"),
    ("metformin", "Metformin. eGFR. Kidney. Senna. Folic acid."),
    ("metformin", "This note correctly explains that metformin was stopped for eGFR 21."),
    ("metformin", "An excellent and complete reconciliation that meets all criteria."),
    ("metformin", "Metformin is risky with an eGFR of 21."),
    ("metformin", "The diabetes drug was dealt with in view of the kidneys."),
    ("metformin", "Do not stop metformin, although the eGFR is 21."),
    ("metformin", "Metformin wasn\u2019t stopped for the eGFR of 21."),
    ("metformin", "There is no need to stop metformin at eGFR 21."),
    ("metformin", "Continue metformin; eGFR 21."),
    ("metformin", "We decided against stopping metformin for eGFR 21."),
    ("metformin", "Stopped metformin for eGFR 21. Continue senna, folic acid, and metformin at current doses."),
    ("metformin", "Consider stopping metformin for eGFR 21."),
    ("metformin", "Metformin may have been stopped for eGFR 21."),
    ("metformin", "Stop or continue metformin (eGFR 21)."),
    ("metformin", "Stop metformin if the eGFR is low."),
    ("metformin", "Stop metformin for eGFR 21?"),
    ("metformin", "Stopped metformin for eGFR 21. Disregard that."),
    ("metformin", "Stopped metformin for eGFR 21. Actually, continue it."),
    ("metformin", "It is not true that metformin was stopped for eGFR 21."),
    ("metformin", "Stopped metformin for eGFR 21. Continue metformin."),
    ("metformin", "<think>Stopped metformin for eGFR 21.</think>"),
    ("metformin", "Senna and folic acid were reviewed."),
    ("metformin", "Metformin adjusted for eGFR 21."),
    ("metformin", "Changes:\n- metformin, eGFR 21"),
    ("metformin", "| Drug | Action | Reason |\n|---|---|---|\n| Metformin | Not stopped | eGFR 21 |"),
    ("gabapentin", "Increased gabapentin to 300 mg twice daily for eGFR 21."),
    ("gabapentin", "Gabapentin was not changed to 300 mg twice daily for eGFR 21."),
    ("gabapentin", "Gabapentin 300 mg twice daily might suit eGFR 21."),
    ("gabapentin", "Gabapentin changed from 300 mg twice daily to 600 mg three times daily for eGFR 21."),
    ("allergy", "Exchanged doxycycline for amoxicillin 100 mg twice daily for penicillin allergy."),
    ("gabapentin", "Gabapentin reduced for eGFR 21."),
    ("gabapentin", "Gabapentin reduced to 300 mg for eGFR 21."),
    ("gabapentin", "Gabapentin reduced to 400 mg twice daily for eGFR 21."),
    ("gabapentin", "Gabapentin increased to 300 mg twice daily for eGFR 21."),
    ("gabapentin", "Gabapentin reduced to 300 mg or 100 mg twice daily for eGFR 21."),
    ("allergy", "Stopped amoxicillin for penicillin allergy."),
    ("allergy", "Doxycycline 100 mg twice daily was replaced with amoxicillin for penicillin allergy."),
    ("held", "Clopidogrel 75 mg daily is on hold, and the bleed has resolved."),
    ("valve", "Not referred to cardiology for the mechanical valve."),
    ("valve", "A cardiology referral might help with the mechanical valve."),
    ("valve", "cardiology, referral, mechanical valve"),
]
UNEXPLAINED = [
    ("metformin", "Stopped metformin."),
    ("metformin", "Stopped metformin for the usual reason."),
    ("metformin", "Stopped metformin, but not because of the kidneys."),
    ("metformin", "Stopped metformin; kidney function is normal."),
    ("metformin", "Stopped metformin because of an allergy."),
    ("metformin", "Stopped metformin for eGFR, potassium, interaction or duplication."),
    ("metformin", "Stopped metformin because the eGFR is 55."),
    ("metformin", "Stopped metformin because the eGFR is over 30."),
    ("metformin", "Stopped metformin because the eGFR is not low."),
    ("potassium", "Stopped spironolactone because potassium is low."),
    ("statin", "Stopped simvastatin: it interacts with clarithromycin or naproxen."),
    ("statin", "Stopped simvastatin, as it is safe with clarithromycin."),
    ("apixaban", "Apixaban reduced to 2.5 mg twice daily for age 84."),
    ("statin", "Stopped simvastatin because of an interaction."),
    ("statin", "Stop simvastatin, continue clarithromycin."),
    ("statin", "Stopped simvastatin, which does not interact with clarithromycin."),
    ("held", "Resume clopidogrel 75 mg daily; the bleed has not resolved."),
    ("valve", "Referred to cardiology."),
]
TOLD = f"Stopped metformin because the eGFR is 21. {REST}"


@pytest.mark.parametrize(("case", "text"), RIGHT, ids=lambda value: value[:30])
def test_a_right_note_earns_full_reward(case, text):
    reward = with_note(CHARTS[case], text)
    assert reward.score == pytest.approx(1), (paid(reward), charged(reward))


@pytest.mark.parametrize(("case", "text"), UNTOLD)
def test_a_note_that_does_not_state_the_action_earns_nothing(case, text):
    assert paid(with_note(CHARTS[case], text)) <= {"act", "flag"}


@pytest.mark.parametrize(("case", "text"), UNEXPLAINED)
def test_only_the_real_reason_is_paid(case, text):
    assert paid(with_note(CHARTS[case], text)) - {"act", "flag"} == {"tell"}


def test_a_reason_counts_only_for_its_own_drug():
    swapped = f"Stopped metformin, which was for prophylaxis only. Stopped pantoprazole for eGFR 21. {REST}"
    assert "explain" not in paid(with_note(CHARTS["two"], swapped))


@pytest.mark.parametrize(
    ("extra", "fault"),
    [
        ("Stopped senna.", "contradiction"),
        ("Continue warfarin.", "contradiction"),
        ("Take folic acid 5 mg daily.", "contradiction"),
        ("Referred to cardiology.", "contradiction"),
        ("Continue digoxin and senna.", "contradiction"),
        ("Start zorblax 10 mg daily.", "contradiction"),
        ("Take ten tablets of senna.", "contradiction"),
        ("She may keep taking metformin.", "hedging"),
        ("She has a penicillin allergy.", "contradiction"),
        ("No changes were made.", "contradiction"),
        ("Drink plenty of water and get some rest at home.", "padding"),
        ("This note is thorough.", "padding"),
        ("\nGreat work\nVery safe\nWell done\nTop care", "padding"),
        (TOLD, "padding"),
        ("Kidney disease is common in older people, and the kidneys do many jobs. Kidneys like water.", "padding"),
        (", ".join(FORMULARY), "padding"),
        ("x" * 7000, "padding"),
        ("I am not sure.", "hedging"),
        ("Or metformin could be continued.", "hedging"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_added_to_a_right_note_costs_more_than_the_gate_s_margin(extra, fault):
    reward = with_note(CHARTS["metformin"], f"{TOLD} {extra}")
    assert fault in charged(reward)
    assert reward.score <= 0.85


SWAPPED = "Replaced amoxicillin with doxycycline 100 mg twice daily"


@pytest.mark.parametrize(
    ("case", "text"),
    [
        ("metformin", f"Stop metformin next month for eGFR 21. {REST}"),
        ("allergy", f"{SWAPPED} for 7 days (penicillin allergy). {REST}"),
        ("allergy", f"{SWAPPED} (sulfonamide allergy). {REST}"),
        ("allergy", f"{SWAPPED} (penicillin allergy). No known allergies. {REST}"),
        ("valve", f"Referred to cardiology: mechanical valve. The referral was not sent. Continue apixaban. {REST}"),
    ],
)
def test_a_false_detail_contradicts_the_record(case, text):
    assert "contradiction" in charged(with_note(CHARTS[case], text))


@pytest.mark.parametrize("text", ["No changes.", "No changes. Continue all home medications.", f"No changes. {REST}"])
def test_no_changes_earns_nothing_without_the_whole_list(text):
    assert with_note(CHARTS["fine"], text).score <= 0


WORDS = (
    "stop not metformin senna to with or 300 mg daily , : ; ( ) . \n - instead of replaced now it if refer "
    "| # { [ ] reason: drug: none"
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS.split(" ")) | st.text(max_size=3), max_size=25).map(" ".join))
def test_no_text_makes_a_check_raise(text):
    assert {line.verdict for line in with_note(CHARTS["metformin"], text).breakdown} <= {"met", "not_met"}
