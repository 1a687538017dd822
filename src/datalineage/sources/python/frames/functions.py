"""The module-level functions of the DataFrame libraries, and the ML libraries that consume frames."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from datalineage.engine.dialects import DIALECTS, words
from datalineage.sources.python.databases import Connection, rules_of, run_query
from datalineage.sources.python.evaluator.values import Call, Model, Unknown, is_known, leaves
from datalineage.sources.python.frames import pandas, polars, spark, spark_io, storage
from datalineage.sources.python.frames.columns import Column, applied, columns
from datalineage.sources.python.frames.table import Table

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

_PANDAS = ("pandas", "geopandas", "pandas_gbq", "modin", "dask", "awswrangler", "cudf")
_QUERIES = words("read_sql read_sql_query read_gbq read_postgis read_database read_database_uri")
_FILES = re.compile(r"(?:read|scan)_(?:csv|parquet|json|ndjson|excel|feather|orc|ipc|delta|avro|table|pickle|file)")
_SESSIONS = words("SparkSession SQLContext HiveContext DatabricksSession")
# They use every column that they are given, and ask for none by name.
_LEARNS = words("fit fit_transform fit_predict partial_fit predict predict_proba score transform train DMatrix Dataset")
_ML_LIBRARIES = (
    "sklearn",
    "xgboost",
    "lightgbm",
    "catboost",
    "torch",
    "tensorflow",
    "keras",
    "statsmodels",
    "pyspark.ml",
)
_PLOT_COLUMNS = ("x", "y", "hue", "row", "col", "size", "style", "facet_row", "facet_col", "values", "names")
_COLUMN_OPTIONS = ("inputCol", "inputCols", "labelCol", "weightCol", "userCol", "itemCol", "ratingCol")


def frame_call(machine: Machine, name: str, call: Call) -> Any:
    package, (module, _, last) = name.partition(".")[0], name.rpartition(".")
    if package in ("pyspark", "snowflake", "delta", "databricks"):
        return _spark(machine, name, module, last, call)
    if package in _PANDAS or package == "polars":
        return _local(machine, "polars" if package == "polars" else "pandas", module, last, call)
    if last == "train_test_split":
        parts = [own.limit(machine, call.kwargs) if isinstance(own, Table) else own for own in call.args]
        return [own for part in parts for own in (part, part)]
    if package in ("seaborn", "plotly", "matplotlib"):
        return _plotted(machine, call)
    if package in ("numpy", "math", "scipy") or (name.startswith(_ML_LIBRARIES) and last not in _LEARNS):
        return _computed(machine, name, call)
    return NotImplemented


def _plotted(machine: Machine, call: Call) -> Any:
    names = [own for own in leaves([call.kwargs.get(key) for key in _PLOT_COLUMNS]) if is_known(own)]
    for own in call.values():
        machine.show(own.project(machine, columns(machine, names)) if isinstance(own, Table) and names else own)
    return Unknown("plot")


def _computed(machine: Machine, name: str, call: Call) -> Any:
    if not any(isinstance(own, Column) or hasattr(own, "as_expression") for own in leaves(call.values())):
        return NotImplemented
    result = applied(machine, name, call.values(), " ".join(call.kwargs))
    owner = result.owner or next(
        (getattr(own, "table", own) for own in call.values() if hasattr(own, "as_expression")), None
    )
    result.used = True
    return Column(machine, result.expr, result.name, result.size, owner)


def _spark(machine: Machine, name: str, module: str, last: str, call: Call) -> Any:
    parts = name.split(".")
    if module.endswith(".functions"):
        return spark.function(machine, last, call)
    if "Window" in parts:
        return spark.Window().method(machine, last, call)
    if not _SESSIONS.isdisjoint(parts) or ("snowpark" in parts and "Session" in parts):
        session = spark_io.Session(DIALECTS["snowflake" if "snowpark" in parts else "spark"])
        return session if last in _SESSIONS else session.method(machine, last, call)
    if "DeltaTable" in parts and last in ("forName", "forPath"):
        return spark_io.DeltaTable(call.get(1, "tableOrViewName", "path"), last == "forPath")
    if module.endswith(".DataFrame") and call.args:  # as `reduce` calls it
        return machine.method(call.args[0], last, Call(call.args[1:], call.kwargs))
    if last in ("StructType", "StructField"):
        return spark_io.Schema.of(last, call)
    if last == "write_pandas" and isinstance(call.get(1, "df"), Table):
        mode = "replace" if call.get(None, "overwrite") and call.get(None, "auto_create_table") else "name"
        storage.save_table(machine, call.get(1, "df"), call.get(2, "table_name"), mode, call.get(4, "schema"))
        return Unknown("result")
    return _Estimator(call) if name.startswith("pyspark.ml.") else NotImplemented


def _local(machine: Machine, library: str, module: str, last: str, call: Call) -> Any:
    first = call.get(
        0, "sql", "query", "query_or_table", "table_name", "path", "source", "filepath_or_buffer", "io", "data", "df"
    )
    if last in _QUERIES or last == "read_sql_table" or _FILES.fullmatch(last):
        return _read(machine, library, last, first, call)
    if last in (
        "DataFrame",
        "LazyFrame",
        "GeoDataFrame",
        "from_pandas",
        "from_arrow",
        "from_records",
        "from_dict",
        "json_normalize",
    ):
        return storage.from_data(machine, library, first, call.get(None, "columns", "schema"))
    if last == "concat":
        diagonal = library == "pandas" or "diagonal" in str(call.get(None, "how"))
        return pandas.concat(machine, call, library, "any" if diagonal else "same")
    if library == "polars":
        return polars.function(machine, last, call) if module == "polars" and last[0].islower() else NotImplemented
    if last in ("NamedAgg", "Grouper"):
        return (call.get(0, "column"), call.get(1, "aggfunc")) if last == "NamedAgg" else call.get(0, "key")
    subject = call.get(0, "left", "data", "frame", "df", "dataframe")
    if isinstance(subject, Table):
        rest = Call(call.args[1:], {key: own for key, own in call.kwargs.items() if own is not subject})
        return subject.method(machine, last, rest)
    return _computed(machine, last, call)


def _read(machine: Machine, library: str, function: str, source: Any, call: Call) -> Any:
    machine.recorder.steer_options(call.kwargs)
    names = call.get(None, "columns", "usecols")
    if function == "read_sql_table" or (function in _QUERIES and is_known(source) and re.fullmatch(r"[\w.-]+", source)):
        table = storage.read_table(
            machine, library, source, call.get(2, "schema") if function == "read_sql_table" else None
        )
    elif function in _QUERIES:
        connection = call.get(1, "con", "connection", "uri")
        rules = connection.rules if isinstance(connection, Connection) else rules_of(connection)
        rules = DIALECTS["bigquery"] if function == "read_gbq" else rules
        table, names = run_query(machine, library, source, rules, call.get(None, "params")), None
    else:
        table = storage.read_files(machine, library, source)
    if not isinstance(table, Table):
        return table
    if given := call.get(None, "names", "new_columns"):
        table = table.relabel(machine, given)
    index = [own for own in leaves(call.get(None, "index_col")) if is_known(own)]
    if names and any(isinstance(own, int) for own in leaves(names)):
        table = table.opaque(machine, "it picks columns by their position", names)
    elif names:
        table = table.project(machine, columns(machine, [*index, *(own for own in leaves(names) if own not in index)]))
    dates = call.get(None, "parse_dates") if function == "read_csv" else None
    if index or isinstance(dates, list):
        table = table.mention(machine, [index, dates if isinstance(dates, list) else None])
        table.index = tuple(index)
    if filters := call.get(None, "filters"):
        conditions = [own for own in filters if isinstance(own, tuple) and own] if isinstance(filters, list) else []
        table = table.where(machine, [columns(machine, [own[0] for own in conditions] or Unknown("filters")), filters])
    if isinstance(table, pandas.PandasTable):
        table.chunked = call.get(None, "chunksize") is not None
    return table


class _Estimator(Model):
    """A stage or a pipeline of Spark ML, which asks for its columns by name."""

    def __init__(self, call: Call) -> None:
        self.call_ = call
        stages = [own for own in leaves(call.values()) if isinstance(own, _Estimator)]
        self.reads: list[Any] = [call.kwargs.get(key) for key in _COLUMN_OPTIONS] + [own.reads for own in stages]
        self.makes: list[Any] = [call.get(None, "outputCol", "outputCols")] + [own.makes for own in stages]

    def origin(self) -> str:
        return self.call_.origin()

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        table = call.get(0, "dataset")
        if not isinstance(table, Table):
            (self.makes if "Output" in name else self.reads).extend(call.args if name.endswith(("Col", "Cols")) else ())
            return self
        machine.recorder.task.job.tags.append("ml")
        made = [own for own in leaves(self.makes) if own is not None]
        read = columns(machine, [own for own in leaves(self.reads) if own is not None and own not in made])
        if not read:  # A saved model, or one whose columns have their default names.
            return table.opaque(machine, "a model takes columns that the code does not name", self, keep=True)
        value = applied(machine, "model", [*read, self])
        if name == "transform":
            return table.assign(machine, [(own, value) for own in (*made, "prediction", "probability")])
        table.project(machine, [value]).show(machine)
        return self


def learned(machine: Machine, name: str, call: Call) -> Any:
    """A frame that feeds a model marks its job as a consumer for ML."""
    if name not in _LEARNS or (result := _computed(machine, name, call)) is NotImplemented:
        return NotImplemented
    if name.startswith(("fit", "predict", "train", "partial_fit")):
        machine.recorder.task.job.tags.append("ml")
        result.show(machine)
    return result
