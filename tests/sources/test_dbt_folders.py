"""Listing the folders that git ignores, such as dbt_packages."""

from datalineage.sources.snapshot import WorkTree


def test_ignored_files_are_listed_and_a_new_one_is_noticed(project):
    project.git("init", "-q")
    project.write(".gitignore", "dbt_packages/")
    for path in ("dbt_packages/b/m.sql", "dbt_packages/a.yml", "dbt_packages/b/.git/HEAD", "dbt_packages_old/x.sql"):
        project.write(path, "")
    tree = WorkTree(project.root)
    assert (tree.under("dbt_packages"), tree.under("nowhere/")) == (["dbt_packages/a.yml", "dbt_packages/b/m.sql"], [])
    assert not tree.changed()
    project.write("dbt_packages/b/new.sql", "")
    assert tree.changed()


def test_links_are_followed_once_and_only_inside_the_repository(project):
    for path in ("repo/shared/m.sql", "repo/models/own.sql", "outside/private.sql"):
        project.write(path, "")
    models = project.root / "repo/models"
    for name, target in (("in", "../shared"), ("out", "../../outside"), ("loop", ".")):
        (models / name).symlink_to(target)
    tree = WorkTree(project.root / "repo")
    assert (tree.under("models/"), tree.under("../outside/")) == (["models/in/m.sql", "models/own.sql"], [])
