import os
import sys

# `python -m` puts the current folder first on the path, where a project's own yaml.py would be run in place of PyYAML.
if not sys.flags.safe_path and sys.path[:1] == [os.getcwd()]:  # noqa: PTH109
    del sys.path[0]

from datalineage.cli import main

main()
