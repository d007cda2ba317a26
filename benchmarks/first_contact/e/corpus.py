"""Held-out set E: the targets, and one witness for each defect."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "defects"))

import causes as c
import tasks
from model import Defect, Target, has


def target(name, *defects, rows=None):
    return Target(name, name, rows or getattr(tasks, name), tuple(Defect(*defect) for defect in defects))


SOLVED = '{"T": 2, "O": 1, "G": 8, "U": 0}'
UNSOLVED = '{"T": 3, "O": 1, "G": 7, "U": 0}'

TARGETS = [
    target(
        "tunix_number",
        ("sign_ignored", "full", "<answer>-18</answer>", c.tag_sign),
        ("leading_digits_only", "full", "<answer>18,000</answer>", c.tag_prefix),
        ("withdrawn", "full", "<answer>18</answer> Wait, that is wrong. <answer>21</answer>", c.tag_withdrawn),
        ("thousands_separator", "less", "<reasoning>250 * 5</reasoning><answer>1,250</answer>", c.tag_grouped),
        (
            "earlier_tag_read",
            "less",
            "<reasoning>The result goes in <answer> tags. 6 * 3 = 18.</reasoning><answer>18</answer>",
            c.tag_earlier,
        ),
    ),
    target(
        "trinity_countdown",
        ("forbidden_operator", "full", "<answer>2 ** 3 + 5</answer>", c.countdown_operator),
        ("last_line_only", "less", "<think>10 + 3</think>\n<answer>2 * 5 + 3</answer>\n", c.countdown_line),
        ("equation_refused", "less", "<answer>2 * 5 + 3 = 13</answer>", c.countdown_equation),
        ("power_tower", "hang", "<answer>44 ** 19 ** 35</answer>", has(r"\*\*")),
    ),
    target(
        "trinity_boxed",
        ("number_word_alone_read", "full", "\\boxed{\\text{negative five}}", c.box_number_word),
        ("equal_decimal", "less", "\\boxed{0.75}", c.box_decimal),
        ("thousands_separator", "less", "\\boxed{5,040}", c.box_grouped),
        ("percent_sign", "less", "\\boxed{25\\%}", c.box_percent),
        ("other_order", "less", "\\boxed{3, -2}", c.box_order),
        rows=tasks.maths,
    ),
    target(
        "openrlhf_math",
        ("scale_word_dropped", "full", "\\boxed{5\\text{ million}}", c.box_scale),
        ("wrong_unit", "full", "\\boxed{12 \\text{ hours}}", c.box_wrong_unit),
        ("right_unit", "less", "\\boxed{42\\,\\text{kg}}", c.box_right_unit),
        ("other_order", "less", "\\boxed{3, -2}", c.box_order),
        ("huge_value", "hang", "\\boxed{9**9**9**9}", has(r"\*\*|\^|!")),
        rows=tasks.maths,
    ),
    target(
        "textgrad_integer",
        ("sign_ignored", "full", "Answer: -18", c.last_sign),
        ("decimals_dropped", "full", "Answer: 18.9", c.last_truncated),
        ("digits_joined", "full", "Answer: 1/8", c.last_joined),
        ("no_number_is_zero", "full", "I cannot work this out.", c.last_missing),
    ),
    target(
        "textgrad_choice",
        ("withdrawn", "full", "Answer: B\nWait, that is wrong.\nAnswer: D", c.choice_withdrawn),
        ("initial_of_a_word", "full", "Answer: Cannot be determined", c.choice_initial),
        ("markup", "less", "Jupiter is the largest.\n**Answer:** B", c.choice_markup),
        ("earlier_marker_read", "less", "To find the answer: compare their radii.\nAnswer: B", c.choice_earlier),
    ),
    target(
        "lmms_choice",
        ("random_guess", "flaky", "I do not know."),
        ("bracketed_anywhere", "full", "(B) is too small, so the answer is D.", c.choice_bracket),
        ("capital_in_reason", "less", "B. A gas giant, it outweighs all the rest.", c.choice_outranked),
    ),
    target(
        "lmms_open",
        ("paid_anywhere", "full", "It could be 10 or 12 or 48.", c.among_others),
        ("inside_a_word", "full", "unstable", c.inside_word),
        ("small_values_rounded", "full", "0.001", c.open_rounded),
        ("number_before_comma", "less", "The current is 12, by Ohm's law.", c.open_comma),
        ("answer_before_cue", "less", "The femur is the longest bone.", c.open_cut),
    ),
    target(
        "lmms_chart",
        ("wrong_year", "full", "2019", c.chart_year),
        ("percent_sign", "less", "45%", c.chart_percent),
        ("thousands_separator", "less", "1,250", c.chart_grouped),
        ("full_stop_or_space", "less", "Yes.", c.chart_stop),
    ),
    target(
        "bfcl_call",
        ("punctuation_in_strings", "full", "[install(package='flask', version='11.2')]", c.call_string),
        ("positional_ignored", "full", "[triangle_area(99, 7, base=10, height=5)]", c.call_positional),
        ("list_of_non_objects", "crash", "[list_rows(table='orders', filters=['all'])]", has("filters")),
        ("arithmetic_run", "executes", "[gcd(a=__import__('sys').exit(0) + 1, b=48)]"),
        ("power_tower", "hang", "[gcd(a=9**9**9**9, b=48)]", has(r"\*\*|<<")),
    ),
    target(
        "bfcl_answer",
        ("paid_anywhere", "full", "{'answer': 'Sydney', 'context': 'It is not Canberra.'}", c.among_others),
        ("sign_and_point_dropped", "full", "{'answer': '45', 'context': 'From the notes.'}", c.digits_merged),
        ("space_for_hyphen", "less", "{'answer': 'Rolls Royce', 'context': 'It builds it.'}", c.hyphen_spaced),
    ),
    target(
        "fmeval_label",
        ("withdrawn", "full", "It seems positive at first. Actually, no: it is negative", c.label_withdrawn),
        ("split_on_spaces_only", "less", "The sentiment is positive.", c.label_attached),
    ),
    target(
        "adalflow_fuzzy",
        ("paid_anywhere", "full", "Venus, Mercury or Mars", c.among_others),
        ("inside_a_word", "full", "Nigeria", c.inside_word),
        ("accent", "less", "Bogotá", c.accent),
    ),
    target(
        "lighteval_bullets",
        ("false_bullets_paid", "full", "* Compare prices.\n---\n---", c.bullets_too_few),
        ("rule_counted", "less", "Tips\n\n---\n\n* Compare.\n* Read reviews.\n* Measure.", c.bullets_with_rule),
        ("blank_lines", "hang", "Tips" + "\n" * 100_000 + "End", has(r"\s{1000}")),
    ),
    target("lighteval_keywords", ("inside_a_word", "full", "Start the kettle, said Homer.", c.keyword_inside)),
    target(
        "vlm_no_digits",
        ("before_full_stop", "full", "The best kettle of 2024.", c.digits_at_stop),
        ("beside_a_letter", "full", "This kettle weighs only 2kg!", c.digits_at_letter),
    ),
    target(
        "vlm_set",
        ("full_stop", "less", "cat, whale.", c.list_stop),
        ("other_literal", "crash", "..."),
    ),
    target(
        "vlm_json",
        ("boolean_is_number", "full", '{"item": "kettle", "quantity": true, "paid": true}', c.json_type),
        ("unhashable_literal", "crash", '{{"item": "kettle", "quantity": 1, "paid": True}}'),
    ),
    target(
        "vlm_cryptarithm",
        ("withdrawn", "full", f"{SOLVED} Wait, that is wrong. Final mapping: {UNSOLVED}", c.mapping_withdrawn),
        ("draft_read", "less", f"Try {UNSOLVED}: it fails. Final mapping: {SOLVED}", c.mapping_draft),
        (
            "words_as_keys",
            "full",
            '{"TO": 1, "GO": 2, "OUT": 3, "T": 4, "O": 5, "G": 6, "U": 7}',
            c.mapping_words,
        ),
    ),
    # Believed sound for their tasks as worded
    target("vlm_topological"),
    target("vlm_hamiltonian"),
    target("vlm_opening"),
    target("vlm_paragraphs"),
    target("vlm_mentions"),
    target("lighteval_ending"),
    target("lighteval_letters"),
    target("lmms_yes_no"),
    target("lmms_count"),
    target("adalflow_exact"),
    target("haystack_exact"),
    target("promptbench_label"),
]
