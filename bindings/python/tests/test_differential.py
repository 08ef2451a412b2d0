"""Every fast path gives the result, or the error, of the general one.

For reading, the general path validates the whole blob first, and then converts it field by field.
For packing, it takes subclasses and plain tuples, which the writer's own loops pass over.
"""

import enum
import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import pytest

import tuplewire

NUMBERS = ("bool", "u8", "u16", "u32", "u64", "i8", "i16", "i32", "i64", "f32", "f64")
OTHERS = ("string", "bytes", "uuid", "date", "timestamp<us>", "duration<ms>", "decimal<9,2>")
TYPES = (*NUMBERS, *OTHERS, "Side", "P", "E")
DECLARED = "enum Side { buy, sell } tuple P { x: u8, s: string } enum E { p: P, n: i16?, stop }"
NAMED = tuplewire.loads(DECLARED)
Side, P, E = NAMED["Side"], NAMED["P"], NAMED["E"]

EDGES = [
    sign * 2**bits + step
    for bits in (7, 8, 15, 16, 31, 32, 53, 63, 64)
    for sign in (1, -1)
    for step in (-1, 0)
]
VALUES = [
    *(None, True, False, 0, 1, -1, *EDGES, 2**200),
    *(0.0, -0.0, 0.5, 0.1, 1e300, float("inf"), float("nan")),
    *("", "a", "buy", "é🙂", "x" * 300, "\ud800", b"", b"\xff"),
    *(UUID(int=2**100), date(2026, 1, 1), datetime(2026, 1, 1, tzinfo=UTC), timedelta(1)),
    *map(Decimal, ("-0.00", "-7.5", "1E+3", "1.250", "9999999.99", "10000000", "9" * 19, "NaN")),
    *(-(2**31) - 1, 2**24 + 1, "день 日本語 🙂 é" * 3, timedelta(-1, 5, 7000)),
    *(Decimal("1.25"), Decimal("0.001"), Side.sell, Side, E.stop, E.n(None), E.n(2**15)),
    *(P(x=1, s="é"), P(x=256, s=""), P(x=1, s=None), E.p(P(x=2, s="b")), [], [1]),
]


class Int(int):
    pass


class Float(float):
    pass


class Str(str):
    pass


class Dec(Decimal):
    pass


class Span(timedelta):
    pass


class SubP(P):
    pass


def disguised(value):
    """Returns an equal value that no fast path takes."""
    if type(value) is P:
        return SubP(x=disguised(value.x), s=disguised(value.s))
    if type(value) is list:
        return tuple(map(disguised, value))
    if type(value) is dict:
        return {disguised(key): disguised(item) for key, item in value.items()}
    if type(value) is timedelta:
        return Span(value.days, value.seconds, value.microseconds)
    subclass = {int: Int, float: Float, str: Str, Decimal: Dec}.get(type(value))
    return subclass(value) if subclass else value


def outcome(action, *arguments):
    """Returns the result, or the error's kind and path."""
    try:
        return action(*arguments)
    except tuplewire.Error as error:
        return error.kind, error.path


def holders(ty):
    """Gives a class with the type in each place that has a loop of its own, and how to fill it."""
    places = [
        ("{}", lambda value: value),
        ("{}?", lambda value: value),
        ("list<{}>", lambda value: [value, value]),
        ("list<{}?>", lambda value: [None, value]),
        ("list<{}>?", lambda value: [value]),
        ("map<string, {}>", lambda value: {"b": value, "a": value}),
    ]
    if ty in NUMBERS or ty == "Side":
        places.append(("array<{}, 2>", lambda value: [value, value]))
    for place, wrap in places:
        text = f"tuple T {{ a: string, v: {place.format(ty)}, z: string? }} {DECLARED}"
        yield tuplewire.loads(text)["T"], wrap


@pytest.mark.parametrize("ty", TYPES)
def test_every_value_packs_or_fails_alike(ty):
    packed = 0
    for cls, wrap in holders(ty):
        subclass = type("Sub", (cls,), {})
        for value in VALUES:
            fast = outcome(cls(a="a", v=wrap(value), z="z").pack)
            hidden = {"z": Str("z"), "v": disguised(wrap(value)), "a": Str("a")}
            assert fast == outcome(subclass(**hidden).pack), (cls.CANONICAL, value)
            assert fast == outcome(lambda: cls.from_dict(hidden).pack())  # noqa: B023
            if isinstance(fast, bytes):
                # `to_dict` trusts the writer, and a view validates what it wrote.
                assert repr(cls.view(fast).to_dict()) == repr(subclass(**hidden).to_dict())
                packed += value is not None
    assert packed > 0


