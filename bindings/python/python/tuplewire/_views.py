"""The methods of the native views that need no speed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import GenericAlias
from typing import Any

from tuplewire import _native
from tuplewire._native import ListView, MapView, View

__all__ = ["ListView", "MapView", "View", "view_class"]


class _ViewClass(type):
    """All views have one native class. This tells those of one type from the rest."""

    _codec_: _native.Codec

    def __instancecheck__(cls, view: object) -> bool:
        wanted = cls._codec_.schema.fingerprint
        return isinstance(view, View) and view._codec_.schema.fingerprint == wanted


def view_class(name: str, codec: _native.Codec) -> type:
    """Returns `Order.View`, which serves in annotations, `isinstance` and `match`."""
    body = {"__module__": "tuplewire", "__qualname__": f"{name}.View", "_codec_": codec}
    return _ViewClass("View", (), body)


def _equal(view: Any, other: Any) -> Any:
    return view.unpack() == (other.unpack() if type(other) is type(view) else other)


def _itself(view: Any, memo: object = None) -> Any:
    return view


def _reduce_tuple(view: Any) -> Any:
    limits = _native.Limits(max_body=2**32 - 1, max_depth=1000)
    return _view, (view._codec_.owner, view.pack(limits=limits), limits)


def _view(cls: Any, blob: bytes, limits: _native.Limits) -> Any:
    """Stored pickles name this function, so it must stay."""
    return cls.view(blob, limits=limits)


def _repr_tuple(view: Any) -> str:
    cls = view._codec_.owner
    fields = (f"{name}={getattr(view, name)!r}" for name in cls._fields_)
    return f"{cls.__name__}.View({', '.join(fields)})"


def _extend(cls: type, **methods: object) -> None:
    shared = {"__eq__": _equal, "__hash__": None}
    for name, method in (shared | {"__copy__": _itself, "__deepcopy__": _itself} | methods).items():
        setattr(cls, name, method)


def _inherited(base: type, names: str) -> dict[str, object]:
    return {name: getattr(base, name) for name in names.split()}


_extend(
    View,
    _codec_=property(_native.codec_of_view),
    __class_getitem__=classmethod(GenericAlias),
    __dir__=lambda view: [*dir(View), *view._codec_.owner._fields_],
    __reduce__=_reduce_tuple,
    __repr__=_repr_tuple,
)
_extend(
    ListView,
    **_inherited(Sequence, "__contains__ __reversed__ count index"),
    __iter__=lambda view: map(view.__getitem__, range(len(view))),
    __reduce__=lambda view: (list, (view.unpack(),)),
    __repr__=lambda view: repr(view[:]),
)
_extend(
    MapView,
    **_inherited(Mapping, "__contains__ get items keys values"),
    __reduce__=lambda view: (dict, (view.unpack(),)),
    __repr__=lambda view: repr(dict(view)),
)
Sequence.register(ListView)
Mapping.register(MapView)
