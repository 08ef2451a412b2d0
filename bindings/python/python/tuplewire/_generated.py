"""What the modules of `tuplewire gen python` use, besides the package's public names."""

from tuplewire._errors import outdated
from tuplewire._schemas import Schemas, loads
from tuplewire._values import Variants

__all__ = ["Variants", "load"]

# The generator writes this number in each module. Raise it in both places when what a module tells
# type checkers would no longer be true of the classes that the package makes.
VERSION = 2


def load(module: str, version: int, text: str) -> Schemas:
    """Returns the schemas of a generated module, or refuses a module of another version."""
    if version != VERSION:
        raise outdated(module, f"it is of version {version}, and the package takes {VERSION}")
    return loads(text)
