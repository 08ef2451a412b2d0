package tuplewire.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static tuplewire.tests.Samples.refused;

import gen.edges.Notes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tuplewire.Limits;
import tuplewire.MismatchException;
import tuplewire.TuplewireException;
import tuplewire.migrate.MigratingReader;
import v2.bank.Deposit;
import v2.bank.Rate;
import v3.bank.Total;

/** What the conformance runner does not ask of a migration. It tests the rules themselves. */
class MigrationTest {
    private static final byte[] FIRST = v1.bank.Total.builder().sum(5).build().pack();
    private static final byte[] SECOND = v2.bank.Total.builder().sum(6).note("é").build().pack();

    private static v1.bank.Deposit deposit(String payer) {
        return v1.bank.Deposit.builder().cents(1).payer(payer).build();
    }

    @Test
    void aLockedVersionNeedsNoSource() {
        MigratingReader<Total, Total.View> reader = MigratingReader.of(Total.TYPE);
        Total expected = Total.builder().cents(5).build();
        for (byte[] blob : List.of(FIRST, expected.pack())) {
            assertEquals(expected, reader.unpack(blob));
            assertEquals(5, reader.view(blob).cents());
            ByteBuffer heap = ByteBuffer.allocate(blob.length + 9).position(2).slice();
            for (ByteBuffer buffer : List.of(heap, ByteBuffer.allocateDirect(blob.length + 9).order(ByteOrder.LITTLE_ENDIAN))) {
                buffer.position(3).put(blob).flip().position(3);
                assertEquals(expected, reader.unpack(buffer));
                assertEquals(5, reader.view(buffer).cents());
                assertEquals(3, buffer.position());
            }
        }
    }

    @Test
    void rowsOfAFixedSizeAreRearranged() {
        List<v1.bank.Rate> sent = new ArrayList<>();
        List<Rate> expected = new ArrayList<>();
        for (short index = 0; index < 200; index++) {
            sent.add(v1.bank.Rate.builder().day(300 * index).percent(index).build());
            expected.add(Rate.builder().day(300 * index).percent(index).build());
        }
        assertEquals(expected, MigratingReader.of(Rate.TYPE).unpackBatch(v1.bank.Rate.packBatch(sent)));
    }

    @Test
    void fieldsWithNoBytesAreAddedAnywhereAndAtEachWidthOfTable() {
        String sender = "tuple edges.Notes{id:u8,a:string,b:string}";
        MigratingReader<Notes, Notes.View> reader = MigratingReader.of(Notes.TYPE).withSource(any -> Texts.schema(sender));
        for (int length = 0; length <= 252; length++) {
            String text = "b".repeat(length);
            byte[] blob = Texts.value(sender, ("\7a" + text + "\2").getBytes(StandardCharsets.US_ASCII));
            Notes expected = Notes.builder().id((short) 7).a("a").b(text).build();
            assertEquals(expected, reader.unpack(blob));
            assertEquals(expected, reader.view(blob).unpack());
            ByteBuffer later = ByteBuffer.allocate(blob.length + 9).position(2).slice().position(3).put(blob);
            assertEquals(expected, reader.unpack(later.flip().position(3)));
            for (int end : new int[] {0, length + 3}) {
                blob[blob.length - 1] = (byte) end;
                assertEquals(blob.length - 1, refused("edges.Notes.a", "the table", () -> reader.unpack(blob)).offset());
            }
        }
    }

    @Test
    void aViewOutlastsTheNextMigration() {
        MigratingReader<Deposit, Deposit.View> reader = MigratingReader.of(Deposit.TYPE);
        Deposit.View one = reader.view(deposit("Ada").pack());
        List<Deposit.View> many = reader.views(v1.bank.Deposit.packBatch(List.of(deposit("Bob"))));
        reader.unpack(deposit("Eve").pack());
        assertEquals(List.of("Ada", "Bob"), List.of(one.payer(), many.get(0).payer()));
    }

    @Test
    void aSourceIsAskedUntilItAnswersAndItsOutageIsPassedOn() {
        RuntimeException outage = new IllegalStateException("down");
        List<String> asked = new ArrayList<>();
        MigratingReader<Total, ?> reader = MigratingReader.of(Total.TYPE).withSource(fingerprint -> {
            asked.add(fingerprint);
            if (asked.size() == 1) {
                throw outage;
            }
            return asked.size() == 2 ? null : v2.bank.Total.TYPE.packSchema();
        });
        assertSame(outage, assertThrows(RuntimeException.class, () -> reader.unpack(SECOND)));
        assertThrows(MismatchException.class, () -> reader.unpack(SECOND));
        assertEquals(Total.builder().cents(6).note("é").build(), reader.unpack(SECOND));
        reader.unpack(SECOND);
        assertEquals(Collections.nCopies(3, v2.bank.Total.TYPE.fingerprint()), asked);
    }

