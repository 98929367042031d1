"""What every chat service needs, written once. docs/channels.md says how to add a service."""
