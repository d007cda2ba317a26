"""What Harbor needs to run a job here with no model and no containers. It runs in Harbor's interpreter."""

import re
import shutil
import subprocess
from pathlib import Path

from harbor.agents.base import BaseAgent
from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities
from harbor.models.trajectories import Agent, Step, ToolCall, Trajectory

OWN_PATH = re.compile(r"(?<![\w/.])/(?=(?:app|logs|tests)\b)")
ANY_PATH = re.compile(r"(?<![\w/.])/(?!dev/null|bin/bash)")


class Scratch(BaseEnvironment):
    """/app, /logs and /tests are folders inside the trial's own."""

    @staticmethod
    def type():
        return "scratch-for-tests"

    @property
    def capabilities(self):
        return EnvironmentCapabilities()

    def _validate_definition(self):
        pass

    def _moved(self, text):
        assert not ANY_PATH.search(OWN_PATH.sub("", text)), f"this leaves the scratch folder: {text}"
        return OWN_PATH.sub(f"{self.trial_paths.trial_dir.resolve()}/root/", text)

    async def start(self, force_build):
        await self.exec("mkdir -p /app /logs/agent /logs/verifier /logs/artifacts")

    async def stop(self, delete):
        pass

    async def upload_file(self, source_path, target_path):
        target = Path(self._moved(target_path))
        target.parent.mkdir(parents=True, exist_ok=True)
        text = Path(source_path).read_text()
        target.write_text(self._moved(text) if target.suffix == ".sh" else text)

    async def upload_dir(self, source_dir, target_dir):
        for file in filter(Path.is_file, Path(source_dir).rglob("*")):
            await self.upload_file(file, f"{target_dir}/{file.relative_to(source_dir)}")

    async def download_file(self, source_path, target_path):
        shutil.copy(self._moved(source_path), target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self._moved(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        done = subprocess.run(["bash", "-c", self._moved(command)], capture_output=True, text=True)
        return ExecResult(stdout=done.stdout, stderr=done.stderr, return_code=done.returncode)


class Scripted(BaseAgent):
    """It answers 42, over a trajectory and its continuation."""

    @staticmethod
    def name():
        return "scripted"

    def version(self):
        return "1"

    async def setup(self, environment):
        pass

    async def run(self, instruction, environment, context):
        if "crash" in instruction:
            raise RuntimeError("the agent broke")
        looking, writing = [await self._step(environment, each) for each in ("ls /app", "echo 42 > /app/answer.txt")]
        asked = {"source": "user", "message": instruction}
        self._write("trajectory.json", [asked, looking], "trajectory.cont-1.json")
        copied = [step | {"is_copied_context": True} for step in (asked, looking)]
        self._write("trajectory.cont-1.json", [*copied, writing, {"source": "agent", "message": "Done."}], None)

    async def _step(self, environment, command):
        await environment.exec(command)
        call = ToolCall(tool_call_id="1", function_name="shell", arguments={"command": command})
        return {"source": "agent", "message": "Working.", "reasoning_content": f"Try {command}", "tool_calls": [call]}

    def _write(self, name, steps, continued):
        trajectory = Trajectory(
            session_id="session",
            agent=Agent(name=self.name(), version=self.version()),
            steps=[Step(step_id=number, **step) for number, step in enumerate(steps, 1)],
            continued_trajectory_ref=continued,
        )
        (self.logs_dir / name).write_text(trajectory.model_dump_json(exclude_none=True))
