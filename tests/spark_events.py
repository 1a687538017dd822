"""Small Spark event logs, made up."""

import json

SQL = "org.apache.spark.sql.execution.ui.SparkListener"
START = {"Event": "SparkListenerApplicationStart", "App Name": "nightly", "App ID": "app-1", "Timestamp": 1_000}
END = {"Event": "SparkListenerApplicationEnd", "Timestamp": 9_000}


def lines(*events):
    return "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events).encode()


def application(*events):
    return lines(START, *events, END)


def query(number, plan, root=None, error=""):
    start = {"executionId": number, "rootExecutionId": number if root is None else root, "time": 2_000}
    return (
        {"Event": f"{SQL}SQLExecutionStart", "physicalPlanDescription": plan} | start,
        {"Event": f"{SQL}SQLExecutionEnd", "executionId": number, "time": 3_000, "errorMessage": error},
    )


def formatted(*blocks):
    """A plan in which each node reads the one before it."""
    titles = [f"{block.splitlines()[0]} ({number})" for number, block in enumerate(blocks, 1)]
    outline = [f"{'   ' * (depth - 1)}+- {title}" if depth else title for depth, title in enumerate(titles[::-1])]
    numbered = (f"({number}) {block}" for number, block in enumerate(blocks, 1))
    return "== Physical Plan ==\n" + "\n".join(outline) + "\n\n\n" + "\n\n".join(numbered) + "\n\n"