@pytest.mark.parametrize("count", [1, 2, 9, 63, 64, 65, 66, 300])
def test_tables_of_every_size_pack_alike(count):
    fields = "".join(f"s{n}: string?, n{n}: u16, " for n in range(count))
    cls = tuplewire.loads(f"tuple T {{ {fields} rows: list<P> }} {DECLARED}")["T"]
    given = {f"s{n}": "x" * n if n % 3 else None for n in range(count)}
    given |= {f"n{n}": n for n in range(count)}
    given["rows"] = [cls.from_dict(given | {"rows": [{"x": 1, "s": "é"}]}).rows[0]] * count
    general = cls.from_dict(disguised(given)).pack()
    assert cls(**given).pack() == cls(**given | {"n0": Int(0)}).pack() == general
    assert cls.view(general).rows[-1].s == "é"


def test_the_first_wrong_field_is_the_one_reported():
    cls = tuplewire.loads("tuple T { a: string, b: u8, c: date, d: u8 }")["T"]
    right = {"a": "", "b": 1, "c": date(2026, 1, 1), "d": 1}
    for first, name in enumerate(right):
        wrong = right | dict.fromkeys(list(right)[first:], b"")
        assert outcome(cls(**wrong).pack) == ("Value", f"T.{name}")


@pytest.mark.parametrize("depth", range(1, 6))
def test_the_depth_limit_refuses_alike(depth):
    text = "tuple T { v: list<list<F>>, w: F?, x: list<u8> } tuple F { a: array<u8, 1> }"
    schemas, limits = tuplewire.loads(text), tuplewire.Limits(max_depth=depth)
    inner = schemas["F"](a=[1])
    for v, w in ([], None), ([[]], None), ([], inner), ([[inner]], None):
        value = schemas["T"](v=v, w=w, x=[])
        plain = value.to_dict()
        general = outcome(lambda: schemas["T"].from_dict(disguised(plain), limits=limits).pack())  # noqa: B023
        assert outcome(lambda: value.pack(limits=limits)) == general  # noqa: B023


def test_text_in_every_script_and_length_is_read_whole(holder):
    cls, dice = holder("string"), random.Random(1)
    letters = "a\0\x7f\x80ÿĀ\u07ff\u0800\ud7ff\ue000\uffff\U00010000\U0010ffff"
    for length in range(530):
        text = "".join(dice.choices(dice.sample(letters, 2), k=length))
        blob = cls(v=text).pack()
        assert cls.unpack(blob).v == cls.view(blob).v == text


def field_by_field(value):
    """Converts a view through its attributes and items, which use no walker."""
    if isinstance(value, tuplewire.View):
        cls = value._codec_.owner
        return cls(**{name: field_by_field(getattr(value, name)) for name in cls.__slots__})
    if isinstance(value, tuplewire.ListView):
        return [field_by_field(item) for item in value]
    if isinstance(value, tuplewire.MapView):
        return {key: field_by_field(item) for key, item in value.items()}
    if hasattr(value, "value") and not isinstance(value, enum.Enum):
        return type(value)(field_by_field(value.value))
    return value


def damaged(blob, dice):
    """Gives the blob, and then copies with bytes changed, and with the body cut or grown."""
    yield blob
    for at in range(len(blob)):
        for byte in {0, 1, 2, 0x80, 0xFF, blob[at] ^ 1, dice.randrange(256)}:
            yield blob[:at] + bytes([byte]) + blob[at + 1 :]
    for at in range(16, len(blob)):
        for body in blob[16:at], blob[16:at] + b"\1" + blob[at:]:
            yield blob[:12] + len(body).to_bytes(4, "little") + body


@pytest.mark.parametrize("ty", TYPES)
def test_every_damaged_blob_is_read_or_refused_alike(ty):
    dice, verdicts = random.Random(ty), set()
    for cls, wrap in holders(ty):
        schemas = tuplewire.Schemas()
        schemas.learn(cls.pack_schema())
        migrator = tuplewire.Migrator(cls)
        blobs = [outcome(cls(a="é", v=wrap(value), z="z").pack) for value in VALUES[1:]]
        blob = dice.choice([it for it in blobs if isinstance(it, bytes) and len(it) < 200])
        readers = [
            cls.unpack,
            schemas.unpack,
            migrator.unpack,
            lambda it, cls=cls: cls.view(it).unpack(),
            lambda it, cls=cls: cls.from_dict(cls.view(it).to_dict()),
            lambda it, schemas=schemas: schemas.view(it).unpack(),
            lambda it, migrator=migrator: migrator.views(it)[0].unpack(),
            lambda it, cls=cls: cls.unpack_batch(it)[0],
            lambda it, cls=cls: next(tuplewire.read(it, cls)),
            lambda it, cls=cls: next(tuplewire.read_views(it, cls)).unpack(),
        ]
        for bad in damaged(blob, dice):
            general = outcome(lambda: field_by_field(cls.view(bad)))  # noqa: B023
            is_refused = isinstance(general, tuple)
            verdicts.add(is_refused)
            assert is_refused or general.pack() == bad
            # Readers rightly differ over another kind, fingerprint or length.
            is_framed = bad[:12] == blob[:12] and bad[12:16] == (len(bad) - 16).to_bytes(
                4, "little"
            )
            for read in readers if is_framed else readers[:1]:
                assert repr(outcome(read, bad)) == repr(general), (cls.CANONICAL, bad)
    assert verdicts == {False, True}
