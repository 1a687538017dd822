"""PostgreSQL's catalog. Reflection would lose the types that SQLAlchemy lacks, and cannot tell a partition."""

from collections import defaultdict
from collections.abc import Sequence

from datalineage.sources.observed.catalog.listing import Kind, Listing, query_of
from datalineage.warehouse.connect import SqlAlchemyWarehouse, WarehouseError

_KINDS: dict[str, Kind] = {"v": "view", "m": "materialized view"}
_SCHEMAS = """
select nspname, oid from pg_catalog.pg_namespace
where nspname !~ '^(pg_|_timescaledb_|timescaledb_(information|experimental)$|information_schema$)'"""
# A partition is left out, unless a view reads it: that view depends on the whole table's columns.
_RELATIONS = """
select c.oid, pg_catalog.current_database(), n.nspname, c.relname, c.relkind::text, d.description, (
    select pg_catalog.format('%I.%I', pn.nspname, p.relname)
    from pg_catalog.pg_class p join pg_catalog.pg_namespace pn on pn.oid = p.relnamespace
    where c.relispartition and p.oid = pg_catalog.pg_partition_root(c.oid))
from pg_catalog.pg_class c
join pg_catalog.pg_namespace n on n.oid = c.relnamespace
left join pg_catalog.pg_description d on d.objoid = c.oid and d.classoid = c.tableoid and d.objsubid = 0
where c.relkind in ('r', 'p', 'f', 'v', 'm') and n.oid in ({schemas})
and c.oid not in (
    select objid from pg_catalog.pg_depend where deptype = 'e' and classid = 'pg_catalog.pg_class'::regclass)
and (not c.relispartition or c.oid in (
    select refobjid from pg_catalog.pg_depend where classid = 'pg_catalog.pg_rewrite'::regclass))"""
_COLUMNS = """
select a.attrelid, a.attname, pg_catalog.format_type(a.atttypid, a.atttypmod)
from pg_catalog.pg_attribute a join pg_catalog.pg_class c on c.oid = a.attrelid
where a.attnum > 0 and not a.attisdropped and c.relkind in ('r', 'p', 'f', 'v', 'm') and c.relnamespace in ({schemas})
order by a.attrelid, a.attnum"""
_CALLS = r"""
select distinct r.ev_class, p.proname
from pg_catalog.pg_rewrite r
join pg_catalog.pg_depend d on d.classid = r.tableoid and d.objid = r.oid
join pg_catalog.pg_proc p on d.refclassid = p.tableoid and d.refobjid = p.oid
where (p.prosrc ~* '\mfrom\M' or p.prosrc = '')
and not exists (select from pg_catalog.pg_depend e where e.classid = p.tableoid and e.objid = p.oid and deptype = 'e')
order by 1, 2"""
# With no search path, every table is printed with its schema.
_SETTINGS = "select pg_catalog.set_config('search_path', '', true), pg_catalog.set_config('lock_timeout', '1s', true)"
_DEFINITIONS = "select oid, pg_catalog.pg_get_viewdef(oid) from pg_catalog.pg_class where oid in ({views})"
# Printing a view locks its tables until the transaction ends, and the server has room for only so many locks.
_VIEWS_AT_ONCE = 100


def list_postgres(warehouse: SqlAlchemyWarehouse, listing: Listing) -> None:
    numbers = dict(warehouse.rows(_SCHEMAS))
    schemas = ", ".join(str(numbers[name]) for name in listing.choose(numbers)) or "0"
    relations = list(warehouse.rows(_RELATIONS.format(schemas=schemas)))
    columns = defaultdict(list)
    for oid, column, type_ in warehouse.rows(_COLUMNS.format(schemas=schemas)):
        columns[oid].append((column, type_))
    views = [row[0] for row in relations if row[4] in _KINDS]
    names = {oid: (database, schema, table) for oid, database, schema, table, *_ in relations}
    for view, function in warehouse.rows(_CALLS):
        if view in names:
            listing.calls(names[view], function)
    definitions: dict[int, str] = {}
    for start in range(0, len(views), _VIEWS_AT_ONCE):
        definitions |= _definitions(warehouse, views[start : start + _VIEWS_AT_ONCE])
    for oid, *_, kind, comment, whole in relations:
        query = f"select * from {whole}" if whole else query_of(definitions.get(oid), "postgres")
        listing.add(names[oid], "view" if whole else _KINDS.get(kind, "table"), columns[oid], comment, query)


def _definitions(warehouse: SqlAlchemyWarehouse, views: Sequence[int]) -> dict[int, str]:
    """A view whose table another session has locked is left out."""
    try:
        list(warehouse.rows(_SETTINGS))
        found = dict(warehouse.rows(_DEFINITIONS.format(views=", ".join(map(str, views)))))
    except WarehouseError:
        return {oid: sql for view in views for oid, sql in _definitions(warehouse, [view]).items()} if views[1:] else {}
    warehouse.connection.rollback()
    return found
