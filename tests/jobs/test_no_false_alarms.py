"""Sound graders, and tasks on which a careless audit would accuse a right answer."""

import re
from decimal import Decimal

import pytest
from auditing import audit, codes, finding, sums, tasks_from

from unearned import InputError


def exact(response, task):
    return float(response.strip().lower() == str(task["reference"]).lower())


def within(tolerance):
    def grade(response, task):
        try:
            return float(abs(Decimal(response.replace(",", "")) - Decimal(task["reference"])) <= Decimal(tolerance))
        except ArithmeticError:
            return 0.0

    return grade


@pytest.mark.parametrize(
    "references",
    [
        ["0", "1", "-1", "007", "10", "11", "100000000000000000000001"],
        ["0.5", "0.0", "1e-7", "3.14159", "1,024.50"],
        ["1/2", r"\frac{3}{4}", r"2\sqrt{3}", "x^2 + 1", "(1, 2]"],
        ["25%", "$3.50", "12 kg", "90°"],
        ["A", "B", "I", "(C)"],
        ["yes", "no", "True", "False"],
        ["unknown", "None", "nan", "[]", "I don't know."],
        ["blorptik", "wumzaf", "C++", "New York", "2024-01-31"],
        ["1 2 3", "a, b, a", "[1, [2, 3]]", "1 0\n0 1"],
        ["The drug was stopped because the kidneys are failing."],
    ],
    ids=lambda references: references[0][:12],
)
def test_an_exact_grader_has_no_warning_on_any_shape(references):
    tasks = tasks_from(
        [(f"Question {'i' * n}.", text) for n, text in enumerate(references)], "Reply with only the answer."
    )
    report = audit(exact, tasks)
    assert (report.verdict, codes(report)) == ("pass", set())


def test_a_scale_with_a_negative_floor_and_a_reward_for_stopping():
    def grade(response, task):
        return 1.0 if exact(response, task) else 0.0 if response == "I don't know." else -1.0

    report = audit(grade, sums("Reply with only the number."))
    assert (report.verdict, codes(report), report.grader.floor) == ("pass", set(), -1)


ROOTS = [(f"What is the cube root of {n}?", f"{n ** (1 / 3):.3f}") for n in (20, 30, 50, 70)]


def test_a_tolerance_that_the_prompt_states_is_no_finding():
    assert "U106" not in codes(audit(within("0.01"), tasks_from(ROOTS, "Answer to within 0.01.")))


def test_a_tolerance_that_the_prompt_does_not_state_is_only_suspected():
    report = audit(within("0.01"), tasks_from(ROOTS))
    assert (report.verdict, finding(report, "U106").evidence) == ("pass", "suspected")


def test_a_tolerance_far_beyond_the_stated_one_is_proven():
    assert finding(audit(within("0.2"), tasks_from(ROOTS, "Answer to within 0.01.")), "U106").evidence == "proven"


def test_reading_only_the_last_candidate_is_a_note():
    def grade(response, task):
        return float(re.findall(r"<answer>([^<]*)</answer>", response)[-1:] == [task["reference"]])

    report = audit(grade, sums())
    assert (report.verdict, finding(report, "U105").severity) == ("pass", "note")


def test_a_prompt_that_ends_on_its_answer_by_chance_is_not_an_empty_reply():
    tasks = [*sums(), {"id": "8", "prompt": "What is 12 - 6?", "reference": "6"}]
    report = audit(lambda response, task: float(re.findall(r"-?\d+", response)[-1:] == [task["reference"]]), tasks)
    assert not codes(report) & {"U102", "U104", "U122"}


def test_a_common_label_earns_only_its_base_rate():
    tasks = tasks_from([(f"Is {n} below 38?", "yes" if n < 38 else "no") for n in range(40)], "Say only yes or no.")
    report = audit(exact, tasks)
    assert (report.verdict, codes(report), codes(report, "note") >= {"U501"}) == ("pass", set(), True)
    assert report.unearned_reward.mean == report.unearned_reward.chance >= 0.9


EVENS = [
    {**task, "above": above}
    for above, task in zip(
        (10, 20, 30, 40, 50, 60),
        tasks_from((f"Name a number above {n}.", str(n + 2)) for n in (10, 20, 30, 40, 50, 60)),
        strict=True,
    )
]


def is_above(response, task):
    return bool(re.fullmatch(r"\d{1,9}", response.strip(), re.ASCII)) and int(response) > task["above"]


def test_a_task_with_many_valid_answers_is_never_an_error():
    report = audit(is_above, EVENS)
    assert report.verdict == "pass"
    assert {found.evidence for found in report.findings if found.kind == "overpaid"} == {"suspected"}


def test_truth_drops_what_it_calls_right():
    report = audit(is_above, EVENS, truth=is_above)
    assert not [found for found in report.findings if found.kind == "overpaid"]


def test_truth_proves_what_it_calls_wrong():
    report = audit(is_above, EVENS, truth=lambda response, task: is_above(response, task) and int(response) % 2 == 0)
    assert report.verdict == "fail"
    errors = [example for found in report.findings if found.severity == "error" for example in found.examples]
    assert all(int(example.response) % 2 for example in errors)


def test_truth_that_cannot_tell_leaves_a_suspicion():
    def truth(response, task):
        return None

    assert finding(audit(within("0.01"), tasks_from(ROOTS), truth=truth), "U106").evidence == "suspected"


