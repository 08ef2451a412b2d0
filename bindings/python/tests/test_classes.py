"""The classes that schemas give, and their objects."""

import copy
import enum
import gc
import inspect
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

import tuplewire

Point = tuplewire.loads("tuple Point { x: i32, y: i32 = 5, tags: list<u8> = [], z: u8? }")["Point"]


class Located(Point):
    def far(self):
        return self.x > 100


def test_the_program_and_the_package_agree(market, orders, program, root):
    order = market["Order"]
    text = program("unpack", "-s", root / "schemas", input=b"".join(orders)).decode()
    assert [order.unpack(blob).to_json() for blob in orders] == text.splitlines()
    assert [order.from_json(line).pack() for line in text.splitlines()] == orders
    assert order.NAME == "market.Order" and order.CANONICAL.startswith("// tuplewire 1\n")
    assert tuplewire.header(orders[0]) == ("value", order.FINGERPRINT, False)
    assert order.__doc__ == "One order, as the gateway accepted it."


def test_defaults_fill_what_is_absent():
    one, other = Point(x=1), Point(x=1)
    one.tags.append(1)
    assert repr(other) == "Point(x=1, y=5, tags=[], z=None)"
    assert other == Point.from_dict({"x": 1}) == Point.from_json(b'{"x": 1}') != one
    assert str(inspect.signature(Point)) == "(*, x, y=<default>, tags=<default>, z=None)"
    with pytest.raises(tuplewire.Error, match="y: expected i32, found null"):
        Point.from_dict({"x": 1, "y": None})


def test_a_misspelt_or_missing_field_is_an_error():
    with pytest.raises(TypeError, match="'x'"):
        Point()
    with pytest.raises(TypeError, match="'w'"):
        Point(x=1, w=2)
    point = Point(x=1)
    with pytest.raises(AttributeError):
        point.w = 2
    del point.z
    with pytest.raises(tuplewire.Error, match=r"Point\.z: missing field"):
        point.pack()
    with pytest.raises(tuplewire.Error, match="no field `w`"):
        Point.from_json('{"x": 1, "w": 2}')
    assert Point.from_json('{"x": 1, "w": 2}', ignore_unknown=True) == Point(x=1)


def test_a_method_takes_only_its_own_keywords():
    point = Point(x=1)
    assert point.pack(checksum=False, limits=None) == point.pack() != point.pack(checksum=True)
    assert str(inspect.signature(point.to_json)) == "(*, pretty=False, limits=None)"
    for method in point.pack, point.to_dict, point.to_json:
        for given, named in ([True], {}), ([], {"other": True}), ([], {"limits": 3}):
            with pytest.raises(TypeError):
                method(*given, **named)


def test_enums_work_with_match(market, orders):
    side, event, order = market["Side"], market["Event"], market["Order"].unpack(orders[0])
    assert issubclass(side, enum.Enum) and side("sell") is side.sell
    assert side.unpack(side.sell.pack()) is side.view(side.sell.pack()) is side.sell

    def describe(value):
        match value:
            case event.placed(placed):
                return placed.id
            case event.cancelled(value=number):
                return -number
            case event.heartbeat:
                return 0

    events = [event.placed(order), event.cancelled(3), event.heartbeat]
    batch = event.pack_batch(events)
    for read in (event.unpack_batch(batch), event.views(batch)):
        assert [describe(value) for value in read] == [order.id, -3, 0]
        assert read == events and event.pack_batch(read) == batch
    assert repr(events[1:]) == "[Event.cancelled(3), Event.heartbeat]"
    assert [value.to_dict() for value in events[1:]] == [{"cancelled": 3}, "heartbeat"]
    assert event.cancelled(3) != event.cancelled(4)
    with pytest.raises(TypeError, match="one of the variants"):
        event()
    with pytest.raises(tuplewire.Error, match=r"expected market\.Event, found `Class`"):
        event.pack_batch([event.cancelled])


def test_names_that_python_lacks_get_a_spelling():
    text = """tuple T { from: u8, "a b": u8, a_b: u8, "1st": u8, __typename: u8, pack: u8, self: u8,
                        _id: u8, _x_: u8, "é": u8, "+1": u8, "-1": u8, "):\\"#": u8, userId: u8 }
              enum E { None, name, _a_, "x-y", mro }"""
    schemas = tuplewire.loads(text)
    spelt = "from_ a_u20_b a_b_plain _1st typename__ pack_ self _id x__ ue9 plus_1 minus_1"
    spelt += " u29_u3a_u22_u23 userId"
    value = schemas["T"](**dict.fromkeys(spelt.split(), 1))
    assert list(value.to_dict())[:2] == ["from", "a b"]
    assert schemas["T"].view(value.pack()).pack_ == 1
    assert [member.name for member in schemas["E"]] == ["None_", "name_", "a__", "x_y", "mro_"]


def test_a_name_that_two_members_would_share_is_given_to_neither():
    schemas = tuplewire.loads("""tuple T { "content-type": u8, content_type: u8 }
        enum E { "a-b", a_b } enum V { "a-b": u8, a_b }""")
    value = schemas["T"](content_minus_type=1, content_type_plain=2)
    assert value.to_dict() == {"content-type": 1, "content_type": 2}
    for owner in value, schemas["T"].view(value.pack()):
        assert not hasattr(owner, "content_type")
    for cls in schemas["E"], schemas["V"]:
        assert cls.a_b_plain.to_dict() == "a_b" and not hasattr(cls, "a_b")


