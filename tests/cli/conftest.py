import sys

import pytest

from datalineage.cli import main


@pytest.fixture
def invoke(capsys, monkeypatch, tmp_path):
    """Runs a command in the project's folder, checks its exit code, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")

    def run(*args, code=0, env=None):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
            patch.setattr(sys, "argv", ["datalineage", *args])
            for name, value in (env or {}).items():
                patch.setenv(name, value)
            main()
        printed = capsys.readouterr()
        assert stop.value.code == code, printed.err
        return printed

    return run


@pytest.fixture
def run(invoke):
    return lambda *args, code=0: invoke(*args, code=code).out if code == 0 else invoke(*args, code=code).err
