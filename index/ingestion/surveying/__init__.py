"""What a source holds, and what its rule files say about each file."""
