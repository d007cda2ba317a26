"""What the sandbox and its audit trail cost, beside bare bubblewrap."""
