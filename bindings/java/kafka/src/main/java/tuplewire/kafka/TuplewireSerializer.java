package tuplewire.kafka;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.serialization.Serializer;
import tuplewire.Message;
import tuplewire.MessageType;

/**
 * Packs each value as one blob. Once it is configured, threads may share it.
 *
 * @param <T> a generated class, or {@link Message} for a topic of several types
 */
public final class TuplewireSerializer<T extends Message> implements Serializer<T> {
    private final MessageType<T, ?> given;

    /** Each type that has been sent, with the limits of the properties. */
    private final Map<MessageType<T, ?>, MessageType<T, ?>> ready = new ConcurrentHashMap<>();

    private Map<String, ?> properties = Map.of();
    private Settings settings = new Settings(properties, false);
    private MessageType<T, ?> only;

    /** Makes a serializer of the type in the properties or, if they name none, of any type. */
    public TuplewireSerializer() {
        given = null;
    }

    /** Makes a serializer of one type, under that type's limits. */
    public TuplewireSerializer(MessageType<T, ?> type) {
        given = Objects.requireNonNull(type, "type");
        only = type;
    }

    @Override
    public void configure(Map<String, ?> configs, boolean isKey) {
        properties = new HashMap<>(configs);
        settings = new Settings(configs, isKey);
        only = settings.type(given);
        ready.clear();
    }

    @Override
    @SuppressWarnings("unchecked")
    public byte[] serialize(String topic, T value) {
        if (value == null) {
            return null;
        }
        MessageType<T, ?> type = only != null ? only : (MessageType<T, ?>) value.messageType();
        return Settings.attempt(topic, () -> ready.computeIfAbsent(type, this::prepare).pack(value));
    }

    private MessageType<T, ?> prepare(MessageType<T, ?> type) {
        if (settings.announces()) {
            Schemas.announce(properties, type);
        }
        return settings.limited(type);
    }
}
