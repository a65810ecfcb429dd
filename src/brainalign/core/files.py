"""Marks that tell what a result depends on, among a task's arguments."""

from typing import Any


class File(str):
    """A path to read. A result depends on the file's name and content, and not on its folder."""


class Label(str):
    """Text on which no result depends, such as a path for a message."""


class Aside(list[Any]):
    """Further work that a task does in passing, and on which its own result does not depend."""
