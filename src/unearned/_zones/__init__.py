"""Isolation: sandboxes and containers that confine an agent, and the scan for answers that leak into them."""
