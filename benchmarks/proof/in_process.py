"""What TRL's accuracy_reward runs in its child process, for an audit that need not restart that child after a stall."""

from trl.rewards.accuracy_rewards import _grade


def reward(response, reference):
    return _grade(reference, response)[0]
