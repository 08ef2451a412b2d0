"""Reading in place, from any buffer."""

import array
import copy
import gc
import mmap
import pickle
import sys
import weakref
from collections.abc import Mapping, Sequence

import pytest

import tuplewire


def test_a_view_shows_the_value(market, orders):
    cls = market["Order"]
    for blob in orders:
        view, order = cls.view(blob), cls.unpack(blob)
        assert view == order == view.unpack() and view == cls.view(blob) and view != 0
        assert (view.id, view.customer.id, view.side) == (order.id, order.customer.id, order.side)
        assert view.lines == order.lines and view.tags == order.tags
        assert (view.to_dict(), view.to_json()) == (order.to_dict(), order.to_json())
        assert view.pack() == blob and view.customer.pack() == order.customer.pack()
        assert repr(view) == repr(order).replace("Order(", "Order.View(").replace(
            "Customer(", "Customer.View("
        ).replace("Line(", "Line.View(")
        assert copy.deepcopy(view) == pickle.loads(pickle.dumps(view)) == view
        assert pickle.loads(pickle.dumps((view.lines, view.tags))) == (order.lines, order.tags)
        parts = {"customer": view.customer, "lines": view.lines, "tags": view.tags}
        assert order.__replace__(**parts).pack() == blob


def test_a_view_has_its_own_class_and_cannot_change(market, orders):
    view = market["Order"].view(orders[0])
    assert isinstance(view, market["Order"].View) and isinstance(view, tuplewire.View)
    assert not isinstance(view, market["Line"].View) and "lines" in dir(view)
    with pytest.raises(AttributeError, match="lines_"):
        _ = view.lines_
    with pytest.raises(AttributeError):
        view.id = 1


def test_a_list_is_a_sequence(holder):
    cls, items = holder("list<string>"), list("abcde")
    view = cls.view(cls(v=items).pack()).v
    assert isinstance(view, Sequence) and (len(view), view[0], view[-1]) == (5, "a", "e")
    assert (list(view), list(reversed(view))) == (items, items[::-1])
    assert (view[1:4:2], view[::-2], view[9:]) == (items[1:4:2], items[::-2], [])
    assert "c" in view and view.index("c") == 2
    for index in (5, -6):
        with pytest.raises(IndexError):
            view[index]
    match view:
        case [first, *_, last]:
            ends = first + last
    assert ends == "ae"


@pytest.mark.parametrize(
    ("ty", "keys", "absent"),
    [
        ("string", ["", "a", "b", "\uff5e", "🙂"], ["aa", 1, "\ud800", None]),
        ("i16", list(range(-50, 50, 2)), [-51, 1, 50, "0", 2**200]),
        ("u64", [0, 2**63, 2**64 - 1], [-1, 2**64]),
    ],
)
def test_a_map_is_a_mapping(holder, ty, keys, absent):
    cls, entries = holder(f"map<{ty}, u8>"), {key: index for index, key in enumerate(keys)}
    view = cls.view(cls(v=dict(reversed(entries.items()))).pack()).v
    assert isinstance(view, Mapping) and list(view.items()) == list(entries.items())
    assert [view.get(key, "no") for key in absent] == ["no"] * len(absent)


def test_any_buffer_is_read(holder):
    cls = holder("string")
    blob = cls(v="text").pack()
    spaced = bytes(byte for byte in blob for _ in range(2))
    inside = memoryview(b"xx" + blob + b"yy")[2:-2]
    buffers = [bytearray(blob), array.array("I", blob), inside, memoryview(spaced)[::2]]
    for buffer in (*buffers, memoryview(blob).cast("H")):
        assert cls.view(buffer).v == cls.unpack(buffer).v == "text"
    with pytest.raises(TypeError, match="bytes-like"):
        cls.view("text")


def test_a_view_keeps_its_bytes_and_copies_no_bytes_object(holder):
    cls = holder("list<string>")
    blob = cls(v=["text"]).pack()
    for give in (lambda: blob, lambda: memoryview(blob)):
        before = sys.getrefcount(blob)
        view = cls.view(give()).v
        assert sys.getrefcount(blob) > before
        del view
    view = cls.view(cls(v=["text"]).pack()).v
    del cls
    gc.collect()
    assert view[0] == "text"


def test_a_buffer_that_can_change_is_copied(holder):
    cls = holder("string")
    blob = cls(v="text").pack()
    changing = bytearray(blob)
    with mmap.mmap(-1, len(blob)) as mapped:
        mapped.write(blob)
        views = [cls.view(it) for it in (changing, memoryview(changing).toreadonly(), mapped)]
        changing[-4:] = mapped[-4:] = b"\xff" * 4
    changing.clear()
    assert [view.v for view in views] == ["text"] * 3


def test_a_view_that_its_class_keeps_is_collected():
    cls = tuplewire.loads("tuple KeepsView { v: u8 }")["KeepsView"]
    cls.kept, made = cls.view(cls(v=1).pack()), weakref.ref(cls)
    del cls
    gc.collect()
    assert made() is None


def test_wrong_calls_of_the_native_methods_raise(holder):
    cls = holder("u8")
    blob = cls(v=1).pack()
    view = cls.view(blob)
    calls = [
        cls.view,
        cls.unpack,
        tuplewire.View,
        lambda: cls.view(blob, None),
        lambda: cls.unpack(blob, limit=None),
        lambda: view.to_dict(None),
        lambda: view.unpack(limits=None),
        lambda: object.__new__(tuplewire.View),
        lambda: tuplewire.View.__getattribute__(view, 1),
        lambda: type("Derived", (tuplewire.View,), {}),
    ]
    for call in calls:
        with pytest.raises(TypeError):
            call()
