"""Each format of the store, as a step from the one before. A step that has been released is never edited."""

from pathlib import Path
from threading import Lock

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

# Alembic keeps the running migration in module globals.
_RUNNING = Lock()


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def revisions() -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()]


def upgrade(connection: Connection) -> None:
    """Inside the caller's transaction, so that it is done whole or not at all."""
    config = _config()
    config.attributes["connection"] = connection
    with _RUNNING:
        command.upgrade(config, "head")
