"""Parts of a model that run but are not in its compiled SQL."""

import re
from collections.abc import Iterator

from datalineage.models import Gap
from datalineage.sources.dbt.artifacts import Resource
from datalineage.sources.dbt.documents import Compiled
from datalineage.sources.dbt.implied import strings
from datalineage.sources.protocol import Unseen

_COMMENT = re.compile(r"\{#.*?#\}|--[^\n]*", re.S)
_BRANCH = re.compile(r"\{%-?\s*(if|endif)\b(.*?)%\}", re.S)
_TAG = re.compile(r"\{%-?\s*(?:set\s+\w+\s*-?%\}.*?endset|call\s.*?endcall).*?%\}|\{[{%].*?[}%]\}", re.S)
_QUERIES = re.compile(r"run_query|statement\s*\(|get_column_values|get_single_value|get_query_results_as_dict")
_REMEDY = "Check that part by hand."


def unseen_parts(resource: Resource, document: Compiled) -> Iterator[Unseen]:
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
    hooks = [
        sql for key in ("pre-hook", "post-hook", "incremental_predicates") for sql in strings(resource.setting(key))
    ]
    if hooks:
        yield part(" ".join(hooks), max(raw.find("_hook"), 0), "its hooks and predicates are not in the compiled SQL")


def _incremental_branches(code: str) -> Iterator[tuple[int, int]]:
    opened: list[re.Match[str]] = []
    for tag in _BRANCH.finditer(code):
        if tag[1] == "if":
            opened.append(tag)
        elif opened:
            start = opened.pop()
            if "is_incremental" in start[2] or re.search(r"elif[^%]*is_incremental", code[start.end() : tag.start()]):
                yield start.start(), tag.end()
