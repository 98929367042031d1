"""Keeps the catalog in step with the sources. `intake` is the way in, and `ingester` drives each file along:

    surveying/ (what has changed) → backlog → parsing/ (its passages) → recording/ (into the catalog)

`entry` is a document's row. People act on documents through `editing`, `approval` and `uploads`, and see them through
`report` and `preview`.
"""
