"""Streams, embedded schemas, limits and other versions."""

import gzip
import io
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import tuplewire

OLD = "tuple Fill { px: u32, side: Side, desk: string } enum Side { buy, short }"
NEW = """@removed(desk) tuple Fill { @was(px) price: u64, side: Side, currency: string = "EUR" }
         enum Side { buy, @other unknown }"""
Old, New = tuplewire.loads(OLD)["Fill"], tuplewire.loads(NEW)["Fill"]
BLOB = Old(px=3, side="short", desk="a").pack()
MIGRATED = New.from_dict({"price": 3, "side": "unknown"})


def test_a_stream_is_read_from_a_path_a_file_or_bytes(market, orders, tmp_path):
    cls = market["Order"]
    values = [cls.unpack(blob) for blob in orders]
    data = cls.pack_schema() + orders[0] + cls.pack_batch(values[1:], checksum=True)
    (tmp_path / "orders").write_bytes(data)
    for types in (cls, market, None):
        unzipped = gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(data)))
        for source in (tmp_path / "orders", str(tmp_path / "orders"), data, unzipped):
            assert list(tuplewire.read(source, types)) == values
        assert [view.id for view in tuplewire.read_views(data, types)] == [v.id for v in values]
    kinds = [tuplewire.header(blob).kind for blob in tuplewire.read_blobs(data)]
    assert kinds == ["schema", "value", "batch"]


def test_a_pipe_gives_each_blob_as_it_comes():
    out, into = os.pipe()
    with os.fdopen(out, "rb") as pipe, os.fdopen(into, "wb", buffering=0) as writer:
        writer.write(BLOB)
        assert next(tuplewire.read(pipe, Old)).px == 3


@pytest.mark.parametrize("buffering", [-1, 0])
@pytest.mark.parametrize("read", [tuplewire.read, tuplewire.read_views, tuplewire.read_blobs])
def test_a_non_blocking_pipe_ends_only_when_its_writer_does(read, buffering):
    out, into = os.pipe()
    os.set_blocking(out, False)
    types = [] if read is tuplewire.read_blobs else [Old]
    with os.fdopen(out, "rb", buffering) as pipe:
        with os.fdopen(into, "wb", buffering=0) as writer:
            writer.write(BLOB)
            values = read(pipe, *types)
            next(values)
            with pytest.raises(BlockingIOError, match="non-blocking"):
                next(values)
            writer.write(BLOB * 2)
        assert len(list(read(pipe, *types))) == 2


@pytest.mark.parametrize(
    ("tail", "kind", "message"),
    [
        (BLOB[:-1], "Truncated", "record 2, byte"),
        (BLOB[:-1] + b"\xff", "Corrupt", f"record 2, byte {2 * len(BLOB) - 1}: Fill.desk"),
        (MIGRATED.pack(), "Mismatch", "record 2, .*schema mismatch"),
        (New.pack_schema(), "Mismatch", "(?s)^byte .*currency"),
    ],
)
def test_a_fault_comes_after_the_values_before_it(tail, kind, message):
    values = tuplewire.read(BLOB + tail, Old)
    assert next(values).px == 3
    with pytest.raises(tuplewire.Error, match=message) as refusal:
        next(values)
    assert refusal.value.kind == kind
    assert isinstance(refusal.value, tuplewire.MismatchError) == (kind == "Mismatch")


def test_what_a_file_raises_comes_through(tmp_path):
    class Broken:
        def read(self, size):
            raise TimeoutError

    with pytest.raises(TimeoutError):
        list(tuplewire.read(Broken()))
    with pytest.raises(TypeError, match="found a text file"):
        list(tuplewire.read(io.StringIO("text")))
    with pytest.raises(FileNotFoundError):
        list(tuplewire.read(tmp_path / "absent"))


def test_a_set_learns_schemas_from_blobs():
    schemas = tuplewire.loads(NEW)
    with pytest.raises(tuplewire.MismatchError, match="no known schema") as refusal:
        schemas.unpack(BLOB)
    assert refusal.value.found == Old.FINGERPRINT
    assert schemas[schemas.learn(Old.pack_schema())] is schemas.type_of(BLOB) is Old
    assert schemas.view(BLOB).px == 3 and schemas["Fill"] is New
    assert f"Fill@{Old.FINGERPRINT}" in list(schemas)
    with pytest.raises(tuplewire.MismatchError) as refusal:
        New.unpack(BLOB)
    assert "desk" in str(schemas.explain(refusal.value))
    with pytest.raises(tuplewire.Error):
        schemas.learn(Old.pack_schema().replace(b"desk", b"disk"))


