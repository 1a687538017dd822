"""Check view definitions that were read from a catalog against the engine, and against the database's own account."""


def write_catalog(project, tables):
    """The catalog as SQL files, in which each view gets its columns from its definition alone."""
    for number, table in enumerate(tables):
        name = ".".join(f'"{part}"' for part in table.name[1:])
        if table.definition:
            sql = f'set schema "{table.definition.schema}"; create view {name} as {table.definition.text}'
        else:
            sql = f"create table {name} ({', '.join(f'{_quoted(column)} {type_}' for column, type_ in table.columns)})"
        project.write(f"t{number}.sql", sql)


def faults(project, tables):
    """Every gap, and every view whose columns the engine and the database disagree on."""
    write_catalog(project, tables)
    client = project.client
    found = [f"{gap.asset}: {gap.reason}" for gap in client.scan().gaps]
    for table in tables:
        ours = [column.name.lower() for column in client.asset(".".join(table.name[1:])).columns]
        if ours != [column.lower() for column, _ in table.columns]:
            found.append(f"{table.name[-1]}: {ours} for {table.columns}")
    return found


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'
