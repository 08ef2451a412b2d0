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
        "list(tuplewire.loads(chain).values())",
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
        declared = tuplewire.loads("tuple T {{ a: u8 }}")["T"]._codec_.schema.declaration
        types = tuplewire._native.Types(declared)
        types.add(declared, Odd)
        blob = tuplewire.loads("tuple T {{ a: u8 }}")["T"](a=1).pack()
        try:
            tuplewire._native.Codec(types, declared).unpack(blob)
        except TypeError as error:
            assert "plain Python class" in str(error)
        else:
            raise AssertionError("it was taken")
    """)


@pytest.mark.parametrize("kibibytes", [64, 128, 1024])
@pytest.mark.parametrize(
    ("declared", "nest"),
    [
        ("enum T { n: T, z }", "T.n(value or T.z)"),
        ("tuple T { n: T?, s: string }", "T(n=value, s='x' * 300)"),
        ("tuple T { n: T?, s: string }", "T(n=value, s='' if value else 'x' * 70_000)"),
        ("tuple T { n: list<T?> }", "{'n': (value,)}"),
        ("tuple T { n: map<string, T?> }", "T(n={'k': value})"),
    ],
)
def test_a_small_stack_gives_the_result_or_an_exception(declared, nest, kibibytes):
    wider = declared.replace(" }", ", more: u8? }")
    run(f"""
        import threading
        T, limits = tuplewire.loads({declared!r})["T"], tuplewire.Limits(max_depth=1000)
        migrator = tuplewire.Migrator(tuplewire.loads({wider!r})["T"])
        migrator.schemas.learn(T.pack_schema())
        actions, outcomes, value = [], [], None

        def prepare(value):
            owned = T.from_dict(value, limits=limits)
            blob, text = owned.pack(limits=limits), owned.to_json(limits=limits)
            view = T.view(blob, limits=limits)
            damaged = blob[:16] + blob[16:].replace(b"\\1", b"\\7", 1)
            for action, *given in [
                [owned.pack], [owned.to_json], [owned.to_dict], [T.from_dict, value],
                [T.unpack, blob], [T.view, blob], [T.from_json, text], [T.pack_batch, [view]],
                [migrator.unpack, blob], [T.unpack, damaged],
                [lambda limits: next(tuplewire.read(blob, T, limits=limits))],
                [lambda limits: view.to_dict(limits=None if hasattr(T, "View") else limits)],
            ]:
                actions.append((action, given))

        def prepare_all():
            global value
            for depth in range(1, 500):
                value = {nest}
                if depth in (1, 6, 10, 14, 19, 25, 38, 50, 128, 240, 480, 499):
                    prepare(value)

        def attempt():
            for action, given in actions:
                try:
                    # A result is freed on the main thread, as Python's own recursion is not ours.
                    outcomes.append([action(*given, limits=limits)])
                except (RecursionError, tuplewire.Error) as error:
                    assert isinstance(error, RecursionError) or error.kind == "Corrupt", error
                    outcomes.append(type(error))

        for size, work in (64 << 20, prepare_all), ({kibibytes} << 10, attempt):
            threading.stack_size(size)
            thread = threading.Thread(target=work)
            thread.start()
            thread.join()
        assert len(outcomes) == len(actions) == 144
        assert isinstance(outcomes[0], list) and ({kibibytes} > 128 or RecursionError in outcomes)
    """)


@pytest.mark.parametrize("kibibytes", [64, 128, 256])
def test_arrow_on_a_small_stack_gives_the_result_or_an_exception(kibibytes):
    run(f"""
        import threading
        limits, streams, outcomes = tuplewire.Limits(max_depth=1000), [], []
        for levels in 1, 59, 126:
            text = "".join(f"tuple T{{n}} {{{{ a: T{{n + 1}} }}}}" for n in range(levels))
            T = tuplewire.loads(text + f"tuple T{{levels}} {{{{ a: u8 }}}}")["T0"]
            streams.append((T.pack_batch([])[:12] + bytes([1, 0, 0, 0, 7]), T))
        T, value = tuplewire.loads("tuple T {{ n: T? }}")["T"], None
        for _ in range(999):
            value = T(n=value)
        streams.append((value.pack(limits=limits), T))

        def attempt():
            for blob, T in streams:
                try:
                    outcomes.append(type(tuplewire.read_arrow(blob, T, limits=limits)))
                except (RecursionError, tuplewire.Error) as error:
                    outcomes.append(type(error))

        threading.stack_size({kibibytes} << 10)
        thread = threading.Thread(target=attempt)
        thread.start()
        thread.join()
        assert outcomes[0] is (tuplewire.ArrowStream if {kibibytes} > 128 else RecursionError)
        assert outcomes[3] is RecursionError
    """)


LIMIT_MEMORY = """import pathlib, resource
        used = int(pathlib.Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (48 << 20), resource.RLIM_INFINITY))"""


def test_the_classes_of_a_ring_of_types_take_linear_memory():
    run(f"""
        fields = "".join(f'f{{n}}: string = "", ' for n in range(20))
        ring = [f"tuple T{{n}} {{{{ {{fields}} next: T{{(n + 1) % 800}}? }}}}" for n in range(800)]
        schemas = tuplewire.loads("".join(ring))
        {LIMIT_MEMORY}
        assert len({{schemas[f"T{{n}}"]().pack() for n in range(800)}}) == 800
    """)


@pytest.mark.parametrize("read", ["read", "read_views"])
def test_rows_are_made_as_they_are_asked_for(read):
    run(f"""
        text = "".join(f"tuple T{{n}} {{{{ a: T{{n + 1}} }}}}" for n in range(126))
        schemas = tuplewire.loads(text + "tuple T126 {{ a: u8 }}")
        T, rows = schemas["T0"], 1_000_000
        blob = T.pack_batch([])[:12] + rows.to_bytes(4, "little") + bytes(rows)
        {LIMIT_MEMORY}
        for types in T, schemas, tuplewire.Migrator(T):
            assert next(tuplewire.{read}(blob, types)).pack()[16:] == bytes(1)
    """)


def test_a_class_is_made_only_when_a_value_needs_it():
    run("""
        text = "tuple T { e: E?, p: list<P> = [] } enum E { a } tuple P { x: u8 }"
        T = tuplewire.loads(text)["T"]
        stream = T.pack_schema() + T().pack()
        assert [row.to_dict() for row in tuplewire.read(stream)] == [{"e": None, "p": []}]
        assert not tuplewire.Enum.__subclasses__()
        assert {cls.NAME for cls in tuplewire.Message.__subclasses__()} == {"T"}
        del T
        import gc
        gc.collect()
        assert not tuplewire.Schemas().unpack_batch(next(tuplewire.read_blobs(stream)))
        assert not tuplewire.Message.__subclasses__()
    """)


def run_out_of_memory(prepare, exhaust):
    """Runs `exhaust` with 48 MiB more than `prepare` has left in use."""
    run(f"""
        {prepare}
        {LIMIT_MEMORY}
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


def test_views_that_outgrow_memory_raise():
    prepare = "T = tuplewire.loads('tuple T { v: u8 }')['T']; blob = T(v=1).pack()"
    run_out_of_memory(
        prepare + "; kept = [None] * 2_000_000", "for n in range(len(kept)): kept[n] = T.view(blob)"
    )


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
