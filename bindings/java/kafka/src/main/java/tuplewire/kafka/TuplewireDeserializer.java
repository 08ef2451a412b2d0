package tuplewire.kafka;

import java.nio.ByteBuffer;
import java.util.Objects;
import tuplewire.MessageType;

/**
 * Unpacks blobs of one value. It refuses an envelope, which {@link TuplewireBatchDeserializer} reads.
 *
 * @param <T> a generated class
 */
public final class TuplewireDeserializer<T> extends BlobDeserializer<T, T> {
    /** Makes a deserializer of the type in the properties. */
    public TuplewireDeserializer() {
        super(null);
    }

    /** Makes a deserializer of one type, under that type's limits. */
    public TuplewireDeserializer(MessageType<T, ?> type) {
        super(Objects.requireNonNull(type, "type"));
    }

    @Override
    T read(MessageType<T, ?> reader, ByteBuffer blob) {
        return reader.unpack(blob);
    }
}
