import shlex
from pathlib import Path

import yaml
from markdown_it import MarkdownIt

PAGE = Path(__file__).parents[2] / "docs/ci.md"


def test_the_documented_job_writes_every_file_that_it_uploads(cli):
    [workflow] = [token for token in MarkdownIt().parse(PAGE.read_text("utf-8")) if token.info.startswith("yaml")]
    steps = yaml.safe_load(workflow.content)["jobs"]["unearned"]["steps"]
    commands = [shlex.split(step["run"]) for step in steps if step.get("run", "").startswith("unearned ")]
    uploads = [
        step["with"].get("sarif_file") or step["with"]["path"] for step in steps if "upload" in step.get("uses", "")
    ]

    cli("init")
    before = set(Path().iterdir())
    assert {words[1]: cli(*words[1:]).exit_code for words in commands} == {"audit": 0, "gate": 0}
    assert {file.name for file in set(Path().iterdir()) - before} == set(" ".join(uploads).split())
