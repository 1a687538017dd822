"""Turn each dbt project into assets and code."""

import csv
import posixpath
from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from datalineage.engine.dialects import DIALECTS, Rules, find_dialect
from datalineage.engine.limits import MAX_SQL_BYTES
from datalineage.engine.mentions import unread
from datalineage.engine.plan import Effect, Script
from datalineage.engine.request import SqlRequest
from datalineage.models import Gap
from datalineage.sources.dbt import describe, implied
from datalineage.sources.dbt.artifacts import Catalog, Manifest, Resource, parse, parse_manifest, read_bytes
from datalineage.sources.dbt.discover import Layout, discover
from datalineage.sources.dbt.documents import Compiled, Described, ReadFile, same_code
from datalineage.sources.dbt.unseen import unseen_parts
from datalineage.sources.protocol import Code, Declared, Findings, Project
from datalineage.sources.snapshot import UnreadableFileError
from datalineage.sources.text import Document, decode

_INLINED = "__dbt__cte__"
_COMPILE = "Run `dbt compile` (or `dbt docs generate`)."
_SEMANTIC = ("semantic_model", "metric", "saved_query")


class DbtSource:
    order = 10

    def read(self, project: Project, findings: Findings) -> None:
        @cache
        def read_file(path: str) -> str | None:
            with suppress(UnreadableFileError):
                return decode(project.snapshot.read(path, MAX_SQL_BYTES)) if project.snapshot.exists(path) else None
            return None

        layouts = discover(project)
        known: dict[str, Declared] = {}
        projects: dict[object, str] = {}
        described: set[str] = set()
        for layout in layouts:
            manifest = _manifest(project, layout, findings)
            if manifest is None:
                continue
            identity = manifest.metadata.get("project_id") or manifest.metadata.get("project_name") or layout.manifest
            if identity in projects and not layout.models:
                findings.assumptions.append(f"{layout.manifest} is left out: {projects[identity]} is the same project.")
                continue
            projects[identity] = str(layout.manifest)
            described |= _Reader(project, layout, manifest, findings, read_file, known).read()
        for layout in layouts:
            _undescribed(project, layout, findings, read_file, described)
        owned = tuple(folder for layout in layouts for folder in layout.owned)
        findings.claimed |= described | {path for path in project.files if path.startswith(owned)}


def _manifest(project: Project, layout: Layout, findings: Findings) -> Manifest | None:
    try:
        return parse_manifest(read_bytes(project.snapshot, layout.manifest)) if layout.manifest else None
    except UnreadableFileError as error:
        findings.unreadable(str(layout.manifest), "dbt", DIALECTS["ansi"], "manifest", f"the file {error}", _COMPILE)
        return None


def _undescribed(project: Project, layout: Layout, findings: Findings, read: ReadFile, described: set[str]) -> None:
    """Model files that no manifest knows. They are assets whose code we can only search for names."""
    rules = project.dialect or DIALECTS["ansi"]
    reason = "the manifest does not have this model" if layout.manifest else "its dbt project has not been compiled"
    for path in project.files:
        if path.startswith(layout.models) and path.lower().endswith(".sql") and path not in described:
            described.add(path)
            name, text = posixpath.basename(path)[: -len(".sql")], read(path)
            uid = f"model.{layout.name or 'project'}.{name}"
            uid += f"@{path}" * any(asset.id == uid for asset in findings.assets)
            findings.assets.append(Declared(id=uid, name=name, tool="dbt", kind="model", path=path, rules=rules))
            found = unread(text or "", "uncompiled", reason, _COMPILE, anything=text is None)
            sources = implied.sources_named(text or "")
            script = Script((replace(found, reads=found.reads + sources, defines=True),))
            findings.code.append(Code(Document(path, text or ""), "dbt", rules, script, uid))