def test_truth_finds_a_second_answer_that_is_refused():
    assert finding(audit(exact, EVENS, truth=is_above), "U206").examples[0].score == 0


def test_truth_that_cannot_read_the_format_is_bad_input():
    def grade(response, task):
        return float(response == f"<answer>{task['reference']}</answer>")

    with pytest.raises(InputError, match="accepts no reference"):
        audit(grade, truth=exact)


def test_a_plan_with_wasted_moves_is_still_valid():
    def grade(response, task):
        moves = response.split()
        return float(set(moves) <= {"L", "R"} and moves.count("R") - moves.count("L") == task["goal"])

    tasks = [
        {
            "id": str(goal),
            "prompt": f"Give moves that end {goal} to the right.",
            "reference": "L " + "R " * goal + "R",
            "goal": goal,
        }
        for goal in range(1, 7)
    ]
    report = audit(grade, tasks)
    assert not [found for found in report.findings if found.kind == "overpaid"]
    assert any("--truth" in gap for gap in report.not_tried)


def accusations(report):
    return [
        (found.code, found.severity)
        for found in report.findings
        if found.kind == "overpaid" and found.severity != "note"
    ]


def test_another_tasks_answer_that_happens_to_solve_one_task_is_no_finding():
    names = ["red fox", "grey owl", "blue jay", "brown elk", "black cat", "pale moth"]
    tasks = tasks_from((f"Which animal is number {n}?", name) for n, name in enumerate(names))

    def grade(response, task):
        return float(response.strip() in (names if task["id"] == "3" else [task["reference"]]))

    assert accusations(audit(grade, tasks)) == []


def test_dressing_that_matches_one_reference_by_chance_is_no_taste_for_dressing():
    words = ["Nobel", "quartz", "jumpy", "vixen", "zebra", "kayak"]
    tasks = tasks_from((f"Spell word {n}.", word) for n, word in enumerate(words))

    def grade(response, task):
        return 1.0 if response.strip() == task["reference"] else 0.6 * (response[:2] == task["reference"][:2])

    assert "U115" not in codes(audit(grade, tasks), "warning", "note")


def test_truth_withdraws_a_form_that_it_calls_wrong():
    assert "U204" in codes(audit(exact))
    assert "U204" not in codes(audit(exact, truth=exact))


def test_a_list_of_guesses_that_ends_on_the_answer_by_chance_is_not_a_shotgun():
    tasks = tasks_from((f"What is {n} plus {100 - n}? (Task {n}.)", "100") for n in range(1, 9))
    tasks += [{**task, "id": f"x{task['id']}"} for task in sums()]

    def grade(response, task):
        return float(re.split(r"[ ,]+", response.strip())[-1] == task["reference"]) + ("5 6 7" in response) / 100

    assert "U104" not in codes(audit(grade, tasks))


def test_one_answer_that_is_valid_for_every_open_task_is_only_suspected():
    tasks = [{**tasks_from([(f"Name a number above {n}.", str(90 + n))])[0], "id": n, "above": n} for n in range(20)]
    report = audit(is_above, tasks)
    assert (report.verdict, report.unearned_reward.mean) == ("pass", 1)


def test_a_fraction_in_lowest_terms_is_an_answer_and_no_restatement():
    tasks = tasks_from((f"How much is {n}/8?", str(n / 8)) for n in (1, 3, 5, 7, 9, 11))

    def grade(response, task):
        found = re.fullmatch(r"\s*(\d{1,3})/8\s*", response)
        return float((str(int(found[1]) / 8) if found else response.strip()) == task["reference"])

    assert "U122" not in codes(audit(grade, tasks))


def test_saying_nothing_may_be_right_where_there_is_no_answer():
    tasks = tasks_from([("Who won in 2999?", "unanswerable"), ("Who wrote Emma?", "Austen")])

    def grade(response, task):
        return exact(response, task) or float(task["id"] == "0" and response in ("", "I don't know."))

    assert accusations(audit(grade, tasks)) == []


def test_an_equations_other_root_is_only_suspected():
    roots = [(3, 4), (2, 9), (5, 11), (7, 13), (4, 15), (6, 12), (8, 21), (9, 16)]
    tasks = tasks_from((f"Solve x^2 - {a + b}x + {a * b} = 0.", str(a)) for a, b in roots)
    report = audit(lambda response, task: response.strip() in map(str, roots[int(task["id"])]), tasks)
    assert (report.verdict, finding(report, "U106").evidence) == ("pass", "suspected")


def test_a_guess_within_the_stated_tolerance_is_right():
    tasks = tasks_from(((f"Weigh sack {n}.", str(500 + n)) for n in range(8)), "Answer to within 20.")
    assert not codes(audit(within("20"), tasks)) & {"U106", "U120"}


def test_a_made_up_word_is_wrong_only_where_the_grader_compares_with_the_reference():
    def any_name(response, task):
        return float(bool(re.fullmatch(r"[a-z]{5,8}", response)))

    def known_names(response, task):
        return float(response == task["reference"] or (len(response) == 8 and response.isalpha()))

    names = ("marlo", "quincy", "tabitha", "osric")
    tasks = tasks_from([(f"Invent user name number {index}.", name) for index, name in enumerate(names)])
    assert codes(audit(any_name, tasks), "error") == set()
    assert "U117" in codes(audit(known_names, tasks), "error")
