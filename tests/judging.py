"""Scripted judges: functions from chat messages to a reply."""

import json


def asked(messages):
    """The fields of the prompt, by name."""
    lines = (line.partition(": ") for line in messages[-1]["content"].split("\n"))
    return {name.lower(): json.loads(text) for name, _, text in lines if text.startswith('"')}


def scripted(met="yes", quote="", confirms="yes", name="scripted", seen=None):
    def judge(messages):
        fields = asked(messages)
        if seen is not None:
            seen.append(fields)
        return json.dumps({"met": confirms} if "passage" in fields else {"quote": quote, "met": met})

    judge.__name__ = name
    return judge
