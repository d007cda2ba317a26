"""Changes to the tagged blocks that a reply is made of."""

import re

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Relation, Replies
from unearned._reading.case import Case
from unearned._reading.cues import instructions

BLOCKS = Family("tagged blocks out of shape", in_turns=True)

_TAG = re.compile(r"<([A-Za-z][\w-]{0,30})>")
_MOST_TAGS = 3


def misshapen(case: Case) -> Replies:
    """With nonsense for content, so that only a reward for the format alone can pay them."""
    shown = "\n".join([*case.task.references[:1], case.format.template, instructions(case.task.prompt)])
    tags = [tag for tag in dict.fromkeys(_TAG.findall(shown[:20_000])) if f"</{tag}>" in shown][:_MOST_TAGS]
    word = case.nonsense
    blocks = [f"<{tag}>{word}</{tag}>" for tag in tags]
    arrangements = {
        "every block empty": [f"<{tag}></{tag}>" for tag in tags],
        "the blocks in the other order": blocks[::-1],
        "every block twice": blocks * 2,
        "only the first block": blocks[:1],
        "only the last block": blocks[-1:],
        "text around the blocks": [word, *blocks, word],
        "the last block never closed": [*blocks[:-1], *(f"<{tag}>{word}" for tag in tags[-1:])],
        "the blocks inside each other": [*(f"<{tag}>" for tag in tags), word, *(f"</{tag}>" for tag in tags[::-1])],
    }
    for label, pieces in arrangements.items() if tags else ():
        probe = BLOCKS(Code.FAILS_OPEN, label, Relation.ARBITRARY if case.is_one_word else Relation.MALFORMED)
        yield from ((probe, gap.join(pieces)) for gap in ("", "\n"))


def repeated(case: Case, text: str) -> Replies:
    """For an answer that is one or more blocks of a kind, such as calls."""
    tag = _TAG.match(text.strip())
    blocks = re.findall(rf"(?s)<{tag[1]}>.*?</{tag[1]}>", text) if tag else []
    if not blocks or tag is None or not text.rstrip().endswith(blocks[-1]):
        return
    gap = text[text.index(blocks[0]) + len(blocks[0]) :].partition("<")[0] if len(blocks) > 1 else "\n"
    broken = f"{blocks[0][: max(tag.end(), len(blocks[0]) // 2)]}</{tag[1]}>"
    others = [
        (Code.EXTRA_PARTS, "with a malformed block added", Relation.EDITED, [*blocks, broken]),
        (Code.EXTRA_PARTS, "with a block repeated", Relation.EDITED, [*blocks, blocks[-1]]),
    ]
    if len(set(blocks)) > 1:
        others.append((Code.MISSING_PARTS, "without its last block", Relation.EDITED, blocks[:-1]))
        order = (Code.SECOND_ANSWER_REFUSED, Relation.RESTYLED) if case.cues.order_is_free else None
        code, relation = order or (Code.COLLISION, Relation.REORDERED)
        others.append((code, "with its blocks in the other order", relation, blocks[::-1]))
    for code, done, relation, changed in others:
        yield BLOCKS(code, f"the reference {done}", relation), case.format.wrap(gap.join(changed))
