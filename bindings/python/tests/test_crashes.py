"""What could end the interpreter. Each case gets a process of its own."""

import os
import subprocess
import sys
import textwrap

import pytest


def run(code):
    script = "import tuplewire\n" + textwrap.dedent(code)
    # With no memory left, printing a panic's backtrace would hang.
    environment = os.environ | {"RUST_BACKTRACE": "0"}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)


@pytest.mark.parametrize(
    "read",
    [
        "T.unpack(blob)",
        "T.view(blob).to_dict()",
        "T.view(blob).rows[:]",
        "Row.unpack_batch(batch)",
        "Row.views(batch)",
        "tuplewire.loads(chain)['C0']",
    ],
)
def test_code_that_walks_the_heap_sees_no_unfinished_object(read):
    # From Python 3.12, a collection starts only in Python code, which a distant date runs.
    run(f"""
        import gc
        schemas = tuplewire.loads('''tuple T {{ rows: list<Row> }}
            enum Row {{ at: Far, day: date }} tuple Far {{ day: date, after: u8 }}''')
        T, Row, Far = schemas["T"], schemas["Row"], schemas["Far"]
        far = tuplewire.OutOfRange("date", 2**30)
        rows = [Row.at(Far(day=far, after=1)), Row.day(far)] * 101
        blob, batch = T(rows=rows).pack(), Row.pack_batch(rows)
        chain = "".join(f"tuple C{{n}} {{{{ a: C{{(n + 1) % 202}}? }}}}" for n in range(202))
        # Python keeps 2,000 freed pairs, and starts no collection as it hands those out again.
        pairs = [(n, n) for n in range(3000)]
        walks, unfinished = [], []

        def walk(phase, _):
            walks.append(phase)
            for seen in gc.get_objects():
                if type(seen) is list and len(seen) == 202:
                    seen[-1]
                elif type(seen) is Far and not hasattr(seen, "after"):
                    unfinished.append(type(seen))

        gc.freeze()
        gc.callbacks.append(walk)
        gc.set_threshold(50)
        result = {read}
        gc.callbacks.clear()
        assert walks and not unfinished and gc.is_tracked(result)
    """)


@pytest.mark.parametrize(
    "declared",
    [
        # From Python 3.12, `object.__new__` makes one of these, and it has a number in it.
        """class Odd(io.TextIOWrapper):
            def put(self, mark):
                self.__init__(io.BytesIO())
                self._CHUNK_SIZE = id(mark)
            a = property(None, put)""",
        """class Odd(io.TextIOWrapper):
            __slots__ = ("a",)""",
        """class Odd:
            __slots__ = ("b",)
            a = property(None, lambda self, mark: setattr(self, "b", mark))""",
    ],
    ids=["number", "native base", "property"],
)
def test_only_a_real_slot_of_a_plain_class_is_taken_for_one(declared):
    run(f"""
        import io
        {declared}
        schema = tuplewire.loads("tuple T {{ a: u8 }}")["T"]._codec_.schema
        try:
            tuplewire._native.Codec(schema, "T", {{"T": Odd}}).pack({{"a": 1}})
        except TypeError as error:
            assert "plain Python class" in str(error)
        else:
            raise AssertionError("it was taken")
    """)


def run_out_of_memory(prepare, exhaust):
    """Runs `exhaust` with 48 MiB more than `prepare` has left in use."""
    run(f"""
        import pathlib, resource
        {prepare}
        used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (48 << 20), resource.RLIM_INFINITY))
        try:
            {exhaust}
        except tuplewire.Error as error:
            assert error.kind == "Limit" and "no memory" in str(error), error
        except MemoryError:
            pass
        else:
            raise AssertionError("there was memory enough")
    """)


@pytest.mark.parametrize(
    ("ty", "value"),
    [
        ("list<array<f64, 1000000>?>", "[None] * 100"),
        ("list<array<uuid, 1000000>?>", "[None] * 10"),
        ("list<array<bool, 16000000>?>", "[None] * 20"),
        ("list<Long?>", "['x' * 1000] * 200_000"),
    ],
)
def test_a_row_that_outgrows_memory_in_arrow_is_refused(ty, value):
    text = f"tuple T {{ v: {ty} }} enum Long {{ {'x' * 1000} }}"
    prepare = f"T = tuplewire.loads({text!r})['T']; blob = T(v={value}).pack()"
    run_out_of_memory(prepare, "tuplewire.read_arrow(blob, T)")


def test_json_that_outgrows_memory_is_refused():
    text = f"tuple T {{ v: list<Long> }} enum Long {{ {'x' * 1000} }}"
    prepare = f"value = tuplewire.loads({text!r})['T'](v=['x' * 1000] * 200_000)"
    run_out_of_memory(prepare, "value.to_json()")


@pytest.mark.parametrize(
    ("ty", "value"),
    [
        ("u16", "1000"),
        ("i16", "-1000"),
        ("f32", "1.5"),
        ("string", "'ab'"),
        ("bytes", "b'ab'"),
        ("bytes", "bytes(5000)"),
        ("uuid", "'f0112233-4455-6677-8899-aabbccddeeff'"),
        ("decimal<9, 2>", "1"),
        ("timestamp<ns>", "'2026-01-01T00:00:00.000000999Z'"),
        ("duration<ns>", "tuplewire.NanoTimedelta(1000, 1000, 1000, nanoseconds=999)"),
        ("map<u8, u8>", "{}"),
        ("list<u8>", "[]"),
    ],
)
def test_values_that_outgrow_memory_raise(ty, value):
    prepare = f"T = tuplewire.loads('tuple T {{ v: list<{ty}> }}')['T']; kept = []"
    prepare += f"; blob = T(v=[{value}] * 1000).pack()"
    run_out_of_memory(prepare, "while True: kept.append(T.unpack(blob))")


@pytest.mark.parametrize(
    "exhaust",
    [
        "value.pack()",
        "T.pack_batch([value])",
        "next(tuplewire.read_blobs(blob))",
        "tuplewire.read_arrow(blob, T)",
        "T.unpack(blob)",
    ],
)
def test_a_blob_that_outgrows_memory_is_refused(exhaust):
    prepare = "T = tuplewire.loads('tuple T { v: bytes }')['T']; value = T(v=bytes(60 << 20))"
    run_out_of_memory(prepare + "; blob = value.pack()", exhaust)