def test_classes_of_one_version_serve_each_other_whatever_they_call_a_field():
    plain = tuplewire.loads("tuple T { a_b: u8 }")["T"]
    marked = tuplewire.loads('@removed("a-b") tuple T { a_b: u8 }')["T"]
    one, other = plain(a_b=1), marked(a_b_plain=1)
    assert one == other and plain.pack_batch([other]) == marked.pack_batch([one])


def test_objects_copy_and_pickle(market, orders):
    event, order = market["Event"], market["Order"].unpack(orders[0])
    values = [order, event.placed(order), event.heartbeat, order.side, Located(x=1)]
    for value in values:
        for again in (copy.copy(value), copy.deepcopy(value), pickle.loads(pickle.dumps(value))):
            assert again == value and type(again) is type(value)
    assert copy.copy(order).lines is order.lines is not copy.deepcopy(order).lines
    assert order.__replace__(id=0).id == 0

    # This process has loaded no schema.
    code = (
        "import pickle, sys; sys.stdout.buffer.write(pickle.dumps(pickle.load(sys.stdin.buffer)))"
    )
    sent = [*values[:4], event, event.placed, tuplewire.Limits(max_depth=3)]
    echo = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(sent))
    assert pickle.loads(echo) == sent


def test_an_error_pickles():
    with pytest.raises(tuplewire.Error) as refusal:
        Point(x=2**31).pack()
    again = pickle.loads(pickle.dumps(refusal.value))
    assert (str(again), again.kind, again.path) == (str(refusal.value), "Value", "Point.x")


def test_a_subclass_unpacks_to_itself():
    blob = Located(x=101).pack()
    assert blob == Point(x=101).pack()
    assert Located.unpack(blob).far() and Located.unpack_batch(blob)[0].far()
    assert Located.from_dict({"x": 101}).far() and Located.from_json('{"x": 101}').far()
    assert type(Point.unpack(blob)) is Point


def test_one_schema_gives_one_class(market, root):
    assert tuplewire.load([root / "schemas"])["market.Line"] is market["Line"]
    with ThreadPoolExecutor(4) as pool:
        made = pool.map(lambda _: tuplewire.loads("tuple Raced { a: u8 }")["Raced"], range(40))
        assert len(set(made)) == 1


def test_a_class_with_other_annotations_serves_but_another_version_does_not():
    text = "tuple T { p: P, e: E } tuple P { x: u8 } enum E { a: u8, b }"
    plain = tuplewire.loads(text)["T"]
    marked = tuplewire.loads(text.replace("x: u8", "x: u8 = 1").replace(" b ", " @other b "))
    for variant, spelt in ((marked["E"].a(2), {"a": 2}), (marked["E"].b, "b")):
        assert plain(p=marked["P"](), e=variant).to_dict() == {"p": {"x": 1}, "e": spelt}
    wider = tuplewire.loads(text.replace("x: u8", "x: u16"))["P"]
    with pytest.raises(tuplewire.Error, match=f"expected P, found P@{wider.FINGERPRINT}"):
        plain(p=wider(x=1), e="b").pack()


def test_schemas_are_a_mapping(market):
    assert "market.Order" in list(market) and len(market) == len(list(market))
    assert "Line" in market and market.get("Lime") is None
    assert market["Line"](sku="a", qty=1, price=Decimal(1)).qty == 1
    with pytest.raises(tuplewire.Error, match="did you mean"):
        market["market.Ordre"]
    with pytest.raises(tuplewire.Error, match="unknown type `u46`"):
        tuplewire.loads("tuple T { a: u46 }")
    with pytest.raises(tuplewire.Error, match=r"absent\.tw"):
        tuplewire.load("absent.tw")


def test_a_very_wide_tuple_works():
    fields = [f"f{index}" for index in range(5000)]
    wide = tuplewire.loads(f"tuple T {{ {': u16, '.join(fields)}: u16 }}")["T"]
    value = wide(**{field: index for index, field in enumerate(fields)})
    assert wide.unpack(value.pack()) == value and wide.view(value.pack()).f4999 == 4999


def test_a_long_chain_of_types_works():
    text = "".join(f"tuple T{index} {{ a: T{index + 1}? }}" for index in range(5000))
    top = tuplewire.loads(text + "tuple T5000 {}")["T0"]
    assert repr(top.from_dict({"a": {"a": {}}})) == "T0(a=T1(a=T2(a=None)))"


def test_a_class_that_takes_the_address_of_a_freed_one_packs_as_itself():
    classes = []
    for number in range(20):
        cls = tuplewire.loads(f"tuple Freed {{ v{number}: u8 }}")["Freed"]
        value = cls(**{f"v{number}": number})
        assert {value.pack() for _ in range(3)} == {cls.from_dict(value.to_dict()).pack()}
        assert cls.unpack(value.pack()) == value
        classes.append(weakref.ref(cls))
        del cls, value
        gc.collect()
    assert not any(made() for made in classes)