def test_a_migrator_reads_the_versions_of_a_lock_file(program, tmp_path):
    (tmp_path / "fill.tw").write_text(OLD)
    program("schema", "check", "-s", tmp_path, "--lock", tmp_path / "fills.lock", "--update")
    migrator = tuplewire.Migrator(New, tuplewire.load(tmp_path / "fills.lock"))
    assert migrator.unpack(BLOB) == migrator.view(BLOB) == migrator.unpack(MIGRATED.pack())
    assert migrator.migrate(BLOB) == MIGRATED.pack() and migrator.other_count == 3


@pytest.fixture
def released(program, tmp_path):
    """Releases each text in turn, and returns the last with the lock file."""

    def release(*texts):
        schema, lock = tmp_path / "s.tw", tmp_path / "s.lock"
        for text in texts:
            schema.write_text(text)
            program("schema", "check", "-s", schema, "--lock", lock, "--update")
        return tuplewire.load(schema, lock)

    return release


@pytest.mark.parametrize(
    ("first", "second", "json"),
    [("", "", '{"a":1,"b":2}'), ("@positional", "@positional", "[1,2]"), ("@positional", "", None)],
)
def test_a_version_that_was_locked_with_two_sets_of_annotations_is_read(
    released, first, second, json
):
    text = first + " tuple T { a: u8, b: u8 }"
    schemas = released(
        text, second + " tuple T { a: u8, @deprecated b: u8 }", "@removed(b) tuple T { a: u8 }"
    )
    written = tuplewire.loads(text)["T"](a=1, b=2)
    name, blob = f"T@{written.FINGERPRINT}", written.pack()
    [value], [view] = tuplewire.read(blob, schemas), tuplewire.read_views(blob, schemas)
    assert value == view == written == pickle.loads(pickle.dumps(value))
    assert value.pack() == type(value)(a=1, b=2).pack() == blob
    assert value.to_json() == view.to_json() == (json or '{"a":1,"b":2}')
    assert name in schemas and dict(schemas)[name] is type(value)


def test_no_default_is_guessed_for_such_a_version(released):
    editions = [f"tuple T {{ a: u8, b: u8? = {default} }}" for default in (1, 2)]
    schemas = released(*editions, "tuple T { a: u8, b: u8? = 2, c: u8? }")
    cls = schemas.type_of(tuplewire.loads(editions[0])["T"](a=1).pack())
    assert cls.from_json('{"a": 1, "b": 3}') == cls.from_dict({"a": 1, "b": 3}) == cls(a=1, b=3)
    for make in lambda: cls(a=1), lambda: cls.from_dict({"a": 1}), lambda: cls.from_json('{"a":1}'):
        with pytest.raises(tuplewire.Error, match="more than one set"):
            make()


def test_a_migrator_learns_senders_as_they_come():
    migrator = tuplewire.Migrator(New)
    with pytest.raises(tuplewire.MismatchError):
        migrator.unpack(BLOB)
    stream = Old.pack_schema() + BLOB + MIGRATED.pack()
    assert list(tuplewire.read(stream, migrator)) == [MIGRATED] * 2
    assert migrator.schemas.type_of(BLOB) is Old


@pytest.mark.parametrize("checksum", [False, True])
def test_a_batch_that_migration_makes_outgrow_the_limit_is_read_whole(checksum):
    senders = tuplewire.loads("tuple T { id: u16, s: S } enum S { a, b }")
    reader = tuplewire.loads("tuple T { id: u64, s: S } enum S { a, @other u }")["T"]
    limits = tuplewire.Limits(max_body=3004, require_checksum=checksum)
    blob = senders["T"].pack_batch([{"id": n, "s": "b"} for n in range(1000)], limits=limits)
    migrator = tuplewire.Migrator(reader, senders)
    for values in (
        migrator.unpack_batch(blob, limits=limits),
        migrator.views(blob, limits=limits),
        tuplewire.read(blob, migrator, limits=limits),
        tuplewire.read_views(blob, migrator, limits=limits),
    ):
        assert [value.id for value in values] == list(range(1000))
    assert migrator.other_count == 4000
    with pytest.raises(tuplewire.Error, match="grow"):
        migrator.migrate(blob, limits=limits)


