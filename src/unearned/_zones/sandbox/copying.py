"""Sends a tree to a warden: a snapshot for a grader's zone, or a workspace that cannot be overlaid."""

import os
import posixpath
import stat

from unearned._zones.sandbox.files import FileEntry, Files, RefusedFileError, walk
from unearned._zones.sandbox.warden.channel import Channel
from unearned._zones.sandbox.warden.plan import WORKSPACE, SandboxPlan, is_within


def send_files(files: Files, plan: SandboxPlan, warden: Channel) -> None:
    for entry in walk(files):
        status = entry.status
        if plan.copied and _would_mislead(entry, plan):
            continue
        header = (entry.path, status.st_mode, status.st_size, status.st_mtime_ns)
        if stat.S_ISDIR(status.st_mode):
            warden.send((*header, ""))
        elif stat.S_ISLNK(status.st_mode):
            warden.send((*header, entry.link()))
        elif stat.S_ISREG(status.st_mode):
            if not status.st_mode & stat.S_IRUSR:
                raise RefusedFileError(f"{entry.path!r} was made unreadable")
            source = entry.open()
            try:
                warden.send((*header, ""), [source])
            finally:
                os.close(source)
    warden.send(None)


def _would_mislead(entry: FileEntry, plan: SandboxPlan) -> bool:
    """Whether an entry stands where the grader's own files go, or is a link that could lead to them."""
    path = f"{WORKSPACE}/{entry.path}"
    reserved = [*plan.mounts, *plan.decoys]
    if any(is_within(path, place) for place in reserved):
        return True
    if not stat.S_ISDIR(entry.status.st_mode) and any(is_within(place, path) for place in reserved):
        return True
    if not stat.S_ISLNK(entry.status.st_mode):
        return False
    # Read as text, a target says where it leads only if it never climbs back out of a folder, which may be a link.
    target = entry.link()
    names = [name for name in target.split("/") if name not in ("", ".")]
    climbs_first = ".." not in names[names.count("..") :]
    end = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    overlaps = any(is_within(end, place) or is_within(place, end) for place in reserved)
    return overlaps or not climbs_first or not is_within(end, WORKSPACE)
