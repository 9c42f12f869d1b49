"""Fills in the files of eval/problem/import/templates, which come with each request.

They use only the plain tag of base/template.h, which this process cannot call.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

WIDTH = 100
Templates = Mapping[str, str]


def render(template: str, **values: str | list[str]) -> str:
    """A list is of lines, which all get the indentation of its placeholder."""

    def replace(match: re.Match[str]) -> str:
        indent, value = match[1] or "", values[match[2]]
        if isinstance(value, str):
            return indent + value
        return "\n".join(indent + line for lines in value for line in lines.split("\n"))

    return re.sub(r"(^ +)?\{\{(\w+)\}\}", replace, template, flags=re.MULTILINE)


def listed(items: list[str], used: int) -> str:
    """Between brackets: on one line, of which `used` columns are taken, or else one to a line."""
    if used + len(", ".join(items)) <= WIDTH:
        return ", ".join(items)
    return "".join(f"\n    {item}," for item in items) + "\n"
