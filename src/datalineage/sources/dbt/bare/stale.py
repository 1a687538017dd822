"""Tell whether a manifest still matches the files. It has no checksum of YAML or vars, so we compare what they give."""

import re
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from datalineage.sources.dbt import describe, implied
from datalineage.sources.dbt.artifacts import Manifest, Resource
from datalineage.sources.dbt.bare.assets import enabled_resources
from datalineage.sources.dbt.bare.site import Site
from datalineage.sources.dbt.behaviour import behaviour_of
from datalineage.sources.dbt.documents import same_code
from datalineage.sources.dbt.jinja.jobs import Job, Output

# Other kinds are not in a manifest under the same ids, or are not read from source.
_COMPARED = ("model", "seed", "snapshot", "source", "test", "analysis", "exposure", "metric", "semantic_model")
_SQL = ("model", "snapshot", "analysis")


def why_stale(manifest: Manifest, site: Site) -> str | None:
    return next(_differences(manifest, site), None)


def _differences(manifest: Manifest, site: Site) -> Iterator[str]:
    packages = {package.name for package in site.packages}
    everything = manifest.resources()
    theirs = {uid: r for uid, r in everything.items() if r.package_name in packages and r.resource_type in _COMPARED}
    ours = {uid: pair for uid, pair in enabled_resources(site).items() if pair[1].resource_type in _COMPARED}
    disabled = manifest.disabled or {}
    for uid, (job, resource) in ours.items():
        compiled = theirs.get(uid)
        if compiled is None:
            if uid not in disabled or not _may_differ_by_target(job, site):
                yield f"it lacks {describe.name_of(resource)} ({job.path})"
        elif reason := _difference(job, resource, compiled, site):
            yield reason
    yield from (f"{describe.name_of(theirs[uid])} is gone or disabled" for uid in theirs if uid not in ours)
    yield from _macro_differences(manifest, site, packages)


def _may_differ_by_target(job: Job, site: Site) -> bool:
    """A test is disabled along with a model that only a package we lack would have."""
    return job.resource.resource_type == "test" and bool(site.absent)


def _difference(job: Job, resource: Resource, compiled: Resource, site: Site) -> str | None:
    kind, output = resource.resource_type, site.index.output(job)
    in_yaml = job.path.lower().endswith((".yml", ".yaml"))
    file = None if in_yaml else site.files.text(job.path)
    if kind == "seed":
        return f"{job.path} has changed" if file is not None and not _same_seed(file, compiled) else None
    if file is not None and not same_code(compiled.raw_code or "", file):
        return f"{job.path} has changed"
    if kind == "snapshot" and not in_yaml and (compiled.raw_code or "").split() != job.text.split():
        return f"{job.path} has changed"
    if kind in _SQL and not compiled.compiled_code and output.variants and "{" in job.text:
        if resource.setting("materialized") != "ephemeral" and kind == "model":
            return f"it has no compiled SQL for {resource.name}"
    if _settings(resource, site) != _settings(compiled, site):
        return f"the settings of {describe.name_of(resource)} have changed"
    if compiled.compiled_code and not _same_vars(output, compiled.compiled_code, site):
        return f"a var that {resource.name} uses has another value"
    return None


def _same_seed(text: str, compiled: Resource) -> bool:
    """dbt hashes only the path of a large seed, and its versions differ on the white space around a small one."""
    checksum = compiled.checksum or {}
    forms = (own.replace("\n", end) for own in (text, text.strip()) for end in ("\n", "\r\n"))
    hashes = (sha256((mark + form).encode()).hexdigest() for form in forms for mark in ("", "\ufeff"))
    return checksum.get("name") != "sha256" or checksum.get("checksum") in hashes


def _settings(resource: Resource, site: Site) -> list[Any]:
    """All that we take from YAML and `dbt_project.yml`, less what goes with the target."""
    meta, kind = describe.meta_of(resource), resource.resource_type
    notes = [(note.name.lower(), note.type, sorted(note.tags)) for note in describe.notes_of(resource)]
    elements = [*(resource.entities or ()), *(resource.dimensions or ()), *(resource.measures or ())]
    return [
        behaviour_of(resource),
        implied.requirements_sql(resource, site.target.rules.name),
        implied.freshness_sql("", resource),
        notes,
        sorted(describe.tags_of(resource, meta)) if kind != "test" else [],
        describe.owners_of(resource, meta, {}) if kind != "test" else [],
        [resource.setting(key) for key in ("where", *("alias", "schema") * (kind in _SQL))],
        (resource.schema, resource.identifier) if kind == "source" and "${" not in str(resource.schema) else (),
        set(resource.parents) if kind in ("exposure", "semantic_model", "metric") and not site.absent else (),
        [(own["name"], str(own.get("expr") or own["name"])) for own in elements if isinstance(own, dict)],
        implied.referenced(resource) if kind == "metric" else (),
    ]


def _same_vars(output: Output, compiled: str, site: Site) -> bool:
    """dbt compiled one way through the code, so one of ours must have the same words."""
    if not output.variants or not any(
        question[0] == "var" and site.index.answer(question) for question in output.asked
    ):
        return True
    theirs = _words(compiled)
    values = (site.index.answer(question) for question in output.asked if question[0] == "var")
    written = _words(" ".join(map(str, values)))
    # The names of tables go with the target, and our own macros have other words than dbt's.
    exact = not output.holes and not output.introspected and not site.uses_our_macros(output)
    exact = exact and "__dbt__cte__" not in compiled
    for sql in output.variants:
        ours = _words(sql.text)
        if _without_tables(sql.text) == _without_tables(compiled) if exact else ours & written <= theirs:
            return True
    return False


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _without_tables(sql: str) -> list[str]:
    return re.sub(r"""(?:(?:"[^"]*"|`[^`]*`|\w+)\.)+""", "", sql).split()


def _macro_differences(manifest: Manifest, site: Site, packages: set[str]) -> Iterator[str]:
    theirs = {uid: macro for uid, macro in (manifest.macros or {}).items() if uid.split(".")[1:2] and macro.macro_sql}
    for package in sorted(packages):
        ours = {f"macro.{package}.{name}": macro for name, macro in site.index.scope.macros[package].items()}
        for uid, macro in ours.items():
            if uid not in theirs or str(theirs[uid].macro_sql).split() != macro.text.split():
                yield f"the macro {macro.name} ({macro.path}) has changed"
        for uid, macro_ in theirs.items():
            if uid.split(".")[1] == package and uid not in ours and "endmaterialization" not in str(macro_.macro_sql):
                yield f"the macro {uid.rsplit('.', 1)[-1]} is gone"
