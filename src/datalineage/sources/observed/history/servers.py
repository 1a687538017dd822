"""The records that a warehouse keeps of its own queries."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from datalineage.models import UsageError
from datalineage.sources.observed.history.records import Record, destination, moment
from datalineage.sources.observed.history.tally import Tally
from datalineage.warehouse.connect import Warehouse, WarehouseError
from datalineage.warehouse.location import Location

# Long enough for a quarterly job. Reading these views costs money.
DEFAULT_DAYS = 100
MAX_TEXTS = 1_000_000

_EXTENSION = """
select pg_catalog.quote_ident(n.nspname), pg_catalog.current_database(),
    exists (select from pg_catalog.pg_class where relnamespace = n.oid and relname = 'pg_stat_statements_info')
from pg_catalog.pg_extension e join pg_catalog.pg_namespace n on n.oid = e.extnamespace
where e.extname = 'pg_stat_statements'"""
# Only version 1.11 and later have stats_since, which is when a statement was first seen.
_STATEMENTS = """
select s.query, coalesce(r.rolname, s.userid::text), s.calls, pg_catalog.to_jsonb(s) ->> 'stats_since'
from {schema}.pg_stat_statements s left join pg_catalog.pg_roles r on r.oid = s.userid
where s.calls > 0 and s.dbid = (select oid from pg_catalog.pg_database where datname = pg_catalog.current_database())"""
# A role's own setting comes last, so that it wins.
_SEARCH_PATHS = """
select coalesce(r.rolname, ''), pg_catalog.substr(setting, 13)
from pg_catalog.pg_db_role_setting s left join pg_catalog.pg_roles r on r.oid = s.setrole,
    pg_catalog.unnest(s.setconfig) setting
where pg_catalog.starts_with(setting, 'search_path=')
and s.setdatabase in (0, (select oid from pg_catalog.pg_database where datname = pg_catalog.current_database()))
order by s.setdatabase"""
_SNOWFLAKE = """
select query_text, coalesce(user_name, role_name), database_name, schema_name,
    count(*), min(start_time), max(start_time)
from snowflake.account_usage.query_history
where start_time >= cast('{since}' as timestamp_tz) and upper(execution_status) = 'SUCCESS'
and coalesce(query_tag, '') <> 'datalineage'
and query_type not in ('SHOW', 'USE', 'DESCRIBE', 'ALTER_SESSION', 'BEGIN_TRANSACTION', 'COMMIT', 'ROLLBACK', 'GRANT')
group by 1, 2, 3, 4 order by 7 desc limit {most}"""
# Each statement of a script is a job too.
_BIGQUERY = """
select query, user_email, project_id, '', count(*), min(creation_time), max(creation_time),
    kept.project_id, kept.dataset_id, kept.table_id
from (
    select query, user_email, project_id, creation_time,
        if(statement_type = 'SELECT' and not starts_with(destination_table.dataset_id, '_'), destination_table, null)
            as kept
    from {project}`region-{region}`.INFORMATION_SCHEMA.JOBS
    where creation_time >= timestamp('{since}') and job_type = 'QUERY' and state = 'DONE'
    and error_result is null and coalesce(statement_type, '') <> 'SCRIPT'
) as jobs
group by 1, 2, 3, 8, 9, 10 order by 7 desc limit {most}"""


def check_has_history(location: Location) -> None:
    if location.backend not in ("postgresql", "snowflake", "bigquery"):
        raise UsageError(
            f"{location} has no query history that we can ask for; PostgreSQL, Snowflake and BigQuery do. "
            "Export it as a CSV or JSON Lines file, and give that."
        )


def recorded(warehouse: Warehouse, location: Location, tally: Tally) -> Iterator[Record]:
    if warehouse.dialect == "postgres":
        yield from _postgres(warehouse, tally)
        return
    since = tally.since or datetime.now(UTC) - timedelta(DEFAULT_DAYS)
    common = {"since": since.isoformat(" ", "seconds"), "most": MAX_TEXTS + 1}
    sql = (
        _SNOWFLAKE.format(**common) if warehouse.dialect == "snowflake" else _BIGQUERY.format(**common, **_at(location))
    )
    for number, (text, user, database, schema, calls, first, last, *target) in enumerate(warehouse.rows(sql), 1):
        if number > MAX_TEXTS:
            tally.problem(f"only the newest {MAX_TEXTS:,} different texts were read", "Ask for a shorter period.")
        elif not text or text.lower() == "<redacted>":
            tally.problem(f"the text of a query by {user} is hidden", "Read the history as a user who may see it.")
        else:
            times = moment(first), moment(last)
            yield Record(text, user or "", database or "", schema or "", calls, *times, target=destination(*target))


def _at(location: Location) -> dict[str, str]:
    project, region = location.place.partition("/")[0], dict(location.parameters).get("location", "")
    if not re.fullmatch(r"[A-Za-z0-9-]+", region) or not re.fullmatch(r"[\w.:-]*", project):
        raise UsageError("BigQuery keeps a history for each region. Name it: bigquery://my-project?location=EU")
    return {"project": f"`{project}`." if project else "", "region": region.lower()}


def _postgres(warehouse: Warehouse, tally: Tally) -> Iterator[Record]:
    found = list(warehouse.rows(_EXTENSION))
    if not found:
        raise WarehouseError(
            f"{warehouse.address} keeps no query history. Add pg_stat_statements to shared_preload_libraries, "
            "and run `create extension pg_stat_statements` in this database."
        )
    [(schema, database, has_info)] = found
    rows = list(warehouse.rows(_STATEMENTS.format(schema=schema)))
    if hidden := [user for text, user, _, _ in rows if text in (None, "<insufficient privilege>")]:
        reason = f"the text of {len(hidden):,} statements is hidden, sent by {', '.join(sorted(set(hidden))[:10])}"
        tally.problem(reason, "Grant pg_read_all_stats to the user who reads the history.")
    if has_info and list(warehouse.rows(f"select 1 from {schema}.pg_stat_statements_info where dealloc > 0")):
        tally.problem("the server has forgotten its least used statements", "Raise pg_stat_statements.max.")
    paths: dict[str, str] = dict(warehouse.rows(_SEARCH_PATHS))
    schemas = {name for (name,) in warehouse.rows("select nspname from pg_catalog.pg_namespace")}
    shown = [row for row in rows if row[0] not in (None, "<insufficient privilege>")]
    moved = {user for text, user, _, _ in shown if re.match(r"(?i)\s*set\s+(?:\w+\s+)?(?:search_path|schema)\b", text)}
    # Older versions keep no order, so take one in which tables exist when they are read.
    shown.sort(key=lambda row: ({"drop": 0, "crea": 1}.get(row[0].lstrip()[:4].lower(), 2), row[0], row[1]))
    for text, user, calls, first in shown:
        path = paths.get(user, paths.get("", '"$user", public'))
        own = {user if name == "$user" else name for name in (part.strip(' "') for part in path.split(","))} & schemas
        yield Record(
            text, user, database, own.pop() if len(own) == 1 and user not in moved else "", calls, moment(first)
        )
