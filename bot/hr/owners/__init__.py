"""What the owners of documents are told: reviews that are due, and files that cannot be used."""
