"""The `footnote` command. `target` hands work to the running service (`remote`), or does it here (`local`)."""
