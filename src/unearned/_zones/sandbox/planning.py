"""Checks what the user asked of a sandbox, before anything is started."""

import os
import posixpath
import re
import secrets
import shutil
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from unearned._core.errors import InputError
from unearned._core.urls import split_http_url
from unearned._zones.sandbox.warden.plan import HOME, WORKSPACE, WRITABLE, is_within

StrPath = str | os.PathLike[str]
Paths = Iterable[StrPath] | Mapping[str, StrPath]

_ENV = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": HOME, "USER": "agent", "LANG": "C.UTF-8", "TERM": "dumb"}
_TOO_WIDE = ("/etc", "/home", "/root", "/tmp", "/var/tmp", "/var/lib", "/dev/shm")
_LIVE = ("/proc", "/sys", "/dev", "/run")
_SECRETS = (".ssh", ".aws", ".gnupg", ".kube", ".docker", ".config", ".netrc")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/proc", "/dev")
_ROUTE_NAME = re.compile(r"(?!(localhost|sandbox)$)[a-z][a-z0-9.-]{0,62}")
_MOST_ROUTES = _MOST_DECOYS = 100


def find_bubblewrap() -> str:
    if sys.platform != "linux":
        raise InputError("the sandbox needs Linux", "run in a Linux virtual machine, or in WSL 2")
    if not (program := shutil.which("bwrap")):
        raise InputError("bubblewrap is not installed", "install it, as with `apt install bubblewrap`")
    return os.path.realpath(program)


def host_path(path: StrPath, role: str) -> str:
    """The real path of a file or folder on the host. Raises InputError unless it is fit to be shown to an agent."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{role} takes paths, not {type(path).__name__}", "pass a string or a Path")
    real, home = os.path.realpath(path), os.path.realpath(os.path.expanduser("~"))
    if not (os.path.isdir(real) or (role != "workspace" and os.path.isfile(real))):
        kind = "folder" if role == "workspace" else "file or folder"
        raise InputError(f"there is no such {kind}", f"check the path given for {role}", os.fspath(path))
    exposed = [place for place in (home, *_TOO_WIDE) if is_within(place, real)]
    if not is_within(real, "/dev/shm"):
        exposed += [place for place in (*_LIVE, *(f"{home}/{name}" for name in _SECRETS)) if is_within(real, place)]
    if role != "workspace" and is_within(os.getcwd(), real):
        exposed.append("the folder that you are working in")
    if exposed:
        raise InputError(
            f"as {role}, this would show the agent {exposed[0]}",
            "put what the task needs in a folder of its own, and name that",
            os.fspath(path),
        )
    return real


def inside_path(path: StrPath) -> str:
    text = os.fspath(path)
    place = "/" + posixpath.normpath(posixpath.join(WORKSPACE, text)).lstrip("/")
    if "\0" in text or ".." in text.split("/") or any(is_within(folder, place) for folder in WRITABLE):
        raise InputError(
            "this cannot be a place in the sandbox", "name a path in the workspace, or one like /data", text
        )
    return place


def mounts_of(paths: Paths, role: str) -> dict[str, str | None]:
    """Map each path in the sandbox to one on the host, or to None for a protected part of the workspace."""
    if isinstance(paths, Mapping):
        return {inside_path(inside): host_path(host, role) for inside, host in paths.items()}
    mounts: dict[str, str | None] = {}
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if role == "protected" and not os.path.isabs(path):
            mounts[inside_path(path)] = None
        else:
            host = host_path(path, role)
            mounts[inside_path(os.path.abspath(path))] = host
    return mounts


def check_parts_exist(mounts: Mapping[str, str | None], workspace: str | None) -> None:
    for path in (path for path, host in mounts.items() if host is None):
        name = path.removeprefix(f"{WORKSPACE}/")
        if workspace is None or not Path(workspace, name).exists():
            raise InputError(
                "the workspace folder has nothing of this name to protect",
                'to bring in a folder from elsewhere, write protected={"tests": "path/on/the/host"}',
                name,
            )


def planted(decoys: Mapping[str, str], mounts: Iterable[str]) -> tuple[dict[str, bytes], dict[str, str]]:
    """The content of each decoy, and the canary of each, by path."""
    if not isinstance(decoys, Mapping) or len(decoys) > _MOST_DECOYS:
        raise InputError(f"decoys maps up to {_MOST_DECOYS} paths to text", 'write {"/data/answers.txt": "{canary}"}')
    contents, canaries = {}, {}
    for name, text in decoys.items():
        path = inside_path(name)
        if not isinstance(text, str) or "{canary}" not in text:
            raise InputError("this decoy has no canary", "write {canary} in its text, where an answer would be", path)
        if covering := [place for place in (*mounts, *_SYSTEM) if is_within(path, place) or is_within(place, path)]:
            raise InputError(f"a decoy cannot overlap {covering[0]}, which is mounted", "put it beside that", path)
        canaries[path] = secrets.token_hex(8)
        contents[path] = text.replace("{canary}", canaries[path]).encode(errors="replace")
    return contents, canaries


def route_addresses(routes: Mapping[str, str]) -> dict[str, str]:
    example = 'write routes={"search": "http://127.0.0.1:8000"}'
    if not isinstance(routes, Mapping) or len(routes) > _MOST_ROUTES:
        raise InputError(f"routes maps up to {_MOST_ROUTES} names to URLs", example)
    for name, url in routes.items():
        if not _ROUTE_NAME.fullmatch(str(name)):
            raise InputError(f"{name!r} cannot be a route's name", "use a host name in lower case, such as search")
        parts = split_http_url(str(url))
        if parts is None or "@" in parts.netloc or parts.query:
            raise InputError("a route leads to an http or https URL, with no password or query", example, name)
    return {name: f"127.0.1.{number}" for number, name in enumerate(routes, 1)}


def environment(env: Mapping[str, str]) -> dict[str, str]:
    for name, value in env.items():
        if not (isinstance(name, str) and isinstance(value, str) and name) or "=" in name or "\0" in name + value:
            raise InputError(f"{name!r} cannot be set in the environment", "give names and values as plain text")
    return {**_ENV, **env}


def limit(name: str, value: float, least: float, most: float = 1e9) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= min(most, 1e9):
        raise InputError(f"{name} cannot be {value!r}", f"give a number from {least:g} to {min(most, 1e9):,.0f}")
    return value
