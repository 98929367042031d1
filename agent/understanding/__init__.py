"""What a message asks for, as far as code can tell."""
