"""Where people meet Footnote: channels, turns, scheduled jobs, the command line and the wiring."""
