"""The module that `tuplewire gen python` writes."""

import ast
import re
import runpy
import subprocess
import sys

import pytest

import tuplewire

HOSTILE = '''
/// Ends """ early \\
/// import os \u202e \0
tuple int { int: u8, str: string, property: list<int>, Address: Address, list: map<u8, View>?,
            "\\"\\"\\"": string = "\\"\\"\\"\\\\\\n\\u202e🙂", self: a.Id, other: b.Id }
tuple Address { View: View, schemas: schemas? }
tuple View { value: value }
tuple schemas {}
enum value { value: Address, name, class: value, None: list<View>, Address: u8 }
enum a.Id { x }
enum b.Id { from, _y_ }
enum A { x: open, Variant: Warning, is_y, y, z: list<Variant> }
tuple open { a: u8, inside: range? }
tuple range { outside: open?, warning: Warning }
tuple Warning { again: list<filter> }
enum filter { by: Warning, of: range? }
tuple Variant {}
'''

USER = """
from datetime import datetime
from decimal import Decimal
from typing import assert_never, assert_type

import hostile
import tuplewire
from kinds import Scalars
from messages import Event, Line, Order, Side

def use(blob: bytes) -> None:
    view, order = Order.view(blob), Order.unpack(memoryview(blob))
    assert_type(view.lines[0].sku, str)
    assert_type(view.lines[0].unpack(), Line)
    assert_type(order.placed, datetime)
    assert_type(order.limit, Decimal | None)
    assert_type(Order.views(blob), list[Order.View])
    assert_type(next(tuplewire.read("orders.bin", tuplewire.Migrator(Order))), Order)
    assert_type(next(tuplewire.read_views("orders.bin", Order)), Order.View)
    assert_type(tuplewire.Migrator(Order).view(blob), Order.View)
    assert_type(tuplewire.Migrator(Side).views(blob), list[Side])
    assert_type(Scalars.unpack(blob).at.nanosecond, int)
    order.tags = view.tags.unpack()
    Order.pack_batch([view, order]), Event.placed(view)
    assert_type(Side.buy.pack(), bytes)
    match Event.unpack(blob):
        case Event.placed(placed):
            assert_type(placed, Order)
        case Event.heartbeat:
            Event.cancelled(1).pack()
    order.lnes  # attr-defined
    order.lnes = []  # attr-defined
    view.lines[0].skuu  # attr-defined
    view.id = 1  # misc
    Side.by  # attr-defined
    Line(sku="a", qty=1)  # call-arg
    Line(sku="a", qty="1", price=Decimal(1))  # arg-type

def every_variant(event: Event.Variant) -> int:
    match event:
        case Event.placed(order):
            return order.id
        case Event.cancelled(number):
            return number
        case Event.heartbeat:
            return 0
        case _:
            assert_never(event)

def one_is_missing(blob: bytes) -> None:
    match event := Event.unpack(blob):
        case Event.placed() | Event.cancelled():
            pass
        case _:
            assert_never(event)  # arg-type

def all_give_variants(blob: bytes, base: Event, a: hostile.A.Variant_) -> None:
    migrator = tuplewire.Migrator(Event)
    every_variant(Event.view(blob)), every_variant(Event.from_json(""))
    every_variant(Event.heartbeat), every_variant(Event.cancelled(1))
    assert_type(Event.unpack_batch(blob), list[Event.Variant])
    assert_type(next(tuplewire.read(blob, Event)), Event.Variant)
    assert_type(next(tuplewire.read_views(blob, migrator)), Event.Variant)
    assert_type(migrator.unpack(blob), Event.Variant)
    assert_type(migrator.views(blob), list[Event.Variant])
    Event.pack_batch([base, Event.heartbeat, *Event.views(blob)])
    if isinstance(a, hostile.A.x) and a.value.inside:
        assert_type(a.value.inside.warning.again, list[hostile.filter.Variant])
"""


