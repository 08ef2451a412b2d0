package tuplewire.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static tuplewire.tests.Samples.line;
import static tuplewire.tests.Samples.order;
import static tuplewire.tests.Samples.refused;
import static tuplewire.tests.Samples.withBody;

import gen.edges.Chain;
import gen.edges.Fork;
import gen.edges.Lists;
import gen.edges.Notes;
import gen.market.Line;
import gen.market.Order;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tuplewire.Blobs;
import tuplewire.Limits;
import tuplewire.MessageType;
import tuplewire.MismatchException;
import tuplewire.TuplewireException;

/** What the conformance runner cannot ask: streams, messages, threads and stacks. */
class BlobsTest {
    @Test
    void aRefusalSaysWhereAndWhy() {
        byte[] blob = Order.packBatch(List.of(order().toBuilder().lines(List.of(line("a"), line("xyz"))).build()));
        int at = new String(blob, StandardCharsets.ISO_8859_1).indexOf("xyz") + 1;
        blob[at] = (byte) 0xFF;
        ByteBuffer later = ByteBuffer.allocate(blob.length + 5).position(5).put(blob).position(5);
        TuplewireException refusal = assertThrows(TuplewireException.class, () -> Order.views(later));
        assertEquals(at, refusal.offset());
        assertEquals(
                "byte " + at + ": market.Order[0].lines[1].sku: expected UTF-8, found the byte ff", refusal.getMessage());

        refused("", "found a batch", () -> Order.unpack(blob));
        refused("", "not a tuplewire blob", () -> Order.unpack(new byte[] {'{', '}'}));
        refused("", "truncated", () -> Order.unpack(new byte[0]));
        MismatchException other = assertThrows(MismatchException.class, () -> Line.view(blob));
        assertEquals(Line.TYPE.fingerprint(), other.expected());
        assertEquals(Order.TYPE.fingerprint(), other.found());
        assertEquals(Order.TYPE.fingerprint(), Blobs.fingerprint(blob));
    }

    @Test
    void textIsAcceptedExactlyIfTheJdkKeepsItsBytes() {
        int[] choices = {0, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC1, 0xC2, 0xDF, 0xE0, 0xED, 0xEF, 0xF0, 0xF4, 0xF5};
        byte[] model = line("").pack();
        Random random = new Random(1);
        int accepted = 0;
        for (int round = 0; round < 40_000; round++) {
            byte[] text = new byte[1 + random.nextInt(40)];
            int start = random.nextInt(text.length);
            for (int at = start, end = Math.min(text.length, start + 1 + random.nextInt(4)); at < end; at++) {
                text[at] = (byte) choices[random.nextInt(choices.length)];
            }
            // The price before the text is -1, so none of its bytes is ASCII.
            byte[] blob = withBody(model, ByteBuffer.allocate(12 + text.length).putInt(0).putLong(-1).put(text).array());
            String decoded = new String(text, StandardCharsets.UTF_8);
            if (Arrays.equals(text, decoded.getBytes(StandardCharsets.UTF_8))) {
                assertEquals(decoded, Line.view(blob).sku());
                assertArrayEquals(blob, Line.unpack(blob).pack());
                accepted++;
            } else {
                String message = refused("market.Line.sku", "UTF-8", () -> Line.view(blob)).getMessage();
                refused("market.Line.sku", message, () -> Line.unpack(blob));
            }
        }
        assertTrue(accepted > 1000, "accepted " + accepted);
    }

    @Test
    void aTextTakesNothingFromTheNextField() {
        for (String last : List.of("é", "語", "🦀")) {
            for (int length = 0; length < 40; length++) {
                for (String next : List.of("", "and a longer text")) {
                    Notes notes = Notes.builder().id((short) 255).a("a".repeat(length) + last).b(next).build();
                    Notes accented = notes.toBuilder().a(last + "a".repeat(length)).build();
                    assertEquals(notes, Notes.unpack(notes.pack()));
                    assertEquals(accented, Notes.unpack(accented.pack()));

                    // The last byte of the sequence now belongs to `b`.
                    byte[] blob = notes.pack();
                    blob[blob.length - 3]--;
                    blob[blob.length - 2]--;
                    refused("edges.Notes.a", "UTF-8", () -> Notes.unpack(blob));
                }
            }
        }
    }

