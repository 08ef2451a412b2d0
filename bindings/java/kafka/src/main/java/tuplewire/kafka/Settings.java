package tuplewire.kafka;

import java.util.Map;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Type;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.SerializationException;
import tuplewire.Limits;
import tuplewire.MessageType;
import tuplewire.TuplewireException;

/** What a client's properties say to one serializer or deserializer. */
final class Settings {
    private static final String KEY_TYPE = "tuplewire.key.type";
    private static final String VALUE_TYPE = "tuplewire.value.type";
    private static final String CHECKSUM = "tuplewire.checksum";
    private static final String MAX_BODY = "tuplewire.max.body";
    private static final String MAX_DEPTH = "tuplewire.max.depth";
    private static final String ANNOUNCE = "tuplewire.announce";

    private static final ConfigDef DEFINITIONS = new ConfigDef()
            .define(KEY_TYPE, Type.CLASS, null, Importance.HIGH, "The generated class of the keys.")
            .define(VALUE_TYPE, Type.CLASS, null, Importance.HIGH, "The generated class of the values.")
            .define(CHECKSUM, Type.BOOLEAN, null, Importance.MEDIUM, "Whether blobs must have a checksum.")
            .define(MAX_BODY, Type.LONG, null, Importance.LOW, "The largest body of a blob, in bytes.")
            .define(MAX_DEPTH, Type.INT, null, Importance.LOW, "How deep values may nest.")
            .define(ANNOUNCE, Type.BOOLEAN, false, Importance.MEDIUM, "Whether to announce schemas.");

    private final Map<String, Object> values;
    private final String typeKey;

    Settings(Map<String, ?> properties, boolean isKey) {
        // Kafka passes over what it does not know, so a typo would silently turn a checksum off.
        for (String name : properties.keySet()) {
            if (name.startsWith("tuplewire.") && !DEFINITIONS.names().contains(name)) {
                throw new ConfigException(
                        "expected one of " + new TreeSet<>(DEFINITIONS.names()) + ", found the property " + name);
            }
        }
        values = DEFINITIONS.parse(properties);
        typeKey = isKey ? KEY_TYPE : VALUE_TYPE;
        try {
            limits(Limits.DEFAULT);
        } catch (IllegalArgumentException error) {
            throw new ConfigException("bad " + MAX_BODY + " or " + MAX_DEPTH + ": " + error.getMessage());
        }
    }

    boolean announces() {
        return (Boolean) values.get(ANNOUNCE);
    }

    /** Returns the type that was given in code, or else the one that is named here, or else null. */
    @SuppressWarnings("unchecked")
    <T> MessageType<T, ?> type(MessageType<T, ?> given) {
        Class<?> named = (Class<?>) values.get(typeKey);
        if (given != null || named == null) {
            return given;
        }
        try {
            return (MessageType<T, ?>) named.getField("TYPE").get(null);
        } catch (ReflectiveOperationException | ClassCastException error) {
            throw new ConfigException(typeKey, named.getName(), "expected a class from `tuplewire gen java`");
        }
    }

    /** As {@link #type}, for a reader, which cannot do without one. */
    <T> MessageType<T, ?> readerType(MessageType<T, ?> given) {
        MessageType<T, ?> type = type(given);
        if (type == null) {
            throw new ConfigException("set " + typeKey + " to a generated class, or pass its TYPE to the deserializer");
        }
        return limited(type);
    }

    /** Returns the type with those of its limits changed that are set here. */
    <T> MessageType<T, ?> limited(MessageType<T, ?> type) {
        return type.withLimits(limits(type.limits()));
    }

    private Limits limits(Limits limits) {
        Long body = (Long) values.get(MAX_BODY);
        Integer depth = (Integer) values.get(MAX_DEPTH);
        Boolean checksum = (Boolean) values.get(CHECKSUM);
        return limits.maxBody(body == null ? limits.bodyLimit() : body)
                .maxDepth(depth == null ? limits.depthLimit() : depth)
                .requireChecksum(checksum == null ? limits.requiresChecksum() : checksum);
    }

    /** Runs {@code work}, and reports a refusal in the way that Kafka's clients expect. */
    static <R> R attempt(String topic, Supplier<R> work) {
        try {
            return work.get();
        } catch (TuplewireException refusal) {
            throw new SerializationException("topic " + topic + ": " + refusal.getMessage(), refusal);
        }
    }
}
