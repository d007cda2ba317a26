"""Private. reasoning-gym's datasets, which bring their own tasks."""

from unearned._frameworks.reasoning_gym.target import ReasoningGymTarget, dataset_names

__all__ = ["ReasoningGymTarget", "dataset_names"]
