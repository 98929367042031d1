"""Feishu and Lark, which differ only in their host."""
