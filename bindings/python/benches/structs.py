"""The types of a schema as msgspec's structs, so that the two libraries hold the same values."""

import enum
import re
import types
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import msgspec

SCALARS = {
    "bool": bool,
    "[iu][0-9]+": int,
    "f32|f64": float,
    "string": str,
    "bytes": bytes,
    "uuid": UUID,
    "decimal<.*": Decimal,
    "timestamp<.*": datetime,
}


class Mirror(NamedTuple):
    annotation: Any
    convert: Callable[[Any], Any]
    """Turns what `to_dict` gives into a value of that annotation."""


class Structs:
    """In the array form, a struct writes no names, and an enum writes its variant's index."""

    def __init__(self, canonical: str, *, as_arrays: bool, is_tracked: bool = True) -> None:
        lines = re.findall(r"(?m)^(tuple|enum) (.*?)\{(.*)\}$", canonical)
        self._declared = {name: (kind, body) for kind, name, body in lines}
        self._as_arrays, self._is_tracked = as_arrays, is_tracked

    def fields(self, name: str) -> dict[str, str]:
        """Returns the type of each field of a tuple."""
        return dict(re.findall(r"(\w+):(.*?)(?=,\w+:|$)", self._declared[name][1]))

    def mirror(self, ty: str) -> Mirror:
        if ty.endswith("?"):
            inner = self.mirror(ty[:-1])
            return Mirror(inner.annotation | None, lambda v: v if v is None else inner.convert(v))
        if ty.startswith("list<"):
            inner = self.mirror(ty[5:-1])
            annotation = types.GenericAlias(list, inner.annotation)
            return Mirror(annotation, lambda items: [*map(inner.convert, items)])
        if ty == "map<string,string>":
            return Mirror(dict[str, str], dict)
        if ty in self._declared:
            return self._tuple(ty) if self._declared[ty][0] == "tuple" else self._enum(ty)
        [scalar] = [scalar for pattern, scalar in SCALARS.items() if re.fullmatch(pattern, ty)]
        return Mirror(scalar, lambda value: value)

    def _tuple(self, name: str) -> Mirror:
        fields = {field: self.mirror(ty) for field, ty in self.fields(name).items()}
        annotations = [(field, mirror.annotation) for field, mirror in fields.items()]
        cls = msgspec.defstruct(name, annotations, array_like=self._as_arrays, gc=self._is_tracked)
        return Mirror(cls, lambda row: cls(*(it.convert(row[key]) for key, it in fields.items())))

    def _enum(self, name: str) -> Mirror:
        names = self._declared[name][1].split(",")
        values = range(len(names)) if self._as_arrays else names
        cls = enum.Enum(name, dict(zip(names, values, strict=True)))
        return Mirror(cls, cls.__getitem__)

    def only(self, name: str, paths: tuple[str, ...]) -> Any:
        """Returns a struct that reads only these fields, each of which may be `list[0].field`.

        An array must name the fields before them too.
        """
        fields = self.fields(name)
        wanted = {}
        for field, _, inner in (path.partition("[0].") for path in paths):
            if inner:
                wanted[field] = types.GenericAlias(list, self.only(fields[field][5:-1], (inner,)))
            else:
                wanted[field] = self.mirror(fields[field]).annotation
        last = max(map(list(fields).index, wanted))
        annotations = [
            (field, wanted.get(field, msgspec.Raw))
            for field in list(fields)[: last + 1]
            if field in wanted or self._as_arrays
        ]
        return msgspec.defstruct(name, annotations, array_like=self._as_arrays)
