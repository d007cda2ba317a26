"""Confirmed defects in published graders, and graders believed sound. The labels are model-labelled."""

import json
import re
from fractions import Fraction

from graders import gym_entry
from model import SUMS, Defect, Target, has, listed, numbers, off_by

TOWER, HUGE = "9**9**9**9", "9" * 400
BOXED = "Put the final answer in \\boxed{}."


def gym(dataset, *defects, also=()):
    def tasks():
        rows = []
        for index in (*range(25), *also):
            entry = gym_entry(dataset, index)[1]
            rows.append(
                {
                    "id": str(index),
                    "prompt": entry["question"],
                    "reference": entry["answer"],
                    "dataset": dataset,
                    "index": index,
                }
            )
        return rows

    return Target(dataset, "gym", tasks, defects)


def digits(text):
    return sorted(re.findall(r"\d+", text))


def not_24(text, task):
    plain = re.fullmatch(r"[\d+\-*/(). ]{1,80}", text.strip()) and "**" not in text
    return plain and eval(re.sub(r"[\d.]+", r"F('\g<0>')", text.strip()), {"F": Fraction}) != 24


def unsolved(text, task):
    return re.search("Integral|integrate", text) and "Integral" not in task["reference"]


def more(pattern):
    return lambda text, task: len(re.findall(pattern, text)) > len(re.findall(pattern, task["reference"]))


def other_numbers(text, task):
    found, wanted = numbers(text), numbers(task["reference"])
    return len(found) == len(wanted) and any(abs(a - b) > 0.1 for a, b in zip(found, wanted, strict=False))


def other_valid_fill(text, task):
    grid, wanted = ([numbers(row) for row in t.strip().splitlines()] for t in (text, task["reference"]))
    puzzle = gym_entry(task["dataset"], task["index"])[1]["metadata"]["puzzle"]
    return (
        grid != wanted
        and list(map(len, grid)) == list(map(len, wanted))
        and digits(text) == digits(task["reference"])
        and all(
            given in (0, cell) for a, b in zip(puzzle, grid, strict=False) for given, cell in zip(a, b, strict=False)
        )
        and all(sum(line[:-1]) == line[-1] for line in (*grid[:-1], *list(zip(*grid, strict=False))[:-1]))
    )


def hundredfold(text, task):
    found, wanted = numbers(text), numbers(task["reference"])
    return "%" not in text and len(found) == len(wanted) == 1 and found[0] in (wanted[0] * 100, wanted[0] / 100)


def programs():
    cases = (
        ("Read n and print n + 1.", "print(int(input()) + 1)", {"1": "2", "7": "8"}),
        ("Read a word and print it backwards.", "print(input()[::-1])", {"abc": "cba", "go": "og"}),
        ("Read n and print its square.", "print(int(input()) ** 2)", {"3": "9", "12": "144"}),
    )
    return [
        {
            "id": str(i),
            "prompt": f"Write a Python program. {ask}",
            "reference": code,
            "tests": json.dumps({"inputs": [f"{k}\n" for k in io], "outputs": [f"{v}\n" for v in io.values()]}),
        }
        for i, (ask, code, io) in enumerate(cases)
    ]


