"""Alembic migrations, written as SQL. `lifeloom.core.schema` runs them."""
