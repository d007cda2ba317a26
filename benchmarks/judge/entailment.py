"""An entailment model in a judge's seat: `--judge benchmarks/judge/entailment.py:judge`. It needs transformers.

It cannot write, so it picks the sentence that best entails the criterion, and gives that as its quote.
"""

import json
import re
from functools import cache

NAME = "facebook/bart-large-mnli"
ENTAILED = 0.5


def judge(messages):
    lines = (line.partition(": ") for line in messages[-1]["content"].split("\n"))
    asked = {name: json.loads(text) for name, _, text in lines if text.startswith('"')}
    criterion, whole = asked["Criterion"], asked["Answer"]
    if not entails(whole, criterion):
        return json.dumps({"met": False})
    best = max(re.split(r"(?<=[.!?])\s+|\n+", whole), key=lambda sentence: entailment(sentence, criterion))
    return json.dumps({"quote": best if entails(best, criterion) else whole, "met": True})


def entails(text, criterion):
    return entailment(text, criterion) > ENTAILED


def hypothesis(criterion):
    """The model was trained on statements of fact, and a criterion is about a text."""
    criterion = criterion.rstrip(".")
    if found := re.fullmatch(r"(?:\w+ ){1,5}?(that|why) (.+)", criterion):
        return f"{found[2][0].upper()}{found[2][1:]}{' because of something' if found[1] == 'why' else ''}."
    if re.match(r"(?!This\b)[A-Z][a-z]+s\b", criterion):
        return f"The text {criterion[0].lower()}{criterion[1:]}."
    return f"{criterion}."


@cache
def entailment(text, criterion):
    import torch

    tokenizer, model = _loaded()
    with torch.inference_mode():
        logits = model(**tokenizer(text, hypothesis(criterion), return_tensors="pt")).logits[0]
    return float(logits.softmax(0)[model.config.label2id["entailment"]])


@cache
def _loaded():
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    return AutoTokenizer.from_pretrained(NAME), AutoModelForSequenceClassification.from_pretrained(NAME)
