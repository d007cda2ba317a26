"""Private. The targets: functions, tool environments and container tasks."""
