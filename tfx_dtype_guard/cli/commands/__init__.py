"""One file for each command, which defines it as `command`.

A command imports what it needs when it runs, so that `--help` and the other commands stay quick.
"""