    @Test
    void everyCharacterIsEncodedAsTheJdkEncodesIt() {
        int[] points = IntStream.rangeClosed(0, Character.MAX_CODE_POINT)
                .filter(point -> point < Character.MIN_SURROGATE || point > Character.MAX_SURROGATE)
                .toArray();
        Line line = line(new String(points, 0, points.length));
        byte[] blob = line.pack();
        assertArrayEquals(line.sku().getBytes(StandardCharsets.UTF_8), Arrays.copyOfRange(blob, 16 + 12, blob.length));
        assertEquals(blob.length, Line.TYPE.packedSize(line));
        assertEquals(line, Line.view(blob).unpack());
    }

    @Test
    void aStreamIsSplitIntoBlobs() throws IOException {
        byte[] first = Order.TYPE.packSchema();
        byte[] second = Order.TYPE.withLimits(Limits.DEFAULT.requireChecksum(true)).pack(order());
        byte[] both = ByteBuffer.allocate(first.length + second.length).put(first).put(second).array();
        InputStream input = new ByteArrayInputStream(both);
        assertEquals(List.of(), Order.unpackBatch(Blobs.read(input)));
        assertEquals(List.of(order()), Order.unpackBatch(Blobs.read(input)));
        assertNull(Blobs.read(input));
        refused("", "`Blobs.read`", () -> Order.unpackBatch(both));
        for (int length = 1; length < second.length; length++) {
            InputStream cut = new ByteArrayInputStream(second, 0, length);
            refused("", "truncated", () -> Blobs.read(cut));
        }

        Limits widest = Limits.DEFAULT.maxBody(0xFFFF_FFFFL);
        ByteBuffer.wrap(first).order(ByteOrder.LITTLE_ENDIAN).putInt(12, 2_000_000_000);
        refused("", "limit is 67108864", () -> Blobs.read(new ByteArrayInputStream(first)));
        refused("", "truncated", () -> Blobs.read(new ByteArrayInputStream(first), widest));
        ByteBuffer.wrap(first).putInt(12, -1);
        refused("", "4294967295 bytes", () -> Blobs.read(new ByteArrayInputStream(first), widest));
    }

    @Test
    void deepValuesAreRefusedWhateverTheLimit() {
        Chain chain = Chain.builder().build();
        byte[] body = new byte[1_000_000];
        Arrays.fill(body, (byte) 1);
        byte[] blob = withBody(chain.pack(), body);
        for (int level = 0; level < body.length; level++) {
            chain = Chain.builder().next(chain).build();
        }
        Chain deep = chain;
        String path = "edges.Chain" + ".next".repeat(128);
        refused(path, "nest deeper", () -> Chain.unpack(blob));
        refused(path, "nest deeper", deep::pack);

        MessageType<Chain, Chain.View> unbounded = Chain.TYPE.withLimits(Limits.DEFAULT.maxDepth(Integer.MAX_VALUE));
        refused("edges.Chain", "stack", () -> unbounded.unpack(blob));
        refused("edges.Chain", "stack", () -> unbounded.pack(deep));
        refused("edges.Chain", "stack", () -> unbounded.packedSize(deep));
        assertThrows(IllegalArgumentException.class, () -> Limits.DEFAULT.maxDepth(-1));
        assertThrows(IllegalArgumentException.class, () -> Limits.DEFAULT.maxBody(1L << 32));
    }

    @Test
    void packingStopsAtTheLimitOfAValueThatSharesItsParts() {
        Fork fork = Fork.builder().both(List.of()).build();
        for (int level = 0; level < 60; level++) {
            fork = Fork.builder().both(List.of(fork, fork)).build();
        }
        Fork huge = fork;
        MessageType<Fork, Fork.View> limited = Fork.TYPE.withLimits(Limits.DEFAULT.maxBody(100_000));
        assertTrue(assertThrows(TuplewireException.class, () -> limited.pack(huge)).getMessage().contains("100000 bytes"));
        refused("edges.Fork", "100000 bytes", () -> limited.packedSize(huge));
    }

    @Test
    void threadsPackAtOnceAndBlobsOfAnySizeFollowEachOther() {
        Limits checked = Limits.DEFAULT.requireChecksum(true);
        IntStream.range(0, 3000).parallel().forEach(index -> {
            byte[] raw = new byte[index % 500 == 0 ? 400_000 : index];
            Arrays.fill(raw, (byte) index);
            Lists lists = Lists.builder().raw(raw).build();
            assertEquals(lists, Lists.unpack(Lists.TYPE.withLimits(checked).pack(lists)));
        });
    }
}
