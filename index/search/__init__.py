"""Keyword and vector search, fused and reranked."""