    @Test
    void aRefusalNamesTheSendersFieldAndByte() {
        MigratingReader<Deposit, ?> reader = MigratingReader.of(Deposit.TYPE);
        byte[] damaged = deposit("Ada").pack();
        damaged[21] = -1;
        assertEquals(21, refused("bank.Deposit.payer", "UTF-8", () -> reader.unpack(damaged)).offset());
        refused("", "found a batch", () -> reader.unpack(v1.bank.Deposit.packBatch(List.of())));

        String signed = "tuple bank.Deposit{cents:i8,payer:string}";
        reader.unpackBatch(Texts.schema(signed));
        for (int attempt = 0; attempt < 2; attempt++) {
            TuplewireException refusal = refused(
                    "bank.Deposit.cents", "no lossless step leads from i8 to u32", () -> reader.unpack(Texts.value(signed, new byte[1])));
            assertTrue(refusal.getMessage().startsWith("bank.Deposit.cents: cannot migrate bank.Deposit@"), refusal.getMessage());
        }
        reader.unpackBatch(v1.bank.Total.TYPE.packSchema());
        assertInstanceOf(MismatchException.class, refused("", "that is a bank.Total", () -> reader.unpack(FIRST)));
    }

    @Test
    void aValueMayNotOutgrowTheLimitButABatchMay() {
        MigratingReader<Deposit, ?> reader = MigratingReader.of(Deposit.TYPE.withLimits(Limits.DEFAULT.maxBody(10)));
        refused("bank.Deposit", "limit of 10", () -> reader.unpack(deposit("Ada").pack()));
        assertEquals(2, reader.unpackBatch(v1.bank.Deposit.packBatch(List.of(deposit(""), deposit("")))).size());
    }

    @Test
    void threadsShareAReaderOfMoreVersionsThanItKeepsPlansFor() throws ExecutionException, InterruptedException {
        MigratingReader<Total, ?> reader = MigratingReader.of(Total.TYPE).ignoreUnknown(true);
        Callable<Void> readAll = () -> {
            for (int turn = 0; turn < 3000; turn++) {
                int version = turn % 1500;
                String text = "tuple bank.Total{f" + version + ":array<u8," + (1 + version % 7) + ">,sum:i16}";
                ByteBuffer body = ByteBuffer.allocate(3 + version % 7).order(ByteOrder.LITTLE_ENDIAN);
                reader.unpackBatch(Texts.schema(text));
                assertEquals(version, reader.unpack(Texts.value(text, body.putShort(1 + version % 7, (short) version).array())).cents());
            }
            return null;
        };
        ExecutorService threads = Executors.newFixedThreadPool(4);
        for (Future<Void> done : threads.invokeAll(Collections.nCopies(4, readAll))) {
            done.get();
        }
        threads.shutdown();
    }

    @Test
    void aLongChainOfTypesTakesNoStack() {
        String chain = IntStream.range(100_000, 130_000)
                .mapToObj(index -> "tuple c" + index + "{next:c" + (index + 1) + "?}\n")
                .collect(Collectors.joining("", "tuple bank.Total{sum:u8,first:c100000}\n", "tuple c130000{}"));
        MigratingReader<Total, ?> reader = MigratingReader.of(Total.TYPE).ignoreUnknown(true);
        reader.unpackBatch(Texts.schema(chain));
        assertEquals(9, reader.unpack(Texts.value(chain, new byte[] {9, 1, 1})).cents());
    }

    @Test
    void theSchemasThatAreLearntHaveALimit() {
        String members = IntStream.range(0, 16_000).mapToObj(index -> "v".repeat(1000) + index).collect(Collectors.joining(","));
        MigratingReader<Total, ?> reader = MigratingReader.of(Total.TYPE);
        for (String name : List.of("A", "B", "C", "D")) {
            reader.unpackBatch(Texts.schema("enum " + name + "{" + members + "}"));
        }
        refused("", "limit of 67108864 bytes", () -> reader.unpackBatch(Texts.schema("enum E{" + members + "}")));
        assertEquals(5, reader.unpack(FIRST).cents());
    }
}
