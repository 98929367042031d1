"""The embedding and reranking models, local or remote."""
