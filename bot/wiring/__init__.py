"""The one place that builds objects from settings. `core.open_footnote` calls the other modules here."""
