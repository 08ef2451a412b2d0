package tuplewire.kafka;

import java.nio.ByteBuffer;
import java.util.Objects;
import tuplewire.MessageType;
import tuplewire.internal.v1.NotOneValue;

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
        try {
            return reader.unpack(blob);
        } catch (NotOneValue refusal) {
            throw refusal.withHint("`TuplewireBatchDeserializer` reads any message");
        }
    }
}
