"""Runs a test's text as a user's file."""

from typing import Any

from kernelite import files


def run(request: dict[str, str]) -> Any:
    return getattr(files.load(request["name"], request["text"]), "result", None)


def fail(request: None) -> None:
    raise KeyError("a fault of the tool")
