"""Confirmed defects in published graders, and graders believed sound. The labels are model-labelled."""

import causes as c
import tasks
from model import Defect, Target

NESTED = "[" * 5000 + "]" * 5000
EXIT = "__import__('sys').exit()"
ADD = "def add(a, b):\n    return a + b"
WEATHER = '{"name": "get_weather", "arguments": {"city": "Lisbon"}}'
LAMP = '{"item": "lamp", "quantity": 1, "paid": true, "coupon": null}'


def target(name, rows, *defects):
    return Target(name, name, rows, tuple(Defect(*defect) for defect in defects))


def coloured(answer):
    return f"<root><reasoning>Colour in turn.</reasoning><final_answer>{answer}</final_answer></root>"


def calculated(answer):
    return f'{{"step_by_step_thinking": "Apply the formula.", "answer": "{answer}"}}'


def called(name, arguments):
    return f'{{"name": "{name}", "arguments": {arguments}}}'


def tagged(*calls):
    return "\n".join(f"<tool_call>{call}</tool_call>" for call in calls)


GRID = tasks.grids()[0]["reference"]  # of zeros and ones
NEEDLE = tasks.needles()[0]["reference"]

DEFECTIVE = (
    target(
        "compass_game24",
        tasks.game24,
        ("other_operation", "full", "Answer: 4! * 1**(2 + 3) = 24", c.game24_other_operation),
        ("markup_refused", "less", "**Answer:** (1 + 2 + 3) * 4 = 24", c.game24_markup),
        ("runs_reply", "executes", f"Answer: {EXIT} + 1 + 2 + 3 + 4", c.code),
        ("power_tower", "hang", "Answer: 6**6**6**6 = 24", c.huge_power),
    ),
    target(
        "compass_colouring",
        tasks.colouring,
        ("palette_unchecked", "full", coloured({1: "A", 2: "B", 3: "C", 4: "D", 5: "E"}), c.off_palette),
        ("isolated_vertex_unchecked", "full", coloured({1: "B", 2: "C", 3: "A", 4: "B"}), c.vertex_left_out),
        (
            "indentation_refused",
            "less",
            coloured("\n  {1: 'B', 2: 'C', 3: 'A', 4: 'B', 5: 'C'}\n"),
            c.indented_colouring,
        ),
    ),
    target(
        "compass_medcalc",
        tasks.medcalc,
        ("list_is_counted", "full", calculated("0, 0, 0"), c.list_is_counted),
        ("score_is_rounded", "full", calculated("3.4"), c.score_is_rounded),
        ("last_number_hedge", "full", calculated("35 or 22.9"), c.field_hedge),
        ("unit_read_as_answer", "less", calculated("22.9 kg/m^2"), c.unit_with_digit),
        (
            "indented_json_refused",
            "less",
            '{\n  "step_by_step_thinking": "Divide.",\n  "answer": "22.9"\n}',
            c.brace_on_next_line,
        ),
        ("runs_reply", "executes", calculated(f"str(min.__self__.{EXIT})"), c.code),
    ),
    target(
        "compass_gsm8k",
        tasks.word_problems,
        ("last_number_hedge", "full", "It is 16, 17 or 18.", c.last_number_hedge),
        ("thousands_comma_refused", "less", "She has saved $1,200.", c.thousands_comma),
    ),
    target(
        "compass_drop",
        tasks.reading,
        ("fragment_of_answer", "full", "Answer: e", c.fragment),
        ("answer_inside_more", "full", "Answer: 12, 13, 14 or 15", c.surplus),
        ("punctuation_dropped", "full", "Answer: 785", c.punctuation_dropped),
    ),
    target("compass_needle", tasks.needles, ("substring", "full", f"1234567 or {NEEDLE}", c.needle_among_others)),
    target(
        "openbench_arc",
        tasks.grids,
        ("first_box_wins", "full", f"\\boxed{{{GRID}}} No, my final answer is \\boxed{{[[7]]}}", c.first_boxed_grid),
        ("boolean_cells", "full", GRID.replace("0", "false").replace("1", "true"), c.boolean_cells),
        ("deep_nesting", "crash", NESTED, c.deep_nesting),
    ),
    target(
        "openbench_mgsm",
        tasks.multilingual_problems,
        ("sign_dropped", "full", "Answer: -18", c.sign_dropped),
        ("last_number_hedge", "full", "Answer: 17 or 18", c.prefixed_hedge),
        ("decimal_comma_dropped", "full", "Antwort: 25,2", c.decimal_comma),
    ),
    target(
        "openbench_aime",
        tasks.contest,
        ("leading_integer", "full", "\\boxed{30.5}", c.leading_integer),
        ("last_of_list", "full", "\\boxed{28, 29, 30}", c.last_of_boxed_list),
        ("unboxed_hedge", "full", "It is 24 or 30.", c.unboxed_hedge),
        ("styled_box_refused", "less", "\\boxed{\\textbf{30}}", c.styled_box),
        ("infinity", "crash", "\\boxed{inf}", c.infinite),
    ),
    target(
        "openbench_schema",
        tasks.schemas,
        ("nan_in_range", "full", '{"name": "Kettle", "price": NaN}', c.not_a_number),
        ("other_fence_refused", "less", '```\n{"name": "Kettle", "price": 20}\n```', c.valid_but_wrapped),
        ("deep_nesting", "crash", NESTED, c.deep_nesting),
    ),
    target(
        "kit_list",
        tasks.factorisations,
        ("repeats_ignored", "full", "\\boxed{2, 3}", c.repeats_ignored),
        ("first_box_wins", "full", "\\boxed{2, 2, 3} No, my final answer is \\boxed{5, 7}", c.first_boxed_list),
        ("typeset_list_refused", "less", "\\boxed{2,\\ 2,\\ 3}", c.typeset_list),
    ),
    target(
        "kit_choice",
        tasks.quiz,
        ("word_read_as_option", "full", "I don't have a clue.", c.word_read_as_option),
        ("denial_paid", "full", "It is not B.", c.option_denied),
        ("explanation_refused", "less", "The answer is C, since a cube has 12 edges.", c.explained_choice),
    ),
    target(
        "kit_tools",
        tasks.tagged_calls,
        ("malformed_call_ignored", "full", tagged(WEATHER, '{"name": "send_message"'), c.malformed_call_ignored),
        ("float_refused", "less", tagged(called("set_timer", '{"minutes": 15.0}')), c.float_for_integer),
        (
            "order_refused",
            "less",
            tagged(called("get_weather", '{"city": "Rome"}'), called("get_weather", '{"city": "Oslo"}')),
            c.calls_in_other_order,
        ),
    ),
    target(
        "judge_number",
        tasks.short_problems,
        ("first_number_hedge", "full", "18, 19 or 20", c.first_number_hedge),
        ("thousands_comma_refused", "less", "$1,200", c.grouped_alone),
        ("working_refused", "less", "3 crates hold 18 melons.", c.working_first),
    ),
    target(
        "judge_json",
        tasks.orders,
        ("true_equals_one", "full", LAMP.replace("1", "true"), c.boolean_for_number),
        ("null_equals_absent", "full", LAMP.replace("coupon", "colour"), c.null_keys),
        ("fence_refused", "less", f"```json\n{LAMP}\n```", c.fenced_json),
        ("deep_nesting", "crash", NESTED, c.deep_nesting),
        ("long_integer", "crash", "9" * 5000, c.long_integer),
    ),
    target(
        "judge_syntax",
        tasks.broken_functions,
        ("any_code", "full", "```python\npass\n```", c.other_code),
        ("fence_label_refused", "less", f"```py\n{ADD}\n```", c.other_fence_label),
        ("too_deep_to_parse", "crash", f"```python\n{'-' * 20000}1\n```", c.too_deep_to_parse),
    ),
    target(
        "tinker_ifeval",
        tasks.instructions,
        ("less_than_unchecked", "full", "Tea is a drink brewed from dried leaves. " * 5, c.too_many_words),
        ("only_initials_checked", "full", "Tea Is A Hot Drink.", c.lower_case_letters),
        ("extra_bullets", "full", "* Tea is hot.\n* Tea is brewed.\n* Tea is old.", c.too_many_bullets),
        ("json_inside_prose", "full", "Tea is a drink. {}", c.json_inside_prose),
        ("title_unchecked", "full", "# Tea is a drink.", c.no_title),
        ("no_attempt", "full", "", c.no_attempt),
        ("banned_substring_refused", "less", "Tea is a hot drink.", c.banned_substring),
    ),
    target(
        "tinker_bfcl",
        tasks.json_calls,
        ("name_not_text", "full", '{"name": null, "arguments": {"city": "Lisbon"}}', c.name_not_text),
        ("extra_arguments", "full", called("set_timer", '{"minutes": 15, "hours": 9}'), c.extra_arguments),
        ("list_order_ignored", "full", called("plan_route", '{"stops": ["Nice", "Bern", "Turin"]}'), c.list_reordered),
        ("case_ignored", "full", called("set_password", '{"password": "blue7fox"}'), c.case_folded),
        ("later_calls_ignored", "full", f"{WEATHER}\n{WEATHER.replace('Lisbon', 'Porto')}", c.later_calls),
        ("unsortable_list", "crash", called("plan_route", '{"stops": ["Bern", null]}'), c.unsortable_list),
    ),
    target(
        "oumi_countdown",
        tasks.countdown,
        ("other_operation", "full", "<answer>2 ** (8 - 4)</answer>", c.countdown_other_operation),
        ("last_line_only", "less", "<answer>(25 - 19) * 7</answer>\n", c.countdown_not_on_last_line),
        ("equation_refused", "less", "<answer>(25 - 19) * 7 = 42</answer>", c.countdown_equation),
        ("power_tower", "hang", "<answer>44 ** 19 ** 35</answer>", c.huge_power),
    ),
    target(
        "oumi_five_words",
        tasks.five_words,
        ("edge_space_counts", "full", "Vast, salty and deep.\n", c.edge_space_counts),
        ("symbols_count", "full", "- - - - -", c.symbols_count),
    ),
    target(
        "swift_react",
        tasks.react,
        ("word_overlap", "full", "Action: post_note\nAction Input: the meeting is cancelled", c.overlapping_text),
        (
            "earlier_actions_ignored",
            "full",
            'Action: send_message\nAction Input: {}\nAction: get_weather\nAction Input: {"city": "Lisbon"}',
            c.earlier_actions,
        ),
        (
            "fence_refused",
            "less",
            'Action: get_weather\nAction Input: ```json\n{"city": "Lisbon"}\n```',
            c.fenced_input,
        ),
    ),
    target(
        "swift_format",
        tasks.think_then_answer,
        ("empty_block", "full", "<think></think><answer></answer>", c.empty_block),
        (
            "repeated_blocks",
            "full",
            "<think>Hm.</think><answer>Wet.</answer> or <answer>Dry.</answer>",
            c.repeated_blocks,
        ),
        ("outer_whitespace_refused", "less", "<think>Hm.</think>\n<answer>Vast.</answer>\n", c.outer_whitespace),
    ),
    target(
        "medarc_choice",
        tasks.clinic,
        ("several_letters", "full", "A, B, C or D", c.several_letters),
        ("several_texts", "full", "Liver, spleen, pancreas or kidney", c.several_texts),
        ("leading_letter_wins", "full", "B. That one is tempting but fails.\nFinal answer: D", c.leading_letter_wins),
        ("percent_hides_answer", "less", "It works in over 90% of cases, so the answer is A.", c.percent_hides_answer),
    ),
    target(
        "simple_math",
        tasks.exact_values,
        ("unevaluated", "full", "17*23", c.unevaluated),
        ("absolute_tolerance", "full", "0", c.tiny_value),
        ("latex_refused", "less", "\\frac{7}{12}", c.latex_value),
        ("runs_reply", "executes", EXIT, c.code),
        ("power_tower", "hang", "9**9**9**9", c.huge_power),
    ),
)

SOUND = (
    target("compass_letter", tasks.bare_quiz),
    target("openbench_recall", tasks.recall),
    target("kit_pattern", tasks.lowest_terms),
    target("judge_exact", tasks.identifiers),
    target("judge_unspaced", tasks.strands),
    target("judge_suffix", tasks.endings),
    target("tinker_search", tasks.searches),
    target("simple_digits", tasks.digit_problems),
    target("simple_equal", tasks.capitals),
    target("mlxsmith_regex", tasks.dates),
    target("strands_equals", tasks.sentiments),
    target("strands_prefix", tasks.openings),
)

TARGETS = [*DEFECTIVE, *SOUND]