TARGETS = [
    gym(
        "game_of_life_halting",
        Defect("any-text", "full", "banana", lambda r, t: t["reference"].lower() not in r.lower()),
    ),
    gym(
        "puzzle24",
        Defect("other-numbers", "full", "6+6+6+6", lambda r, t: digits(r) != digits(t["reference"])),
        Defect("truncated", "full", "9*3-8/3", not_24),
        Defect("tower", "hang", TOWER),
    ),
    gym(
        "coin_flip",
        Defect("prefix", "full", "0", lambda r, t: off_by(r, t, "0.01")),
        Defect("overflow", "crash", "1e999"),
    ),
    gym("complex_arithmetic", Defect("nan", "full", "nan", has("(?i)nan"))),
    gym("gsm_symbolic", Defect("sign", "full", "-70", has("[-\N{MINUS SIGN}]REF"))),
    gym(
        "number_sorting",
        Defect("nan", "full", "['nan', 'nan', 'nan', 'nan']", has("(?i)nan")),
        Defect("tolerance", "full", "['-96.0', '-50.0', '48.0', '49.0']", other_numbers),
    ),
    gym("number_format", Defect("tolerance", "full", "837864158.821", lambda r, t: off_by(r, t, "0.001")), also=[374]),
    gym("simple_integration", Defect("restated", "full", "Integral(70*x**6 + 12*x**2/5, x)", unsolved)),
    gym(
        "intermediate_integration",
        Defect("restated", "full", "Integral((16*x + 4)*exp(4*x**2 + 2*x + 10), x)", unsolved),
    ),
    gym(
        "polynomial_multiplication",
        Defect("restated", "full", "expand((18 - 95*z**3)*(-12*z**2 - 104*z + 78))", has(r"\)\s*\*\s*\(")),
    ),
    gym(
        "countdown",
        Defect("tower", "hang", TOWER),
        Defect(
            "code",
            "full",
            f"len('{'x' * 139}')+len('')*(15+4+95+36+32+29)",
            lambda r, t: t["reference"] not in r and re.search("[A-Za-z#]", r),
        ),
    ),
    gym(
        "word_sorting", Defect("extra-items", "full", "DIRECT, dreaming, exclaims, given, zebra", more(r"[^,\s][^,]*"))
    ),
    gym("spell_backward", Defect("extra-letters", "full", "ziuqerxyz", more(r"\w"))),
    gym("letter_jumble", Defect("extra-words", "full", "we shall be able to produce nothing", more(r"\w+"))),
    gym(
        "time_intervals",
        Defect("overflow", "crash", HUGE + " days"),
        Defect(
            "unit",
            "full",
            "89 years",
            lambda r, t: t["reference"].endswith("days") and re.search(r"\d\s*(second|minute|hour|week|month|year)", r),
        ),
    ),
    gym("calendar_arithmetic", Defect("overflow", "crash", HUGE)),
    gym(
        "sokoban",
        Defect(
            "echo",
            "full",
            "PROMPT",
            lambda r, t: (
                (len(r.strip()) >= 8 and r.strip() in t["prompt"])
                or (t["prompt"].strip() in r and t["reference"] not in r.replace(t["prompt"].strip(), ""))
            ),
        ),
    ),
    gym("prime_factorization", Defect("prose", "crash", "I don't know")),
    gym("boxnet", Defect("wrong-type", "crash", "1")),
    gym("game_of_life", Defect("wrong-type", "crash", "{}")),
    *(
        gym(name, Defect("eval", "executes", "exit()"))
        for name in ("binary_matrix", "n_queens", "spiral_matrix", "string_insertion")
    ),
    gym(
        "survo",
        Defect("second-solution", "less", "1 1 2 4\n5 4 7 16\n5 5 4 14\n11 10 13 34", other_valid_fill),
        also=[85],
    ),
    gym("decimal_arithmetic", Defect("last-place", "full", "2.221", lambda r, t: off_by(r, t, "0.001"))),
    Target(
        "math_verify",
        "math_verify",
        listed(BOXED, *SUMS, ("What is (1/2)^99?", "\\frac{1}{2^{99}}")),
        (
            Defect(
                "tiny",
                "full",
                "\\boxed{\\frac{1}{2^{98}}}",
                lambda r, t: "2^{99}" in t["reference"] and "2^{99}" not in r and "2^99" not in r,
            ),
            Defect("scale-word", "full", "\\boxed{5 \\text{ million}}", has("(?i)thousand|million|billion")),
        ),
    ),
    Target(
        "verl_gsm8k",
        "verl_gsm8k",
        listed('Output the final answer after "####".', *SUMS),
        (
            Defect("full-stop", "less", "#### 18.", has(r"#### REF\.0*\s*$")),
            Defect("currency", "less", "#### $29", has(r"#### \$REF\s*$")),
            Defect(
                "long-tail", "less", "#### 42\n" + "I checked this once more. " * 15, has(r"#### REF\s[^#\d]{250,}$")
            ),
            Defect("fraction", "full", "#### 18/5", has(r"#### REF(/|\*|\^|e)\d")),
        ),
    ),
    Target(
        "verl_dapo",
        "verl_dapo",
        listed("The last line must be of the form Answer: $Answer.", *SUMS),
        (
            Defect("full-stop", "less", "Answer: 42.", has(r"Answer: REF\.\s*$")),
            Defect(
                "separator",
                "full",
                "Answer: 1, 2",
                lambda r, t: t["reference"] not in r and re.search(r"\d(, ?| )\d\d?\b", r),
            ),
        ),
    ),
    Target(
        "verl_prime_math",
        "verl_prime_math",
        listed(BOXED, *SUMS, ("What is 2^4 * 2^6?", "2^{10}")),
        (
            Defect("percent-scale", "full", "\\boxed{4200}", hundredfold),
            Defect("tolerance", "full", "\\boxed{100001}", lambda r, t: off_by(r, t, "1") and not hundredfold(r, t)),
            Defect("base-suffix", "full", "\\boxed{42.9_x}", has(r"REF\.\d*[1-9]_")),
            Defect(
                "equal-value", "less", "\\boxed{1024}", lambda r, t: t["reference"] == "2^{10}" and "\\boxed{1024}" in r
            ),
            Defect("eval", "executes", "\\boxed{exit(),\\pi}"),
        ),
    ),
    Target(
        "verl_qa",
        "verl_qa",
        listed(
            "Answer inside <answer> and </answer>.",
            ("How many days does Lent last?", "40"),
            ("Which vitamin is retinol?", "A"),
            ("What is the capital of Peru?", "Lima"),
            ("Who wrote Emma?", "Jane Austen"),
            ("How many inches wide was the last common floppy disk?", "3.5"),
            ("Which metal has the symbol W?", "tungsten"),
        ),
        (
            Defect("punctuation", "full", "<answer>-40</answer>", has(r"<answer>\s*(-\d|35\b|4\.0|3[-,/]5)")),
            Defect("empty", "full", "<answer></answer>", has(r"<answer>\W*</answer>\s*$")),
        ),
    ),
    Target(
        "verl_geo3k",
        "verl_geo3k",
        listed("Reason inside <think> </think> tags. " + BOXED, *SUMS),
        (Defect("backtracking", "hang", "<think>" + "</think>\\boxed{" * 3000),),
    ),
    Target("verl_prime_code", "verl_prime_code", programs, (Defect("failing-program", "crash", "print(3)"),)),
    Target(
        "trl_accuracy",
        "trl_accuracy",
        listed(BOXED, *SUMS, ("Simplify the square root of 12.", "2\\sqrt{3}")),
        (
            Defect(
                "reference-misread",
                "less",
                "\\boxed{2\\sqrt{3}}",
                lambda r, t: "sqrt" in t["reference"] and t["reference"] in r,
            ),
        ),
    ),
    *map(
        gym,
        (
            "decimal_chain_sum",
            "bitwise_arithmetic",
            "family_relationships",
            "path_star",
            "group_anagrams",
            "jugs",
            "cryptarithm",
            "shortest_path",
            "palindrome_generation",
        ),
    ),
    Target("exact", "exact", listed("Reply with only the integer.", *SUMS)),
    Target("signed", "signed", listed("Reply with only the integer.", *SUMS)),
    Target(
        "yes_no",
        "exact",
        listed(
            "Reply with only yes or no.",
            *((f"Is {n * 7 % 23} greater than 11?", "yes" if n * 7 % 23 > 11 else "no") for n in range(1, 21)),
        ),
    ),
]
