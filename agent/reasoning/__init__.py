"""Answering with a language model: prompts, the calls, and the loop around them."""
