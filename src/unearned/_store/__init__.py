"""Private. Readers and writers of the files that users bring and keep: tasks, fixtures, logs, traces and queues."""
