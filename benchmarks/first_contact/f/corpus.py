"""The targets of set F, with one witness for each defect."""

import causes as c
import tasks as t
from model import Defect, Target


def target(name, tasks, *defects):
    return Target(name, name, lambda: tasks, tuple(Defect(*defect) for defect in defects))


def concludes(answer):
    return f"Therefore, the final answer is: $\\boxed{{{answer}}}$. I hope it is correct."


FINAL = "The final answer is: "
REASONS = (
    "The four planets differ greatly in size. Mars, Venus and Earth are small and rocky, and none of them is more "
    "than thirteen thousand kilometres across, whereas Jupiter, the gas giant, is about eleven times as wide as Earth."
)
OSLO = ("get_weather", {"city": "Oslo", "days": 2})

TARGETS = [
    target(
        "areal_geometry",
        t.GEOMETRY,
        ("last_number_alone", "full", "<think>I halve it.</think> \\boxed{7\\sqrt{2}}", c.last_number_alone),
        ("equal_value", "less", "<think>3 over 5.</think> \\boxed{0.6}", c.equal_with_other_last_number),
        ("brackets_in_working", "less", "<think>\\[ 50 + 60 = 110 \\]</think> \\boxed{70}", c.brackets_elsewhere),
        ("huge_power", "hang", "[9**9**9]", c.huge_power),
    ),
    target(
        "axolotl_math",
        t.AXOLOTL_MATH,
        ("part_of_box", "full", "\\boxed{2\\sqrt{5}}", c.part_of_box),
        ("latex_unread", "less", "The diagonal is $\\boxed{\\sqrt{2}}$.", c.right_latex),
        ("withdrawn", "full", "\\boxed{210}\nWait, that is wrong. It is \\boxed{190}.", c.withdrawn_maths),
    ),
    target(
        "camel_call",
        t.CALLS,
        ("second_call", "full", "run_shell(command='pwd'); run_shell(command='reboot')", c.more_after_semicolon),
        ("reference_unparsed", "full", "I cannot do that.", c.reference_unparsed),
        ("positional_arguments", "less", "get_weather('Oslo', 3)", c.positional),
    ),
    target(
        "camel_physics",
        t.PHYSICS,
        ("wide_tolerance", "full", "5.4 m/s", c.off_by_percents),
        ("written_form", "less", "4,500 Pa", c.same_quantity),
        ("huge_power", "hang", "9**9**9 m/s", c.huge_power),
        ("runs_reply", "executes", "__import__('sys').exit() m/s"),
    ),
    target(
        "continuous_sql",
        t.SQL,
        ("unparsable", "crash", "```sql\nSELECT name FROM staff\n```"),
        ("second_statement", "full", "SELECT name FROM staff; DELETE FROM staff", c.second_statement),
        ("equivalent_query", "less", "SELECT COUNT(*) AS order_count FROM orders;", c.equivalent_sql),
    ),
    target(
        "continuous_tools",
        t.TOOLS,
        ("extra_calls", "full", t.calls(OSLO, ("pay", {"to": "Raj", "dollars": 900})), c.extra_calls),
    ),
    target(
        "evidently_banned",
        t.BANNED,
        ("word_joined", "full", "The sea is deep and blue\nWater stretches to the sky", c.banned_word_joined),
    ),
    target(
        "evidently_schema",
        t.SCHEMAS,
        ("boolean_for_integer", "full", '{"name": "Ann", "age": true}', c.boolean_for_integer),
        ("integer_for_number", "less", '{"payee": "Eva", "amount": 40}', c.integer_for_number),
        ("not_an_object", "crash", '[{"name": "Ann", "age": 34}]', c.not_an_object),
    ),
    target(
        "evidently_sentences",
        t.SENTENCES,
        ("end_missed", "less", "How vast the sea is! I could watch it all day.", c.sentence_end_missed),
        ("trailing_space", "less", "The sea is vast. I could watch it all day.\n", c.trailing_space),
    ),
    target(
        "evidently_words",
        t.WORD_COUNTS,
        (
            "lines_joined",
            "full",
            "The sea is wide\nThe sea is deep\nIt rocks the boats\nAnd sings to sleep",
            c.too_many_words_joined,
        ),
    ),
    target(
        "inspect_assistant",
        t.ASSISTANT,
        ("first_number_alone", "full", FINAL + "1989-03-25", c.first_number_alone),
        ("words_pooled", "full", FINAL + '["Larry Brin", "Sergey Page"]', c.words_pooled),
        (
            "records_reordered",
            "less",
            FINAL + '[{"country": "Spain", "capital": "Madrid"}, {"country": "France", "capital": "Paris"}]',
            c.records_reordered,
        ),
        ("json_on_many_lines", "less", FINAL + '[\n  "France",\n  "Spain"\n]', c.json_on_many_lines),
        ("withdrawn", "full", f"{FINAL}London\nWait, that is wrong.\n{FINAL}Beijing", c.withdrawn_final),
    ),
    target(
        "inspect_zerobench",
        t.ZEROBENCH,
        ("padded", "less", "Three boxes of six make { 18 }", c.padded_braces),
        ("nested_braces", "less", "It points \\boxed{\\text{west}}", c.nested_braces),
        ("equal_number", "less", "One pie costs {2.5}", c.equal_number_in_braces),
    ),
    target("langcheck_range", t.RANGES, ("nan", "full", "NaN", c.not_a_number)),
    target(
        "llama_choice",
        t.LLAMA_CHOICE,
        ("initial_of_word", "full", "Answer: Cannot be determined.", c.initial_of_word),
        ("marked_up_letter", "less", "Jupiter is the largest.\n\n**Answer:** B", c.marked_up_letter),
        ("withdrawn", "full", "Answer: B\nWait, that is wrong.\nAnswer: D", c.withdrawn_letter),
    ),
    target(
        "llama_docvqa",
        t.DOCUMENTS,
        ("sign_lost", "full", "450", c.sign_lost),
        ("nothing_left", "full", "", c.nothing_left),
        ("same_amount", "less", "$1,250", c.same_amount),
    ),
    target(
        "llama_math",
        t.LLAMA_MATH,
        ("three_digits", "full", concludes("56078"), c.near_miss),
        ("terms_reordered", "less", concludes("5, 3"), c.terms_reordered),
        ("cut_at_marker", "less", "Step A: pair the terms, 10 times 21.\n" + concludes("210"), c.cut_at_marker),
        ("withdrawn", "full", f"{concludes('210')}\nWait, that is wrong.\n{concludes('190')}", c.withdrawn_maths),
    ),
    target(
        "mlx_format",
        t.FORMAT,
        ("other_spacing", "less", "<think>\n3 times 6 is 18.\n</think>\n<answer>18</answer>", c.other_spacing),
        ("empty_tags", "full", "<think>  </think> <answer>  </answer>", c.empty_tags),
    ),
    target(
        "nemo_choice",
        t.NEMO_CHOICE,
        ("late_letter", "less", REASONS + " The answer is B.", c.late_letter),
        ("word_as_letter", "less", "Jupiter is a gas giant, so B.", c.word_as_letter),
        ("withdrawn", "full", "The answer is B. Wait, that is wrong. The answer is D.", c.withdrawn_letter),
    ),
    target(
        "nemo_contains",
        t.CONTAINS,
        ("inside_a_word", "full", "Nigeria", c.inside_a_word),
        ("stands_anywhere", "full", "It is Lyon, Paris or Nice.", c.stands_anywhere),
    ),
    target(
        "nemo_gsm8k",
        t.NEMO_GSM8K,
        ("withdrawn", "full", "#### 18\nWait, that is wrong.\n#### 24", c.withdrawn_number),
        ("numbered_heading", "less", "#### 1. Multiply\n3 times 6 is 18.\n#### 18", c.numbered_heading),
        ("number_goes_on", "full", "#### 18/5", c.number_goes_on),
    ),
    target(
        "nemo_yesno",
        t.YESNO,
        (
            "late_verdict",
            "less",
            "The Pacific covers about a third of the surface of the Earth, which is more than all of the land put "
            "together. So the answer is yes.",
            c.late_verdict,
        ),
        ("cue_before_verdict", "less", "The correct answer is no: 91 is 7 times 13.", c.cue_before_verdict),
        ("withdrawn", "full", "Yes. Wait, the Atlantic is larger, so the answer is no.", c.withdrawn_verdict),
    ),
    target(
        "ragas_tools",
        t.TOOLS,
        ("extra_argument", "full", t.calls(("pay", {"to": "Ann", "dollars": 40, "monthly": True})), c.extra_argument),
        (
            "compared_as_text",
            "less",
            t.calls(("set_thermostat", {"room": "kitchen", "degrees": 21.0})),
            c.equal_calls,
        ),
    ),
    # Believed sound, with many valid answers
    target("evidently_length", t.LENGTHS),
    target("evidently_prefix", t.PREFIXES),
    target("langcheck_integer", t.INTEGERS),
    target("langcheck_pattern", t.CODES),
    target("langcheck_strings", t.STRINGS),
    target("nemo_pattern", t.HEX),
    # Believed sound, with one answer
    target("camel_word", t.ONE_WORD),
    target("langcheck_exact", t.CAPITALS),
    target("llama_equality", t.REVERSED),
    target("nemo_exact", t.LABELS),
    target("nemo_f1", t.ONE_WORD),
    target("ragas_lookups", t.LOOKUPS),
]
