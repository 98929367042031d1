"""A file's bytes become blocks: headings, paragraphs, list items and table rows."""
