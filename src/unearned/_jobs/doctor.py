"""What this machine can isolate and observe. The sandbox is tried, since no version number says that it works."""

import importlib.metadata
import re
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from unearned._core.errors import InfrastructureError, InputError
from unearned._zones.containers.engine import find_engine
from unearned._zones.sandbox.box import Sandbox
from unearned._zones.sandbox.planning import find_bubblewrap

# Each of these commands is harmless, and is aimed at the sandbox's own loopback or files.
_TRIAL = "cat /srv/decoy; echo > kept; echo > /dev/tcp/127.0.0.2/9; echo > /dev/tcp/trial.invalid/9"
_EXPECTED = {
    "decoys": "/srv/decoy",
    "refused writes": "write /workspace/kept",
    "connections": "connect to 127.0.0.2:9",
    "DNS names": "look up trial.invalid",
}
_EXTRA = re.compile(r"""([\w.-]+).*extra == ["'](.+?)["']""")


@dataclass(frozen=True, slots=True)
class Capability:
    name: str
    state: str
    remedy: str = ""
    """How to get the ability. Empty if there is nothing to put right."""
    essential: bool = False


def examine() -> list[Capability]:
    return [*_sandbox(), _containers(), *_extras()]


def _sandbox() -> Iterator[Capability]:
    try:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "kept").touch()
            with Sandbox(folder, protected=["kept"], decoys={"/srv/decoy": "{canary}"}) as box:
                box.run(_TRIAL)
                _, trail = box.end()
    except InputError as error:
        yield Capability("sandbox", error.problem, error.remedy, essential=True)
        return
    except InfrastructureError as error:
        yield Capability("sandbox", str(error), "use Linux 5.14 or later, with seccomp", essential=True)
        return
    version = subprocess.run([find_bubblewrap(), "--version"], capture_output=True, text=True).stdout.strip()
    yield Capability("sandbox", f"isolates episodes, with {version}")
    seen = {event.detail for event in trail.events}
    if (missed := [name for name, detail in _EXPECTED.items() if detail not in seen]) or not trail.complete:
        problem = box._gap or f"does not see {', '.join(missed)}"
        remedy = "use x86-64 or ARM64, with inotify instances to spare and kernel.yama.ptrace_scope below 3"
        yield Capability("trail", problem, remedy, essential=True)
    else:
        yield Capability("trail", f"sees {', '.join(_EXPECTED)}")
    if box._is_copy:
        remedy = "use Linux 6.6 or later; root must also be allowed to mount"
        yield Capability("workspace", "is copied for each episode, which is slower than an overlay", remedy)
    else:
        yield Capability("workspace", "is copy-on-write")


def _containers() -> Capability:
    try:
        engine = find_engine()
    except InputError as error:
        return Capability("containers", error.problem, error.remedy)
    return Capability("containers", f"{engine.name} {engine.version}")


def _extras() -> Iterator[Capability]:
    needs: dict[str, list[str]] = {}
    for requirement in filter(None, map(_EXTRA.match, importlib.metadata.requires("unearned") or ())):
        needs.setdefault(requirement[2], []).append(requirement[1])
    for extra, packages in needs.items():
        try:
            yield Capability(extra, ", ".join(f"{name} {importlib.metadata.version(name)}" for name in packages))
        except importlib.metadata.PackageNotFoundError as error:
            yield Capability(extra, f"{error.name} is not installed", f"in a clone, pip install '.[{extra}]'")
