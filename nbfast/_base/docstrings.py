"""Lets `help()` explain every option of a public name, though each option is written up only once."""

import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

Public = TypeVar("Public", bound=Callable[..., Any])
HEADING = "\n\nParameters\n----------\n"


def with_options_of(*sources: object) -> Callable[[Public], Public]:
    """Give the docstring an entry for each parameter: its own, or else that of the first source with one."""

    def extend(public: Public) -> Public:
        inherited = [base for source in sources for base in getattr(source, "__mro__", [source])]
        docs = [(inspect.getdoc(item) or "").partition(HEADING) for item in (public, *inherited)]
        entries = dict(re.findall(r"^(\w+)((?:\n    .*)+)", "\n".join(doc[2] for doc in docs[::-1]), re.M))
        listed = (name + entries[name] for name in inspect.signature(public).parameters if name in entries)
        public.__doc__ = docs[0][0] + HEADING + "\n".join(listed)
        return public

    return extend
