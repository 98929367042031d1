"""What the language model may ask for."""
