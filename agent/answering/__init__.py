"""From what search found to a quoted, cited answer, or a refusal."""
