"""What each type takes, gives and refuses."""

import array
import copy
import ctypes
import decimal
import pickle
import re
import subprocess
import sys
import types
from collections import OrderedDict, deque
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import numpy
import pytest

import tuplewire
from tuplewire import NanoDatetime, NanoTimedelta, OutOfRange

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
ID = UUID("f0112233-4455-6677-8899-aabbccddeeff")


class Seven:
    def __index__(self):
        return 7


class Short(Decimal):
    def __str__(self):
        return "1"


class Signed(timedelta):
    """As in pendulum, its parts have the sign of the whole."""

    seconds = property(lambda self: int(self.total_seconds()))


class Distant(datetime):
    """As in pandas, it inherits a dummy for a year that `datetime` lacks."""

    year = 20_000


@pytest.mark.parametrize(
    ("ty", "value"),
    [
        ("u64", 2**64 - 1),
        ("i64", -(2**63)),
        ("f32", tuplewire.f32(0.1)),
        ("bool?", False),
        ("string", "\0é🙂"),
        ("bytes", b"\xff"),
        ("uuid", ID),
        ("decimal<9,2>", Decimal("-1.50")),
        ("date", date.min),
        ("date", date.max),
        ("date", OutOfRange("date", -719_163)),
        ("timestamp<us>", datetime.min.replace(tzinfo=UTC)),
        ("timestamp<us>", datetime.max.replace(tzinfo=UTC)),
        ("timestamp<ms>?", OutOfRange("timestamp<ms>", 2**63 - 1)),
        ("timestamp<ns>", NanoDatetime.from_nanoseconds(-1)),
        ("duration<ms>", timedelta.min),
        ("duration<ms>", OutOfRange("duration<ms>", 86_400_000 * 10**9)),
        ("duration<ns>", NanoTimedelta(nanoseconds=-(2**63))),
        ("map<i8, list<u8?>>", {-1: [None], 1: []}),
    ],
)
def test_a_value_comes_back_as_it_was(holder, ty, value):
    cls = holder(ty)
    blob = cls(v=value).pack()
    assert repr(cls.unpack(blob).v) == repr(cls.view(blob).v) == repr(value)
    assert cls.unpack(blob).v == value
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        assert pickle.loads(pickle.dumps(cls.unpack(blob), protocol)).pack() == blob
    assert copy.deepcopy(cls.unpack(blob)).pack() == blob


@pytest.mark.parametrize(
    ("ty", "given", "result"),
    [
        ("u8", Seven(), 7),
        ("f64", 2**53, 2.0**53),
        ("f32", Fraction(1, 2), 0.5),
        ("bytes", bytearray(b"a"), b"a"),
        ("bytes", numpy.array([1, 2], "u1"), b"\1\2"),
        ("bytes", (ctypes.c_char * 2)(b"a", b"b"), b"ab"),
        ("uuid", str(ID), ID),
        ("decimal<9,2>", 3, Decimal("3.00")),
        ("decimal<9,2>", Decimal("1E+3"), Decimal("1000.00")),
        ("decimal<9,2>", Decimal("-0E-9"), Decimal("0.00")),
        ("decimal<9,2>", Short("1.25"), Decimal("1.25")),
        ("timestamp<ms>", NOON.astimezone(timezone(timedelta(hours=-5))), NOON),
        ("timestamp<ms>", "2026-03-01T13:00:00+01:00", NOON),
        ("duration<us>", Signed(seconds=-1), timedelta(seconds=-1)),
        ("list<u8>", b"\1\2", [1, 2]),
        ("list<u16>", array.array("H", [1, 2]), [1, 2]),
        ("array<u8, 2>", (1, 2), [1, 2]),
        ("list<u8>", deque([1]), [1]),
        ("map<string, u8>", OrderedDict(b=1, a=2), {"a": 2, "b": 1}),
        ("P", types.MappingProxyType({"x": 1}), {"x": 1, "y": 2}),
        ("Side", "sell", "sell"),
        ("E", {"n": None}, {"n": None}),
    ],
)
def test_other_forms_of_the_same_value_are_taken(holder, ty, given, result):
    assert repr(holder(ty)(v=given).to_dict()) == repr({"v": result})


