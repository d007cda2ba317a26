"""Private. reasoning-gym's datasets, which bring their own tasks."""