def test_a_migration_drops_a_field_only_if_asked():
    senders = tuplewire.loads("tuple T { a: u8, b: u8 }")
    blob, reader = senders["T"](a=1, b=2).pack(), tuplewire.loads("tuple T { a: u8, c: u8? }")["T"]
    with pytest.raises(tuplewire.Error, match=r"T\.b"):
        tuplewire.Migrator(reader, senders).unpack(blob)
    migrator = tuplewire.Migrator(reader, senders, ignore_unknown=True)
    with pytest.warns(tuplewire.MigrationWarning, match="@was") as warned:
        assert migrator.unpack(blob) == migrator.unpack(blob) == reader(a=1)
    assert [warning.filename for warning in warned] == [__file__]


def test_limits_hold_for_every_way_in():
    small, checked = tuplewire.Limits(max_body=3), tuplewire.Limits(require_checksum=True)
    schemas = tuplewire.loads(OLD)
    migrator = tuplewire.Migrator(New, schemas)
    for limits, kind in ((small, "Limit"), (checked, "Checksum")):
        for read in (Old.unpack, Old.views, schemas.view, migrator.unpack, tuplewire.header):
            with pytest.raises(tuplewire.Error) as refusal:
                read(BLOB, limits=limits)
            assert refusal.value.kind == kind
        with pytest.raises(tuplewire.Error):
            list(tuplewire.read(BLOB, Old, limits=limits))
    with pytest.raises(ValueError, match="at most 1000"):
        tuplewire.Limits(max_depth=1001)


def test_the_deepest_value_fits_the_stack():
    cls, limits = tuplewire.loads("tuple T { next: T? }")["T"], tuplewire.Limits(max_depth=1000)
    value = None
    for _ in range(1000):
        value = cls(next=value)
    # A build without optimisation takes many times the stack for each level.
    usual = threading.stack_size(64 << 20)
    with ThreadPoolExecutor(1) as pool:
        blob = pool.submit(value.pack, limits=limits).result()
        threading.stack_size(usual)
        again = pool.submit(cls.unpack, blob, limits=limits).result()
        assert pool.submit(again.pack, limits=limits).result() == blob
    with pytest.raises(tuplewire.Error, match="nest deeper"):
        cls.unpack(blob)


def test_a_batch_names_the_value_that_does_not_fit():
    with pytest.raises(tuplewire.Error, match=r"(?s)Fill\.px.*value 1 of the batch"):
        Old.pack_batch([Old.unpack(BLOB), Old(px=-1, side="buy", desk="")])


def test_schema_files_that_disagree_give_no_default_and_no_json_shape(tmp_path):
    (tmp_path / "one.tw").write_text("tuple T { a: u8? = 1 }")
    (tmp_path / "other.tw").write_text("@positional tuple T { a: u8? = 2 }")
    schemas = tuplewire.load(tmp_path)
    value = schemas.unpack(schemas["T"](a=3).pack())
    assert value.a == 3
    for needs_annotations in schemas["T"], value.to_json:
        with pytest.raises(tuplewire.Error, match="disagree"):
            needs_annotations()


@pytest.mark.parametrize("ending", ["end", "error", "close", "drop"])
def test_a_path_is_opened_at_the_first_value_and_closed_at_the_end(
    holder, tmp_path, monkeypatch, ending
):
    cls, path, files = holder("u8"), tmp_path / "rows", []
    rows = tuplewire.read(path, cls)
    path.write_bytes(cls(v=1).pack() + (b"" if ending == "end" else b"no blob"))
    really_open = type(path).open
    monkeypatch.setattr(
        type(path), "open", lambda *given: files.append(really_open(*given)) or files[-1]
    )
    assert next(rows).v == 1 and not files[0].closed
    if ending == "error":
        with pytest.raises(tuplewire.Error):
            next(rows)
        assert files[0].closed
    elif ending == "close":
        rows.close()
    elif ending == "drop":
        rows = iter(())
    assert list(rows) == [] and files[0].closed
