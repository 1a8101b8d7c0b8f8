"""Python values as the words of a command line."""

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, SupportsFloat, SupportsIndex, TypeAlias, TypedDict

File: TypeAlias = str | os.PathLike[str]
#: A shipped name, a file, or the content of a file.
Source: TypeAlias = File | Mapping[str, Any]


class Options(TypedDict, total=False):
    """The flags that `run`, `explain` and `sweep` share. None leaves the program's default."""

    trace: File | None
    params: Mapping[str, object] | None
    set: Mapping[str, object] | None
    ranks: SupportsIndex | None
    ranks_per_node: SupportsIndex | None
    threads: SupportsIndex | None
    serial_share: SupportsFloat | None
    #: As the flag, or the nodes themselves.
    allocation: str | Iterable[SupportsIndex] | None
    placement: File | None
    engine: Literal["auto", "smpi", "flow"] | None
    exact: bool | None
    seed: SupportsIndex | None
    compute_scale: SupportsFloat | None
    recorded_on: Source | None
    report: File | None


def plain(value: object) -> Any:  # noqa: ANN401
    """`value` in the types of JSON, with keys in their order."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [plain(item) for item in value]
    if isinstance(value, SupportsFloat):
        return plain(float(value))
    raise TypeError(f"{value!r} is not a value; give a number, text, a bool, a list or a dict")


def word(value: object) -> str:
    value = plain(value)
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def allocation_word(value: object) -> str:
    """A list of nodes is joined with pluses, which a sweep does not split at."""
    nodes = plain(value)
    return "+".join(map(word, nodes)) if isinstance(nodes, list) else word(nodes)


def assignments(flag: str, name: str, values: object) -> list[str]:
    if not isinstance(values, Mapping):
        raise TypeError(f"{name} is a dict of keys and values, not {values!r}")
    return [part for key, value in values.items() for part in (flag, f"{key}={word(value)}")]


def check_names(function: str, options: Mapping[str, object]) -> None:
    for name in options.keys() - Options.__annotations__.keys():
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"{function}() has no argument {name!r}; the flags of a run are {known}")
