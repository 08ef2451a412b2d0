package tuplewire.kafka;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import tuplewire.MessageType;

/**
 * Unpacks all the rows of a message, whether it is an envelope of many or holds one.
 *
 * @param <T> a generated class
 */
public final class TuplewireBatchDeserializer<T> extends BlobDeserializer<T, List<T>> {
    /** Makes a deserializer of the type in the properties. */
    public TuplewireBatchDeserializer() {
        super(null);
    }

    /** Makes a deserializer of one type, under that type's limits. */
    public TuplewireBatchDeserializer(MessageType<T, ?> type) {
        super(Objects.requireNonNull(type, "type"));
    }

    @Override
    List<T> read(MessageType<T, ?> reader, ByteBuffer blob) {
        return reader.unpackBatch(blob);
    }
}
