"""Charts of frames, which ask for columns by name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from datalineage.engine.dialects import words
from datalineage.sources.python.evaluator.values import Call, Model, Unknown, is_known, leaves
from datalineage.sources.python.frames.columns import Column, columns
from datalineage.sources.python.frames.table import Table

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

# The keywords that name columns. Only plotly's `color` is one of them.
_KEYWORDS = {
    "pandas": words("x y column by"),
    "seaborn": words("x y hue row col size style weights units vars x_vars y_vars x_partial y_partial"),
    "matplotlib": words("x y height"),
    "plotly": words(
        "x y z r theta a b c color size symbol text values names parents ids path base lat lon locations dimensions "
        "facet_row facet_col hover_name hover_data custom_data line_group line_dash pattern_shape x_start x_end "
        "error_x error_y error_z error_x_minus error_y_minus error_z_minus animation_frame animation_group"
    ),
}
# Each of these says all that is drawn. Without one, a chart draws every column.
_COMPLETE = ({"x", "y"}, {"x_start", "x_end"}, {"x_vars", "y_vars"}, {"lat", "lon"}, {"r", "theta"})
_ENOUGH = words("column vars names values path dimensions locations")
_WIDE = words("line area bar scatter funnel")


def plotted(machine: Machine, package: str, function: str, call: Call) -> Any:
    given = {key: own for key, own in call.kwargs.items() if key in _KEYWORDS[package] and own is not None}
    if package == "plotly":
        given |= dict(zip("xy", call.args[1:], strict=False))
    chosen = list(leaves([list(own) if isinstance(own, dict) else own for own in given.values()]))
    one_axis = {"x", "y"} if package != "pandas" and function not in _WIDE else {"y"}
    is_complete = any(own <= given.keys() for own in _COMPLETE) or bool(given.keys() & {*_ENOUGH, *one_axis})
    for own in call.values():
        if not isinstance(own, Table) or getattr(own, "only", None):
            machine.show(own)
            continue
        names = [name for name in chosen if is_known(name)]
        # Other strings may be columns too, as a scatter's `c` and `s` are, or else colours and labels.
        others = [*(call.kwargs.get(key) for key in ("c", "s", "C", "xerr", "yerr")), *call.args]
        maybe = [name for name in leaves(others) if is_known(name) and name not in names]
        if is_complete and names and all(is_known(name) or isinstance(name, Column) for name in chosen):
            drawn = own.padded(machine, maybe) if maybe else own
            drawn.project(machine, columns(machine, list(dict.fromkeys([*own.index, *names, *maybe])))).show(machine)
        else:
            own.mention(machine, names).show(machine)
    return Unknown("plot")


class Plot(Model):
    """pandas' `df.plot`, which is called, or has a method for each kind of chart."""

    label = "plot"

    def __init__(self, table: Table) -> None:
        self.table = table

    def call(self, machine: Machine, call: Call) -> Any:
        return self.method(machine, "plot", call)

    def method(self, machine: Machine, name: str, call: Call) -> Any:
        places = ("by",) if name in ("hist", "box") else () if name in ("pie", "kde", "density") else ("x", "y")
        return drawn_by(machine, self.table, call, places)


def drawn_by(machine: Machine, table: Table, call: Call, places: tuple[str, ...] = ("column", "by")) -> Any:
    """`places` are the keywords that may be given by position."""
    return plotted(machine, "pandas", "", Call([table], dict(zip(places, call.args, strict=False)) | call.kwargs))