class _Reader:
    """One manifest. `known` holds the assets of those that were read before it."""

    def __init__(
        self,
        project: Project,
        layout: Layout,
        manifest: Manifest,
        findings: Findings,
        read_file: ReadFile,
        known: dict[str, Declared],
    ) -> None:
        self.project, self.layout, self.manifest = project, layout, manifest
        self.findings, self.read_file, self.known = findings, read_file, known
        self.resources = manifest.resources()
        self.groups = {group.name: group for group in (manifest.groups or {}).values()}
        self.own_package = layout.name or manifest.metadata.get("project_name")
        self.rules, self.guessed = self._dialect()
        self.catalog = self._catalog()
        self.inlined = {
            cte.get("id"): cte.get("sql") for item in self.resources.values() for cte in item.extra_ctes or ()
        }

    def read(self) -> set[str]:
        """Returns the files that the manifest describes."""
        ids = {uid: self._id(uid, resource) for uid, resource in self.resources.items()}
        for uid, resource in self.resources.items():
            earlier = self.known.get(ids[uid])
            # Another project's model is only a stub here, so the manifest with its code has the last word.
            if earlier and (isinstance(earlier.document, Compiled) or not resource.raw_code):
                continue
            if resource.resource_type in ("operation", "function") and not resource.parents:
                continue
            asset = self.known[ids[uid]] = self._declare(uid, resource, ids)
            if earlier:
                self.findings.assets.remove(earlier)
                self.findings.code[:] = [code for code in self.findings.code if code.asset != asset.id]
            self.findings.assets.append(asset)
            self._add_code(uid, resource, asset)
        disabled = [item for items in (self.manifest.disabled or {}).values() for item in items]
        return {self._path(resource) for resource in (*self.manifest.nodes.values(), *disabled)}

    def _id(self, uid: str, resource: Resource) -> str:
        """Two projects can build one package's models into different schemas."""
        earlier, relation = self.known.get(uid), describe.relation_of(resource)
        if earlier is None or (not resource.raw_code and resource.resource_type == "model"):
            return uid
        same = relation is not None and earlier.relation is not None and earlier.relation.keys == relation.keys
        return uid if same else f"{uid}@{self.layout.root.rstrip('/') or self.layout.manifest}"

    def _dialect(self) -> tuple[Rules, bool]:
        adapter, path = str(self.manifest.metadata.get("adapter_type") or ""), self.layout.manifest
        if rules := find_dialect(adapter):
            self.findings.dialects.setdefault(rules.name, str(path))
            chosen = self.project.dialect
            instead = f" ({chosen.name} applies to SQL files only)" if chosen and chosen is not rules else ""
            self.findings.assumptions.append(f"dbt models are read from {path}, as {rules.name}{instead}.")
            return rules, False
        rules = self.project.dialect or DIALECTS["ansi"]
        self.findings.assumptions.append(f"dbt models are read as {rules.name}: the adapter {adapter!r} is new to us.")
        return rules, self.project.dialect is None

    def _catalog(self) -> Catalog:
        snapshot = self.project.snapshot
        for path in filter(snapshot.exists, map(self.layout.beside_manifest, ("catalog.json", "catalog.json.gz"))):
            try:
                return parse(read_bytes(snapshot, path), Catalog)
            except UnreadableFileError as error:
                self.findings.gaps.append(Gap(path, 1, "catalog", f"the file {error}", "Run `dbt docs generate`."))
                return Catalog()
        self.findings.assumptions.append(
            f"There is no catalog.json beside {self.layout.manifest}, so sources' columns are not known."
        )
        return Catalog()

    def _path(self, resource: Resource) -> str:
        written = (resource.original_file_path or "").replace("\\", "/")
        path = posixpath.normpath(self.layout.root + written) if written else str(self.layout.manifest)
        if resource.package_name != self.own_package and self.project.files:
            installed = f"{self.layout.packages}{resource.package_name}/{written}"
            # Even if it is not installed: the project may have a file of that name too.
            if written and ((self.own_package and self.layout.models) or self.project.snapshot.exists(installed)):
                return installed
        return path

    def _declare(self, uid: str, resource: Resource, ids: dict[str, str]) -> Declared:
        meta, path = describe.meta_of(resource), self._path(resource)
        table = (self.catalog.nodes or {}).get(uid) or (self.catalog.sources or {}).get(uid)
        listed = describe.listed_columns(table, self.rules.name)
        handles = [implied.handle(uid)]
        if resource.setting("materialized") == "ephemeral":
            handles += [
                _INLINED + name for name in (resource.name, resource.alias, *describe.synonyms_of(resource)) if name
            ]
        if resource.resource_type == "seed":
            listed = self._seed_columns(path, resource, listed)
        if resource.version is not None and resource.version == resource.latest_version:
            meta = {**meta, "latest_version": True}
        return Declared(
            id=ids[uid],
            name=describe.name_of(resource),
            tool="dbt",
            kind=resource.resource_type.replace("_", " ") or "model",
            path=path,
            document=Described(path, "", self._trail(resource), self.read_file) if path.endswith("ml") else None,
            rules=self.rules,
            relation=describe.relation_of(resource),
            handles=handles,
            synonyms=describe.synonyms_of(resource),
            depends_on=[ids.get(parent, parent) for parent in resource.parents],
            listed=listed,
            content=str((resource.checksum or {}).get("checksum")) if resource.resource_type == "seed" else "",
            notes=describe.notes_of(resource),
            description=resource.description or "",
            owners=describe.owners_of(resource, meta, self.groups),
            tags=describe.tags_of(resource, meta),
            meta=meta,
            opaque=resource.resource_type == "exposure",
        )

    def _seed_columns(
        self, path: str, resource: Resource, listed: list[tuple[str, str]] | None
    ) -> list[tuple[str, str]] | None:
        text = self.read_file(path) if listed is None else None
        if not text:
            return listed
        with suppress(csv.Error, TypeError):
            header = next(csv.reader(text.strip().splitlines()[:1], delimiter=resource.setting("delimiter") or ","), [])
            # dbt quotes a seed's columns on some adapters only, so either case may be what the warehouse has.
            fold = str.upper if self.rules.case == "upper" and not resource.setting("quote_columns") else str
            types = resource.setting("column_types") or {}
            return [(fold(name.strip()), str(types.get(name, ""))) for name in header] or None
        return None

    def _trail(self, resource: Resource) -> list[str]:
        """The `name:` entries that lead to a resource in its YAML file."""
        if resource.resource_type == "test":
            tested = self.resources.get(resource.attached_node or "".join(resource.parents[-1:]))
            return [name for name in (tested and tested.name, resource.column_name) if name]
        return [name for name in (resource.source_name, resource.name) if name]

    def _add_code(self, uid: str, resource: Resource, asset: Declared) -> None:
        kind, raw = resource.resource_type, resource.raw_code or ""
        if kind in _SEMANTIC:
            self._add_implied(asset, resource, implied.semantic_sql(resource, self.resources), "define")
            parents = implied.joined_models(resource, self.resources)
            asset.depends_on = list(dict.fromkeys([*asset.depends_on, *parents]))
        elif kind not in ("source", "seed", "exposure") and (raw or resource.compiled_code):
            self._add_sql(uid, resource, asset)
        if freshness := implied.freshness_sql(uid, resource):
            # It is a test, since the source is no worse off when it fails.
            name, uid = f"freshness_{asset.name}", f"freshness.{asset.id}"
            test = Declared(id=uid, name=name, tool="dbt", kind="test", path=asset.path, rules=self.rules)
            test.depends_on, test.document, test.owners = [asset.id], asset.document, asset.owners
            self.findings.assets.append(test)
            self._add_implied(test, resource, freshness, "result")
        self._add_implied(asset, resource, implied.key_sql(resource), "delete")
        self._add_implied(asset, resource, implied.requirements_sql(resource, self.rules.name), "check")

    def _add_sql(self, uid: str, resource: Resource, asset: Declared) -> None:
        raw, in_yaml = resource.raw_code or "", asset.document is not None
        sql = None if resource.language == "python" else self._compiled(uid, resource)
        if sql is None:
            asset.document = asset.document or Compiled(asset.path, raw, raw, self.read_file)
            if resource.language == "python":
                self._add_unread(asset, "", "language", "it is a Python model", "Check it by hand.")
            else:
                self._add_unread(asset, raw, "uncompiled", "the manifest has no compiled SQL for it", _COMPILE)
            return
        for parent in resource.parents:
            other = self.resources.get(parent)
            if other and other.relation_name and describe.is_computed(other):
                sql = sql.replace(other.relation_name, implied.handle(parent))
        if resource.resource_type == "snapshot":
            sql = implied.snapshot_sql(resource, sql)
        document: Document = Described(asset.path, sql, self._trail(resource), self.read_file)
        if not in_yaml:
            asset.document = document = Compiled(asset.path, sql, raw, self.read_file)
            asset.unseen = list(unseen_parts(resource, document, self.manifest.macros or {}))
            file = self.read_file(asset.path) if self.project.files and raw else None
            if file is not None and not same_code(raw, file):
                self._add_unread(asset, file, "stale", "the file has changed since dbt compiled it", _COMPILE)
        effect: Effect = "define" if resource.resource_type in ("model", "snapshot") else "result"
        self._add(asset, document, effect)

    def _compiled(self, uid: str, resource: Resource) -> str | None:
        if resource.compiled_code:
            return resource.compiled_code
        if inlined := self.inlined.get(uid):  # `name as (...)`, as dbt put it into the models that use it
            return str(inlined)[str(inlined).find("(") + 1 : str(inlined).rfind(")")]
        raw = resource.raw_code or ""
        if resource.resource_type == "test" and resource.test_metadata:
            return implied.generic_test_sql(resource)
        return raw if "{{" not in raw and "{%" not in raw and "{#" not in raw else None

    def _add_implied(self, asset: Declared, resource: Resource, sql: str | None, effect: Effect) -> None:
        if sql is None:
            return
        if isinstance(asset.document, Compiled):
            self._add(asset, Compiled(asset.path, sql, resource.raw_code or "", self.read_file), effect)
        else:
            self._add(asset, Described(asset.path, sql, self._trail(resource), self.read_file), effect)

    def _add(self, asset: Declared, document: Document, effect: Effect) -> None:
        if len(document.text) > MAX_SQL_BYTES:
            reason = f"its SQL is larger than the limit of {MAX_SQL_BYTES // 1_000_000} MB"
            self._add_unread(asset, "", "limit", reason, "Split it into smaller models.")
            return
        request = SqlRequest(document.text, self.rules.name, rendered=True, guessed=self.guessed, inlined=_INLINED)
        self.findings.code.append(Code(document, "dbt", self.rules, request, asset.id, effect))

    def _add_unread(self, asset: Declared, text: str, kind: str, reason: str, remedy: str) -> None:
        found = unread(text, kind, reason, remedy)
        script = Script((replace(found, reads=(), defines=kind != "stale"),))
        self.findings.code.append(Code(Document(asset.path, text), "dbt", self.rules, script, asset.id))
