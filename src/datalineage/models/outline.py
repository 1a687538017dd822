"""The graph as a catalog sees it: datasets, and the jobs that read and write them. It holds no code."""

from dataclasses import dataclass

from datalineage.models.assets import Asset, Role
from datalineage.models.places import Gap


@dataclass(frozen=True, slots=True, eq=False)
class Dataset:
    """`parts` are its name in the warehouse, or a file's location alone."""

    asset: Asset
    parts: tuple[str, ...]
    dialect: str
    is_file: bool = False
    is_view: bool = False


@dataclass(frozen=True, slots=True)
class Source:
    """With no `column`, only the dataset is known to matter, as for `count(*)`."""

    dataset: Dataset
    column: str = ""
    roles: tuple[Role, ...] = ()


@dataclass(frozen=True, slots=True)
class Written:
    """What one job puts into a dataset. `rows` decide which rows, and `others` reach no result.

    A column with no sources is a constant, and one that is left out is not known. If the job `defines` the dataset,
    the dataset has the columns that the job gives it. Unless it is `complete`, there may be other sources.
    """

    dataset: Dataset
    columns: dict[str, tuple[Source, ...]]
    rows: tuple[Source, ...]
    others: tuple[Source, ...]
    defines: bool
    complete: bool


@dataclass(frozen=True, slots=True)
class Process:
    """A job, or the code that builds one table. `others` are the sources that reach none of its `outputs`.

    With `gaps`, it may read more than is listed, or even `anything`.
    If it reads `by_name`, its sources are just the columns that its code names, and none comes through a star.
    """

    name: str
    asset: Asset
    inputs: tuple[Dataset, ...]
    outputs: tuple[Written, ...]
    others: tuple[Source, ...]
    gaps: tuple[Gap, ...]
    anything: bool
    by_name: bool


@dataclass(frozen=True, slots=True)
class Outline:
    datasets: tuple[Dataset, ...]
    processes: tuple[Process, ...]
