"""Parts of a model that run but are not in its compiled SQL."""

import re
from collections.abc import Iterator, Mapping

from datalineage.models import Gap
from datalineage.sources.dbt.artifacts import Macro, Resource
from datalineage.sources.dbt.documents import Compiled
from datalineage.sources.dbt.hooks import hook_words
from datalineage.sources.protocol import Unseen

_COMMENT = re.compile(r"\{#.*?#\}|--[^\n]*", re.S)
_BRANCH = re.compile(r"\{%-?\s*(if|endif)\b(.*?)%\}", re.S)
_TAG = re.compile(r"\{%-?\s*(?:set\s+\w+\s*-?%\}.*?endset|call\s.*?endcall).*?%\}|\{[{%].*?[}%]\}", re.S)
_QUERIES = re.compile(r"run_query|statement\s*\(|get_column_values|get_single_value|get_query_results_as_dict")
_REMEDY = "Check that part by hand."


def unseen_parts(resource: Resource, document: Compiled, macros: Mapping[str, Macro]) -> Iterator[Unseen]:
    raw = resource.raw_code or ""

    def part(text: str, offset: int, reason: str) -> Unseen:
        words = frozenset(re.findall(r"\w+", text.lower()))
        line = document.source_line(offset)
        return Unseen(words, Gap(document.path, line, "uncompiled", reason, _REMEDY))

    if "is_incremental" in raw or _QUERIES.search(raw):
        code = _COMMENT.sub(lambda match: " " * len(match[0]), raw)
        for start, end in _incremental_branches(code):
            yield part(code[start:end], start, "dbt compiles only one side of its is_incremental() branch")
        if query := _QUERIES.search(code):
            tags = " ".join(tag for tag in _TAG.findall(code) if "config(" not in tag)
            yield part(tags, query.start(), "it queries the warehouse while dbt compiles it")
    if resource.setting("materialized") == "incremental":
        for name, body in _macros_of(resource, macros).items():
            if branches := [body[start:end] for start, end in _incremental_branches(body)]:
                # The column may be written in the macro, or be one of the arguments that the model gives.
                calls = [tag for tag in _TAG.findall(raw) if "config(" not in tag]
                arguments = re.findall(r"['\"]([^'\"]*)['\"]", " ".join(calls))
                reason = f"dbt compiles only one side of the is_incremental() branch in {name}"
                yield part(" ".join(branches + arguments), max(raw.find(name), 0), reason)
    if hooks := hook_words(resource):
        yield part(" ".join(hooks), max(raw.find("_hook"), 0), "its hooks and predicates are not in the compiled SQL")


def _macros_of(resource: Resource, macros: Mapping[str, Macro]) -> dict[str, str]:
    """The code of each macro that a model calls, at any depth, by name. dbt's own are left out."""
    found: dict[str, str] = {}
    pending = list(resource.depends_on.macros or ()) if resource.depends_on else []
    for uid in pending:
        if uid in macros and uid not in found and not uid.startswith("macro.dbt."):
            macro = macros[uid]
            found[uid] = macro.macro_sql or ""
            pending += (macro.depends_on.macros or ()) if macro.depends_on else ()
    return {uid.rsplit(".", 1)[-1]: body for uid, body in found.items()}


def _incremental_branches(code: str) -> Iterator[tuple[int, int]]:
    opened: list[re.Match[str]] = []
    for tag in _BRANCH.finditer(code):
        if tag[1] == "if":
            opened.append(tag)
        elif opened:
            start = opened.pop()
            if "is_incremental" in start[2] or re.search(r"elif[^%]*is_incremental", code[start.end() : tag.start()]):
                yield start.start(), tag.end()
