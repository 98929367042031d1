"""What each answer quoted, and how it was rated."""
