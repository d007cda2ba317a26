"""Scripted judges: functions from chat messages to a reply."""

import json


def asked(messages):
    """The fields of the prompt, by name."""
    lines = (line.partition(": ") for line in messages[-1]["content"].split("\n"))
    return {name.lower(): json.loads(text) for name, _, text in lines if text.startswith('"')}


def scripted(met="yes", quote="", confirms="yes", name="scripted", seen=None):
    """It takes any answer but its first for the passage that it is to confirm."""
    answers = []

    def judge(messages):
        fields = asked(messages)
        answers.append(fields["answer"])
        if seen is not None:
            seen.append(fields)
        return json.dumps({"quote": quote, "met": met if answers[-1] == answers[0] else confirms})

    judge.__name__ = name
    return judge
