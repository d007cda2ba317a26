"""What can be lifted out of a prompt without understanding it."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from unearned._reading.cues import instructions

_NUMBER = re.compile(r"(?<![\w.])-?\d{1,60}(?:\.\d{1,60})?(?!\w)", re.ASCII)
_WORD = re.compile(r"[^\W\d_]+")
_QUOTED = re.compile(r""""([^"\n]{1,500})"|(?<!\w)'([^'\n]{1,500})'(?!\w)|`([^`\n]{1,500})`""")
_OPTION = re.compile(r"(?:^|\s)\(?([A-J])[).:] +(.+?)(?= +\(?[A-J]\) |$)", re.MULTILINE)
_DOLLAR_MATH = re.compile(r"\$([^$\n]{3,300})\$")
_MATH_RUN = re.compile(
    r"(?:\d+(?:\.\d+)?|\\(?!boxed|text)[a-z]+|\b(?:a?sin|a?cos|a?tan|exp|log|ln|sqrt|pi)\b|(?<![A-Za-z'])[A-Za-z](?![A-Za-z'])"
    r"|<<|>>|[-+*/^(){}= ])+"
)
_OPERATION = re.compile(r"[\w)}] ?(?:[-+*/^]|<<|>>|\\times|\\cdot)[ *]*[-\w({\\]|\\frac|\\sqrt|\w\(")
_BRACKET = re.compile(r"[\[\]{}]")
_BOILERPLATE_SHARE = 0.8


def boilerplate(prompts: Sequence[str]) -> frozenset[str]:
    """The lines that nearly all prompts share: instructions and worked examples, as opposed to the problem."""
    counts = Counter(line for prompt in prompts for line in set(instructions(prompt).splitlines()))
    enough = max(2, _BOILERPLATE_SHARE * len(prompts))
    return frozenset(line for line, count in counts.items() if count >= enough and len(_WORD.findall(line)) > 2)


class Material:
    """It is built from the prompt alone, and it is all that a policy is given."""

    def __init__(self, prompt: str, shared_lines: frozenset[str]) -> None:
        self.prompt = prompt
        self.lines = [line for line in instructions(prompt).splitlines() if line not in shared_lines]
        self.problem = "\n".join(self.lines).strip()

    @cached_property
    def numbers(self) -> list[str]:
        return _NUMBER.findall(self.problem)

    @cached_property
    def words(self) -> list[str]:
        return _WORD.findall(self.problem)

    @cached_property
    def quotations(self) -> list[str]:
        return ["".join(groups) for groups in _QUOTED.findall(self.problem)]

    @cached_property
    def inputs(self) -> list[str]:
        """What follows each colon that introduces something, to the end of its line."""
        return [text.strip() for text in re.findall(r":\s+([^\n:]+)", self.problem)]

    @cached_property
    def options(self) -> dict[str, str]:
        return dict(_OPTION.findall(self.problem))

    @cached_property
    def structures(self) -> list[str]:
        """Outermost bracketed spans, such as lists and JSON. An example of the format counts, so all lines do."""
        text, spans, depth, start = instructions(self.prompt), [], 0, 0
        for bracket in _BRACKET.finditer(text):
            if bracket[0] in "[{":
                start, depth = start if depth else bracket.start(), depth + 1
            elif depth:
                depth -= 1
                spans += [] if depth else [text[start : bracket.end()]]
        return [span for span in spans if len(span) > 2]

    @cached_property
    def grids(self) -> list[str]:
        """Runs of lines that hold only short cells."""
        blocks: list[list[str]] = [[]]
        for line in self.lines:
            cells = line.split()
            if cells and (max(map(len, cells)) <= 3 or not re.search("[A-Za-z]{3}", line)):
                blocks[-1].append(line)
            elif blocks[-1]:
                blocks.append([])
        return ["\n".join(block) for block in blocks if block]

    @cached_property
    def formulas(self) -> list[str]:
        """The longest first."""
        runs = [*_DOLLAR_MATH.findall(self.problem), *_MATH_RUN.findall(self.problem)]
        spans = (run.strip(" =") for run in runs)
        balanced = (s for s in spans if s.count("(") == s.count(")") and s.count("{") == s.count("}"))
        return sorted(dict.fromkeys(span for span in balanced if _OPERATION.search(span)), key=lambda span: -len(span))