def test_a_module_needs_no_schema_files(program, root, market, orders, tmp_path):
    program("gen", "python", "-s", root / "schemas", "-o", tmp_path / "messages.py")
    module = runpy.run_path(str(tmp_path / "messages.py"))
    assert module["Order"].unpack(orders[0]) == market["Order"].unpack(orders[0])
    assert module["schemas"]["market.Order"] is module["Order"]
    assert isinstance(module["Event"].heartbeat, module["Event"].Variant)


def generated(program, tmp_path, text):
    (tmp_path / "s.tw").write_text(text)
    return program("gen", "python", "-s", tmp_path / "s.tw").decode()


def test_a_module_of_another_version_fails_as_it_is_loaded(program, tmp_path):
    text = generated(program, tmp_path, "tuple T {}")
    other, count = re.subn(r"(__name__,\s+)\d+", r"\g<1>999", text)
    assert count == 1
    with pytest.raises(ImportError, match=r"'messages' .* version 999.* generate it again"):
        exec(other, {"__name__": "messages"})


@pytest.mark.parametrize(
    ("text", "classes"),
    [
        ("tuple E.Payload {} enum E.payload { a: E.Payload }", {"Payload", "payload"}),
        ("tuple page_view {} tuple PageView {}", {"page_view", "PageView"}),
        ("tuple class {} tuple class_ {}", None),
        ("tuple a.b_c {} tuple a_b.c {} tuple x.b_c {} tuple x.c {}", None),
        ("tuple X {} tuple a.X {}", None),
    ],
)
def test_types_with_like_names_are_told_apart(program, tmp_path, text, classes):
    exec(generated(program, tmp_path, text), module := {"__name__": "messages"})
    names = set(module["__all__"]) - {"schemas"}
    assert {module[name].NAME for name in names} == set(module["schemas"])
    assert names == classes if classes else not names & {"class_", "a_b_c", "X"}


def test_text_stays_text(program, tmp_path):
    (tmp_path / "hostile.tw").write_text(HOSTILE)
    text = program("gen", "python", "-s", tmp_path / "hostile.tw").decode()
    assert "\u202e" not in text
    classes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.ClassDef)]
    docs = {node.name: ast.get_docstring(node) for node in classes}
    assert docs["int"] == 'Ends """ early \\\nimport os \u202e \0'
    module = {"__name__": "hostile"}
    exec(text, module)
    names = "A Address Variant View Warning a_Id b_Id filter int open range schemas_ value schemas"
    assert module["__all__"] == names.split()
    assert module["int"] is tuplewire.load(tmp_path / "hostile.tw")["int"]


def test_mypy_passes_the_modules_and_finds_a_users_mistakes(program, root, tmp_path):
    (tmp_path / "hostile.tw").write_text(HOSTILE)
    sources = {"messages": root / "schemas", "hostile": tmp_path / "hostile.tw"}
    sources |= {path.stem: path for path in (root / "tests/fixtures/schemas").iterdir()}
    for name, source in sources.items():
        program("gen", "python", "-s", source, "-o", tmp_path / f"{name}.py")
        assert all(runpy.run_path(str(tmp_path / f"{name}.py"))["schemas"].values())
    (tmp_path / "user.py").write_text(USER)
    command = [sys.executable, "-m", "mypy", "--strict", "."]
    report = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True).stdout
    errors = [line for line in report.splitlines() if ": error: " in line]
    found = [(line.split(": ")[0], line.rpartition("[")[2][:-1]) for line in errors]
    lines = enumerate(USER.splitlines(), 1)
    assert found == [(f"user.py:{n}", line.split("# ")[1]) for n, line in lines if "#" in line], (
        report
    )


def test_two_versions_of_a_type_are_refused(program, tmp_path, capfd):
    (tmp_path / "old.tw").write_text("tuple T { a: u8 }")
    (tmp_path / "new.tw").write_text("tuple T { a: u16 }")
    with pytest.raises(subprocess.CalledProcessError) as failure:
        program("gen", "python", "-s", tmp_path)
    assert failure.value.returncode == 2 and "one version of each type" in capfd.readouterr().err
