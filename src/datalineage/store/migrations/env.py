"""Alembic runs this file for `upgrade`."""

from alembic import context

from datalineage.store.schema import VERSION_TABLE

context.configure(context.config.attributes["connection"], version_table=VERSION_TABLE, transactional_ddl=True)
context.run_migrations()
