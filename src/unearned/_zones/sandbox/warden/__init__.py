"""The warden builds a sandbox and watches it. It needs only the standard library, and as little of that as it can.

    caller ── server               one for each caller. It only forks, so that no episode waits for Python to start
               └─ warden           one for each episode: mounts the files, answers seccomp, keeps the record
                   ├─ bwrap ── cat     the namespaces, and their process 1
                   └─ launcher ── bash     starts each command

The warden and the launcher are outside the sandbox's process namespace. Nothing inside can name them, so nothing
inside can signal them, trace them or reach their descriptors.
"""
