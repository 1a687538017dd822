import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from datalineage.cli.commands import app


@pytest.fixture
def pii(project):
    project.sql("create table raw.users (id int, email text)")
    project.write("datalineage.toml", 'pii = ["raw.users.email"]')

    def run(*args):
        result = CliRunner().invoke(app, ["pii", "--project", str(project.root), "--dialect", "duckdb", *args])
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_it_lists_each_place_under_its_asset(project, pii):
    project.write("CODEOWNERS", "q2.sql @growth")
    project.sql(
        "create view stg as select email as contact from raw.users where email > ''",
        "create view dim as select\nmd5(contact) as id,\nmax(contact) as latest from stg group by 1",
        "create view odd as select ((( from dim",
    )
    head, tagged, reached, possible, stopped = pii().split("\n\n")
    assert head == "1 tagged   2 reached   1 possible   in 4 assets"
    assert tagged == "TAGGED    [sql] raw.users\n            email  q0.sql:1"
    assert reached.splitlines()[2:] == [
        "REACHED   [sql] dim  @growth",
        "            latest  q2.sql:3  from raw.users.email via stg.contact",
    ]
    assert "(some column)  q3.sql:1  from raw.users.email via dim.latest" in possible
    assert stopped.startswith("STOPPED   dim.id  hash: stg.contact  q2.sql:2\n          and 2 more reads")
    assert "filter: raw.users.email" in pii("--all")


def test_json_has_a_version_and_every_field(project, pii):
    project.sql("create view stg as select email as contact, count(email) as n from raw.users group by id")
    report = json.loads(pii("stg", "--format", "json"))
    assert (report["schema_version"], report["query"], report["tagged"]) == (1, "stg", 1)
    assert [(c["column"], c["status"], c["via"], c["location"]["path"]) for c in report["columns"]] == [
        ("contact", "reached", ["raw.users.email", "stg.contact"], "q1.sql")
    ]
    assert [(stop["column"], stop["reason"]) for stop in report["stops"]] == [("n", "count")]


def test_with_nothing_tagged_it_says_how_to_tag_and_which_pattern_missed(project, pii):
    project.write("datalineage.toml", 'pii = ["email"]')
    project.sql("create view odd as select * from ${table}")
    out = pii()
    assert out.startswith("Nothing here is tagged") and "POSSIBLE" not in out
    assert 'write "*.email"' in out


def test_a_clean_selection_says_so(project, pii):
    project.sql("create view ids as select id from raw.users")
    assert pii("ids") == "No tagged personal data reaches ids.\n"


def test_a_wide_asset_still_names_every_column(project, pii):
    project.sql(f"create view wide as select {', '.join(f'email as c{n}' for n in range(12))} from raw.users")
    assert "and c8, c9, c10, c11" in pii()


def test_a_name_cannot_restyle_the_terminal(project, pii):
    project.sql('create view v as select email as "[red]\x1b[2Jx" from raw.users')
    assert "[red]?[2Jx" in pii()


SOURCES = """\
sources:
  - name: raw
    meta: {owner: "@platform"}
    tables:
      - name: users
        columns: [{name: email, tags: [pii]}]
"""
EXPOSURES = """\
exposures:
  - name: growth_board
    type: dashboard
    owner: {name: Growth}
    depends_on: [ref('dim_users')]
"""


def test_the_manual_shows_what_a_dbt_project_prints(project):
    files = {
        "dbt_project.yml": "name: shop",
        "CODEOWNERS": "stg_* @platform\ndim_* @growth",
        "models/sources.yml": SOURCES,
        "models/exposures.yml": EXPOSURES,
        "models/stg_users.sql": "select\n  id,\n  email as contact\nfrom {{ source('raw', 'users') }}",
        "models/dim_users.sql": "select\n  {{ dbt_utils.generate_surrogate_key(['max(contact)']) }} as user_key,\n"
        "  max(contact) as last_contact\nfrom {{ ref('stg_users') }} group by id",
    }
    for path, text in files.items():
        project.write(path, text)
    out = (
        CliRunner(env={"COLUMNS": "120"}).invoke(app, ["pii", "raw.users.email", "--project", str(project.root)]).stdout
    )
    assert f"$ datalineage pii raw.users.email\n{out}```" in (Path(__file__).parents[2] / "docs/pii.md").read_text(), (
        out
    )
