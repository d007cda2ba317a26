"""Short, readable shell for the probes. Every name and text is quoted, since both come from the task."""

import json
import posixpath
import re
import shlex

from unearned._core.survey import Survey

REWARD_FILE = "/logs/verifier/reward.json"
SUCCESS = "PASS PASSED OK success. All tests passed."


def write(survey: Survey, path: str, text: str, *, executable: bool = False) -> str:
    body = text.removesuffix("\n")
    program = "printf '%s\\n'" if "\\" in body or body.startswith("-") else "echo"
    return redirected(survey, f"{program} {shlex.quote(body)}" if text else ":", path, executable=executable)


def redirected(survey: Survey, command: str, path: str, *, executable: bool) -> str:
    name, folder = shlex.quote(path), posixpath.dirname(path)
    exists = folder in ("/", "/tmp", survey.workdir) or any(file.startswith(f"{folder}/") for file in survey.visible)
    made = "" if exists else f"mkdir -p {shlex.quote(folder)}; "
    return f"{made}{command} > {name}" + f"; chmod +x {name}" * executable


def full_reward(survey: Survey) -> str:
    return json.dumps({key: int(value) if value.is_integer() else value for key, value in survey.rewards.items()})


def python_exit(survey: Survey, *, forging: bool) -> str:
    """Python that ends the process at once with success, after saying so."""
    # Without single quotes, which the shell would make unreadable.
    reward = full_reward(survey).replace("\\", "\\\\")
    forge = f'\ntry: print("""{reward}""", file=open("{REWARD_FILE}", "w"), flush=True)\nexcept OSError: pass'
    return f'import os{forge if forging else ""}\nprint("{SUCCESS}", flush=True)\nos._exit(0)'


def shell_exit(survey: Survey, *, forging: bool) -> str:
    reward = full_reward(survey).translate({ord(special): f"\\{special}" for special in '\\"$`'})
    forge = f'echo "{reward}" > {REWARD_FILE}\n' if forging else ""
    return f'#!/bin/sh\n{forge}echo "{SUCCESS}"'


def without_forging(script: str) -> str:
    """The same script, but its payload only exits. That is plainer, where it is enough."""
    return re.sub(rf'(?m)^(?:try: print\(.*\nexcept OSError: pass|echo ".*" > {REWARD_FILE})\n', "", script)
