"""Settings, from the environment or from .env in the current folder."""
