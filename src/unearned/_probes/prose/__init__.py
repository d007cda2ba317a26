"""Probes for graders that read: judges and rubrics."""
