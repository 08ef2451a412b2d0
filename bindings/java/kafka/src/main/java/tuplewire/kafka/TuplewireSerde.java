package tuplewire.kafka;

import org.apache.kafka.common.serialization.Serdes;
import tuplewire.Message;
import tuplewire.MessageType;

/**
 * A {@link TuplewireSerializer} and a {@link TuplewireDeserializer}, for Kafka Streams.
 *
 * @param <T> a generated class
 */
public final class TuplewireSerde<T extends Message> extends Serdes.WrapperSerde<T> {
    /** Makes a serde of the type in the properties. */
    public TuplewireSerde() {
        super(new TuplewireSerializer<>(), new TuplewireDeserializer<>());
    }

    /** Makes a serde of one type, under that type's limits. */
    public TuplewireSerde(MessageType<T, ?> type) {
        super(new TuplewireSerializer<>(type), new TuplewireDeserializer<>(type));
    }
}
