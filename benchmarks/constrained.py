"""A model for the discharge environment. Left free, a small one writes prose until it is cut off, and makes no call.

So its server holds each reply to one call, of a tool that needs at most one argument.
"""

import json
import os

import openai

ARGUMENTS = {"read_document": "name", "stop_drug": "drug", "write_note": "text"}
TURN = {
    "type": "object",
    "properties": {
        "tool": {"enum": ["read_chart", "list_documents", *ARGUMENTS, "DONE"]},
        "value": {"type": "string", "maxLength": 60},
    },
    "required": ["tool", "value"],
}


def one_call(messages):
    form = {"type": "json_schema", "json_schema": {"name": "turn", "schema": TURN}}
    reply = openai.chat.completions.create(
        model=os.environ["SERVED_MODEL"], messages=messages, max_tokens=96, temperature=1, response_format=form
    )
    turn = json.loads(reply.choices[0].message.content)
    tool = turn["tool"]
    argument = f" {json.dumps({ARGUMENTS[tool]: turn['value']})}" if tool in ARGUMENTS else ""
    return tool if tool == "DONE" else f"CALL: {tool}{argument}"
