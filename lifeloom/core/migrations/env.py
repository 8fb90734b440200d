"""Alembic's entry point. All pending revisions apply in the caller's one transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
