"""What every rule is built from. `rule.py` says how to write one."""
