"""How well a language model's layers predict brain recordings.

The public interface is the workflow: its config keys and its output files.
Every module of this package is private to it and may change between releases.
"""

__version__ = "0.1.0"
__all__: list[str] = []
