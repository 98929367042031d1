"""Where documents are kept: folders, object stores and web sites."""
