"""Private. Containers, through the command line of podman or Docker."""
