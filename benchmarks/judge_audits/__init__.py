"""How often an audit finds the flaw of a simulated judge, and how often it accuses a sound one."""
