"""The SQL record of documents, from which both search indexes are built."""
