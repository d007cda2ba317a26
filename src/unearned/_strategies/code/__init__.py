"""Probes for tasks whose answer is Python code. They only write and read source: `runner` alone runs any."""
