from index.storable import storable

__all__ = ["storable"]
