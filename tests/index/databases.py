import pytest

on_both_databases = pytest.mark.parametrize("database", ["sqlite", "postgres"])
