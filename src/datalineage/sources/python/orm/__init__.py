"""Tables that are mapped to classes, by SQLAlchemy and by Django."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from datalineage.sources.python.evaluator.objects import Class
from datalineage.sources.python.evaluator.values import Call
from datalineage.sources.python.orm import alchemy, django
from datalineage.sources.python.orm.alchemy import session_call

if TYPE_CHECKING:
    from datalineage.sources.python.evaluator.machine import Machine

__all__ = ["map_class", "orm_call", "session_call"]

_PACKAGES = {
    **dict.fromkeys(("sqlalchemy", "sqlmodel", "flask_sqlalchemy"), alchemy.alchemy_call),
    "django": django.django_call,
}


def map_class(machine: Machine, cls: Class) -> None:
    is_django = any(base.name.startswith(("django.", "rest_framework.")) for base in cls.foreign())
    (django if is_django else alchemy).map_class(machine, cls)


def orm_call(machine: Machine, name: str, call: Call) -> Any:
    answer = _PACKAGES.get(name.partition(".")[0])
    return answer(machine, name, call) if answer else NotImplemented
