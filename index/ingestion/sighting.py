from index.ingestion.surveying.sighting import Memory

__all__ = ["Memory"]
