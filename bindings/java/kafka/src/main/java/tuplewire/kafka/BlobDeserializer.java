package tuplewire.kafka;

import java.nio.ByteBuffer;
import java.util.Map;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import tuplewire.MessageType;

/** What the deserializers share: each reads a blob of the type {@code T} as an {@code R}. */
abstract class BlobDeserializer<T, R> implements Deserializer<R> {
    private final MessageType<T, ?> given;
    private MessageType<T, ?> type;

    BlobDeserializer(MessageType<T, ?> given) {
        this.given = given;
        type = given;
    }

    abstract R read(MessageType<T, ?> reader, ByteBuffer blob);

    @Override
    public void configure(Map<String, ?> configs, boolean isKey) {
        type = new Settings(configs, isKey).readerType(given);
    }

    @Override
    public R deserialize(String topic, byte[] blob) {
        return deserialize(topic, null, blob == null ? null : ByteBuffer.wrap(blob));
    }

    @Override
    public R deserialize(String topic, Headers headers, ByteBuffer blob) {
        if (type == null) {
            throw new IllegalStateException("the deserializer has no type: pass one, or call `configure`");
        }
        return blob == null ? null : Settings.attempt(topic, () -> read(type, blob));
    }
}
