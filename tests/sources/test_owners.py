from projects import Project

READS_NOTE = "select note from {{ source('raw', 'orders') }}"


def owners(project):
    return {asset.name: asset.owners for asset in project.client.assets() if asset.owners}


def test_dbt_says_who_owns_an_asset_before_codeowners_does(dbt):
    dbt.add("groups", "group", "finance", owner={"name": "Finance Data", "email": "f@example.org"})
    dbt.model("by_meta", READS_NOTE, meta={"owner": ["@sales", "@ops"]})
    dbt.model("by_group", READS_NOTE, group="finance")
    dbt.exposure("board", dbt.model("by_file", READS_NOTE), owner={"email": "bi@example.org"})
    dbt.write(".github/CODEOWNERS", "*.sql @platform")
    assert owners(dbt) == {
        "by_meta": ["@sales", "@ops"],
        "by_group": ["Finance Data"],
        "by_file": ["@platform"],
        "board": ["bi@example.org"],
    }


def test_codeowners_last_match_wins_and_sections_add_up(project):
    for path in ("top", "marts/a", "marts/deep/b", "free/c"):
        project.write(f"{path}.sql", f"create table {path.rsplit('/', 1)[-1]} (x int)")
    project.write("CODEOWNERS", "\ufeff* @all # everyone\r\n/marts/* @marts\r\nfree/\r\n\r\n[Deep] @deep\r\ndeep/\r\n")
    assert owners(project) == {"top": ["@all"], "a": ["@marts"], "b": ["@all", "@deep"]}


def test_codeowners_patterns_start_at_the_repository(project):
    project.git("init")
    project.write(".github/CODEOWNERS", "/warehouse/marts/ @marts")
    project.write("warehouse/marts/a.sql", "create table a (x int)")
    assert owners(Project(project.root / "warehouse")) == {"a": ["@marts"]}


def test_recent_committers_stand_in_and_are_labelled(project):
    project.git("init")
    for author in ("Author One", "Author Two", "updater[bot]"):
        project.write("é a.sql", f"create table a (x int) -- {author}")
        project.git("add", ".")
        project.git("commit", "-m", "edit", author=author)
    assert owners(project) == {"a": ["Author Two (recent committer)", "Author One (recent committer)"]}