@pytest.mark.parametrize(
    ("ty", "value", "message"),
    [
        ("u8", 256, "T.v: expected u8, found 256, which is out of range"),
        ("u64", -1, "out of range"),
        ("i64", 2**63, "out of range"),
        ("u64", 2**64, "out of range"),
        ("u64", 2**500, "out of range"),
        ("u8", 1.0, "expected u8, found `float`"),
        ("u8", True, "found `bool`"),
        ("u8", None, "found null"),
        ("bool", 1, "found `int`"),
        ("f32", 0.1, "would need rounding"),
        ("f32", 1e300, "would need rounding"),
        ("f64", 2**53 + 1, "would need rounding"),
        ("f64", 10**400, "raised `OverflowError`"),
        ("f64", Decimal("0.1"), "would need rounding"),
        ("f64", "1", "found `str`"),
        ("string", b"a", "found `bytes`"),
        ("string", "\ud800", "lone surrogate"),
        ("bytes", "a", "found `str`"),
        ("bytes", array.array("d", [1.5]), "found `array`"),
        ("timestamp<ms>", Distant(1972, 1, 1, tzinfo=UTC), "raised `OverflowError`"),
        ("bytes", 3, "found `int`"),
        ("bytes", numpy.int64(3), "found `int64`"),
        ("bytes", numpy.datetime64("2026-01-01"), "found `datetime64`"),
        ("bytes", numpy.timedelta64(5, "ns"), "found `timedelta64`"),
        ("bytes", numpy.array([True]), "found `ndarray`"),
        ("bytes", memoryview(b"abcd").cast("B", [2, 2]), "of 2 dimensions, which is not flat"),
        ("list<u8>", numpy.void(b"ab"), "found `void`"),
        ("decimal<4,2>", Decimal("0.001"), "T.v: expected decimal<4,2>"),
        ("decimal<4,2>", Decimal("100"), "T.v: expected decimal<4,2>"),
        ("decimal<4,2>", Decimal("NaN"), "T.v: expected"),
        ("decimal<4,2>", Decimal("1E+999999999"), "T.v: expected"),
        ("decimal<4,2>", 0.5, "found `float`"),
        ("date", NOON, "found `datetime`"),
        ("timestamp<ms>", NOON.replace(tzinfo=None), "no time zone"),
        ("timestamp<ms>", NOON.replace(microsecond=1), "would need rounding"),
        ("timestamp<us>", NanoDatetime.from_nanoseconds(1), "would need rounding"),
        ("timestamp<ns>", NOON.replace(year=2263), "out of range"),
        ("timestamp<ms>", 1_700_000_000, "found `int`"),
        ("timestamp<ms>", OutOfRange("timestamp<us>", 1), "`OutOfRange` of timestamp<us>"),
        ("duration<us>", timedelta.max, "out of range"),
        ("duration<ms>", timedelta(microseconds=-1), "would need rounding"),
        ("list<string>", "ab", "found `str`"),
        ("list<u8>", {1}, "found `set`"),
        ("list<u8>", {1: 1}, "found `dict`"),
        ("list<u8>", iter([1]), "found `list_iterator`"),
        ("array<u8, 2>", [1], "expected 2 elements, found 1"),
        ("map<string, list<P>>", {"a": [{"x": -1}]}, 'T.v["a"][0].x: expected u8'),
        ("map<u8, u8>", {"1": 1}, "T.v[0].key: expected u8"),
        ("map<u8, u8>", {7: 1, Seven(): 2}, "each key of a map once"),
        ("P", {"y": 1}, "T.v.x: missing field"),
        ("P", {"x": 1, "z": 1}, "P has no field `z`"),
        ("P", {1: 1}, "a key that is no name"),
        ("P", types.SimpleNamespace(x=1, y=2), "found `SimpleNamespace`"),
        ("Side", "hold", "Side has no variant `hold`"),
        ("Side", 0, "found `int`"),
        ("E", "at", "expected a payload"),
        ("E", {"stop": 1}, "found a payload"),
        ("E", {"n": 1, "at": 2}, "a dict with 2 keys"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(holder, ty, value, message):
    with pytest.raises(tuplewire.Error, match=re.escape(message)) as refusal:
        holder(ty)(v=value).pack()
    assert refusal.value.path.startswith("T.v")


def test_the_decimal_context_rounds_nothing(holder):
    cls, value = holder("decimal<38,10>"), Decimal("1234567890123456789012345678.0123456789")
    with decimal.localcontext(prec=2, capitals=0):
        assert cls.unpack(cls(v=value).pack()).v == value
        assert cls.unpack(cls(v=Decimal("1E-9")).pack()).v == Decimal("1E-9")


def test_a_value_that_holds_itself_is_refused():
    tree = tuplewire.loads("tuple Tree { all: list<Tree> }")["Tree"](all=[])
    tree.all.append(tree)
    assert repr(tree) == "Tree(all=[...])"
    for convert in (tree.pack, tree.to_dict, tree.to_json):
        with pytest.raises(tuplewire.Error, match="nest deeper") as refusal:
            convert()
        with pytest.raises(tuplewire.Error) as shallow:
            convert(limits=tuplewire.Limits(max_depth=4))
        assert (refusal.value.path.count("[0]"), shallow.value.path.count("[0]")) == (64, 2)


def test_a_patched_standard_class_is_not_kept():
    code = """if True:
        import datetime, tuplewire, unittest.mock
        value = tuplewire.loads("tuple T { v: date }")["T"](v=datetime.date.min)
        with unittest.mock.patch("datetime.date", type("Fake", (datetime.date,), {})):
            assert type(value.to_dict()["v"]) is type(value.v)
    """
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_value_may_run_code_while_it_is_packed(holder):
    class Meddler:
        def __init__(self, action):
            self.action = action

        def __index__(self):
            self.action()
            return 1

    entries = {1: Meddler(lambda: entries.clear()), 2: 2}
    with pytest.raises(tuplewire.Error, match="the dict changed"):
        holder("map<u8, u8>")(v=entries).pack()

    cls = holder("list<u8>")
    for change in list.clear, list.pop, lambda items: items.append(4):
        items = [1, 2, 3]
        items[1] = Meddler(lambda: change(items))  # noqa: B023
        with pytest.raises(tuplewire.Error, match="changed while it was packed"):
            cls(v=items).pack()

    assert cls(v=[Meddler(cls(v=[9] * 300).pack), 2]).to_dict() == {"v": [1, 2]}
    with pytest.raises(tuplewire.Error, match=r"T.v\[0\]") as refusal:
        cls(v=[Meddler(lambda: 1 / 0)]).pack()
    assert isinstance(refusal.value.__cause__, ZeroDivisionError)

    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cls(v=[Meddler(interrupt)]).pack()
