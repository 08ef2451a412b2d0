package tuplewire.tests;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static tuplewire.tests.Samples.line;
import static tuplewire.tests.Samples.order;

import gen.market.Line;
import gen.market.Order;
import gen.market.Side;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import tuplewire.Limits;
import tuplewire.Message;
import tuplewire.MismatchException;
import tuplewire.TuplewireException;
import tuplewire.kafka.TuplewireBatchDeserializer;
import tuplewire.kafka.TuplewireDeserializer;
import tuplewire.kafka.TuplewireSerde;
import tuplewire.kafka.TuplewireSerializer;

/** The serializers alone. The tests in {@code cli/tests/java} use them with a broker. */
class KafkaTest {
    private static Throwable cause(String words, Executable work) {
        SerializationException error = assertThrows(SerializationException.class, work);
        assertTrue(error.getMessage().startsWith("topic t: ") && error.getMessage().contains(words), error.getMessage());
        return assertInstanceOf(TuplewireException.class, error.getCause());
    }

    @Test
    void valuesAndTombstonesPass() {
        Serde<Order> serde = new TuplewireSerde<>(Order.TYPE);
        assertArrayEquals(order().pack(), serde.serializer().serialize("t", order()));
        assertEquals(order(), serde.deserializer().deserialize("t", order().pack()));
        assertEquals(order(), serde.deserializer().deserialize("t", null, ByteBuffer.wrap(order().pack())));
        assertNull(serde.serializer().serialize("t", null));
        assertNull(serde.deserializer().deserialize("t", null));
        assertNull(serde.deserializer().deserialize("t", null, (ByteBuffer) null));
        cause("truncated", () -> serde.deserializer().deserialize("t", new byte[0]));
        assertInstanceOf(
                MismatchException.class,
                cause("market.Order", () -> serde.deserializer().deserialize("t", line("a").pack())));
    }

    @Test
    void propertiesGiveTypesAndLimits() {
        Map<String, Object> properties = Map.of(
                "tuplewire.key.type", Side.class,
                "tuplewire.value.type", "gen.market.Line",
                "tuplewire.checksum", "true",
                "tuplewire.max.body", "13");
        Serde<Side> keys = new TuplewireSerde<>();
        Serde<Message> values = new TuplewireSerde<>();
        keys.configure(properties, true);
        values.configure(properties, false);
        assertEquals(Side.BUY, keys.deserializer().deserialize("t", keys.serializer().serialize("t", Side.BUY)));
        assertEquals(line("a"), values.deserializer().deserialize("t", values.serializer().serialize("t", line("a"))));
        cause("checksum is required", () -> values.deserializer().deserialize("t", line("a").pack()));
        cause("limit of 13", () -> values.serializer().serialize("t", line("ab")));
        cause("found a gen.market.Order", () -> values.serializer().serialize("t", order()));
    }

    @Test
    void limitsFromCodeOutlastPropertiesThatDoNotSetThem() {
        Deserializer<Line> reader = new TuplewireDeserializer<>(Line.TYPE.withLimits(Limits.DEFAULT.requireChecksum(true)));
        reader.configure(Map.of("tuplewire.max.depth", 5), false);
        cause("checksum", () -> reader.deserialize("t", line("a").pack()));
    }

    @Test
    void aSerializerWithNoTypeTakesAny() {
        Serializer<Message> serializer = new TuplewireSerializer<>();
        assertArrayEquals(order().pack(), serializer.serialize("t", order()));
        assertArrayEquals(Side.BUY.pack(), serializer.serialize("t", Side.BUY));
    }

    @Test
    void envelopesNeedTheirOwnDeserializer() {
        byte[] envelope = Line.packBatch(List.of(line("a"), line("b")));
        Deserializer<List<Line>> rows = new TuplewireBatchDeserializer<>(Line.TYPE);
        assertEquals(List.of(line("a"), line("b")), rows.deserialize("t", envelope));
        assertEquals(List.of(line("a")), rows.deserialize("t", line("a").pack()));
        assertNull(rows.deserialize("t", null));
        Deserializer<Line> one = new TuplewireDeserializer<>(Line.TYPE);
        cause("found a batch; `TuplewireBatchDeserializer` reads", () -> one.deserialize("t", envelope));
        cause("schema; `TuplewireBatchDeserializer` reads", () -> one.deserialize("t", Line.TYPE.packSchema()));
    }

    @Test
    void mistakesInPropertiesAreRefusedAtOnce() {
        Map.of(
                        "set tuplewire.value.type", Map.of("tuplewire.key.type", "gen.market.Line"),
                        "gen java", Map.of("tuplewire.value.type", "java.lang.Integer"),
                        "could not be found", Map.of("tuplewire.value.type", "market.Line"),
                        "tuplewire.checksums", Map.of("tuplewire.checksums", "true"),
                        "found -1", Map.of("tuplewire.max.body", "-1"))
                .forEach((words, properties) -> {
                    Executable configure = () -> new TuplewireDeserializer<>().configure(properties, false);
                    String message = assertThrows(ConfigException.class, configure).getMessage();
                    assertTrue(message.contains(words), message);
                });
        assertThrows(IllegalStateException.class, () -> new TuplewireDeserializer<>().deserialize("t", new byte[0]));
    }
}
