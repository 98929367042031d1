"""What the pages for documents share: an editor's rights, the form of properties, and uploads."""
