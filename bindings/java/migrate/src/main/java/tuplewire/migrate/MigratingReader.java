package tuplewire.migrate;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Objects;
import tuplewire.Limits;
import tuplewire.MessageType;
import tuplewire.MismatchException;
import tuplewire.TuplewireException;
import tuplewire.internal.v1.BoundType;
import tuplewire.internal.v1.Frame;
import tuplewire.internal.v1.NotOneValue;
import tuplewire.internal.v1.Out;

/**
 * Reads blobs of any known version of a type as the generated class.
 *
 * <pre>{@code
 * var orders = MigratingReader.of(Order.TYPE);
 * Order order = orders.unpack(blob);
 * }</pre>
 *
 * <p>It knows the versions that {@code gen java --lock} embedded, the embedded schemas that it has
 * read, and what its {@linkplain #withSource source} has. It plans once for each version, so keep
 * it. Threads may share it.
 *
 * <p>Each method reads as the method of {@link MessageType} with the same name does, under the
 * type's limits. A blob of the class's own version is read in place, and any other is copied. A
 * {@link MismatchException} means that the version is unknown, or that the blob is of another type.
 *
 * @param <T> the generated class
 * @param <V> its view
 */
public final class MigratingReader<T, V> {
    /** How many times the limit on a body a batch may grow to. */
    private static final int MOST_GROWTH = 16;

    private static final long MOST_BODY = 0xFFFF_FFFFL;
    private static final int FINGERPRINT_AT = 4;
    private static final int RECENT = 256;

    private final BoundType<T, V> type;
    private final Limits limits;
    private final long own;
    private final boolean ignoresUnknown;
    private final SchemaSource source;

    /** The type under the limits of a migrated value and of a migrated batch, which need no checksum. */
    private final BoundType<T, V> valueResult;

    private final BoundType<T, V> batchResult;

    /** The plans that were last used, by the low bits of their fingerprints. Being immutable, they need no lock. */
    private final Plan[] recent = new Plan[RECENT];

    /** It is made for the first blob of another version. */
    private Plans plans;

    private MigratingReader(BoundType<T, V> type, boolean ignoresUnknown, SchemaSource source) {
        this.type = type;
        this.ignoresUnknown = ignoresUnknown;
        this.source = source;
        limits = type.limits();
        own = type.fingerprintBits();
        Limits unsummed = limits.requireChecksum(false);
        valueResult = BoundType.of(type.withLimits(unsummed));
        batchResult = BoundType.of(type.withLimits(unsummed.maxBody(Math.min(MOST_GROWTH * limits.bodyLimit(), MOST_BODY))));
    }

    /** Returns a reader of {@code type}, which refuses unknown fields and has no source of schemas. */
    public static <T, V> MigratingReader<T, V> of(MessageType<T, V> type) {
        return new MigratingReader<>(BoundType.of(Objects.requireNonNull(type, "type")), false, SchemaSource.NONE);
    }

    /** Returns a new reader that drops the fields which the class lacks, or one that refuses them. */
    public MigratingReader<T, V> ignoreUnknown(boolean ignore) {
        return new MigratingReader<>(type, ignore, source);
    }

    /** Returns a new reader that looks unknown fingerprints up in {@code schemas}. */
    public MigratingReader<T, V> withSource(SchemaSource schemas) {
        return new MigratingReader<>(type, ignoresUnknown, Objects.requireNonNull(schemas, "schemas"));
    }

    /** Validates a blob of one value and copies the value out of it. */
    public T unpack(byte[] blob) {
        if (isOwn(blob)) {
            return type.unpack(blob);
        }
        T small = unpackSmall(blob, 0, blob.length);
        return small != null ? small : migrate(blob, 0, blob.length, false, this::unpackOne);
    }

    /** Validates a blob of one value and copies the value out of it. */
    public T unpack(ByteBuffer blob) {
        if (isOwn(blob)) {
            return type.unpack(blob);
        }
        T small = blob.hasArray()
                ? unpackSmall(blob.array(), blob.arrayOffset() + blob.position(), blob.arrayOffset() + blob.limit())
                : null;
        return small != null ? small : migrate(blob, false, this::unpackOne);
    }

    /** Validates a blob of one value and returns a view of it. */
    public V view(byte[] blob) {
        return isOwn(blob) ? type.view(blob) : migrate(blob, 0, blob.length, false, this::viewOne);
    }

    /** Validates a blob of one value and returns a view of it. */
    public V view(ByteBuffer blob) {
        return isOwn(blob) ? type.view(blob) : migrate(blob, false, this::viewOne);
    }

    /** Validates a blob and copies all its values. An embedded schema has none, and is learnt. */
    public List<T> unpackBatch(byte[] blob) {
        return isOwn(blob) ? type.unpackBatch(blob) : migrate(blob, 0, blob.length, true, this::unpackAll);
    }

    /** Validates a blob and copies all its values. An embedded schema has none, and is learnt. */
    public List<T> unpackBatch(ByteBuffer blob) {
        return isOwn(blob) ? type.unpackBatch(blob) : migrate(blob, true, this::unpackAll);
    }

    /** Validates a blob and returns a view of each value. An embedded schema has none, and is learnt. */
    public List<V> views(byte[] blob) {
        return isOwn(blob) ? type.views(blob) : migrate(blob, 0, blob.length, true, this::viewAll);
    }

    /** Validates a blob and returns a view of each value. An embedded schema has none, and is learnt. */
    public List<V> views(ByteBuffer blob) {
        return isOwn(blob) ? type.views(blob) : migrate(blob, true, this::viewAll);
    }

    /** Bytes that are too short for a header count as the type's own, which refuses them. */
    private boolean isOwn(byte[] blob) {
        return blob.length < Frame.HEADER || Frame.fingerprint(blob, 0) == own;
    }

    private boolean isOwn(ByteBuffer blob) {
        if (blob.remaining() < Frame.HEADER) {
            return true;
        }
        long found = blob.getLong(blob.position() + FINGERPRINT_AT);
        return own == (blob.order() == ByteOrder.BIG_ENDIAN ? found : Long.reverseBytes(found));
    }

    /**
     * Unpacks a valid, small value that needs only a {@link NewTable}, and returns null for any other blob.
     * For such a value, setting up the thread's buffer would be much of the work.
     */
    private T unpackSmall(byte[] bytes, int from, int to) {
        long fingerprint = Frame.fingerprint(bytes, from);
        NewTable table = Frame.isPlain(bytes, from, to, fingerprint, limits) ? plan(fingerprint).newTable : null;
        byte[] migrated = table == null ? null : table.copy(bytes, from, to, own);
        try {
            return migrated == null ? null : valueResult.unpack(migrated);
        } catch (TuplewireException refusal) {
            // The general way refuses it too, and finds out whose fault it is.
            return null;
        }
    }

    /** Validates a migrated body of this kind, and returns what the caller asked for. */
    private interface Finish<R> {
        R read(Out body, int kind);
    }

    private T unpackOne(Out body, int kind) {
        return valueResult.unpackBody(body);
    }

    private V viewOne(Out body, int kind) {
        return valueResult.view(valueResult.toBlob(body, kind));
    }

    private List<T> unpackAll(Out body, int kind) {
        if (kind == Frame.SCHEMA) {
            return List.of();
        }
        return kind == Frame.BATCH ? batchResult.unpackBatchBody(body) : List.of(unpackOne(body, kind));
    }

    private List<V> viewAll(Out body, int kind) {
        if (kind == Frame.SCHEMA) {
            return List.of();
        }
        return kind == Frame.BATCH ? batchResult.views(batchResult.toBlob(body, kind)) : List.of(viewOne(body, kind));
    }

    private <R> R migrate(ByteBuffer blob, boolean takesAnyKind, Finish<R> finish) {
        if (blob.hasArray()) {
            int offset = blob.arrayOffset();
            return migrate(blob.array(), offset + blob.position(), offset + blob.limit(), takesAnyKind, finish);
        }
        byte[] copy = new byte[blob.remaining()];
        blob.duplicate().get(copy);
        return migrate(copy, 0, copy.length, takesAnyKind, finish);
    }

    private <R> R migrate(byte[] bytes, int from, int to, boolean takesAnyKind, Finish<R> finish) {
        long fingerprint = Frame.fingerprint(bytes, from);
        int end = Frame.isPlain(bytes, from, to, fingerprint, limits) ? to : checkFrame(bytes, from, to, takesAnyKind);
        int kind = Frame.kind(bytes, from);
        if (kind == Frame.SCHEMA) {
            return finish.read(null, kind);
        }
        Plan plan = plan(fingerprint);
        // The body is in the thread's buffer, so nothing may be packed or looked up from here on.
        Out body = (kind == Frame.BATCH ? batchResult : valueResult).newBody();
        try {
            plan.splice(kind == Frame.BATCH, bytes, from + Frame.HEADER, end, limits.depthLimit(), body);
            return finish.read(body, kind);
        } catch (TuplewireException refusal) {
            throw plan.blame(refusal, bytes, from, end, limits.depthLimit());
        }
    }

    /** Checks the frame, learns the blob if it is an embedded schema, and returns where its body ends. */
    private int checkFrame(byte[] bytes, int from, int to, boolean takesAnyKind) {
        int end = Frame.check(bytes, from, to, limits);
        int kind = Frame.kind(bytes, from);
        if (kind == Frame.SCHEMA) {
            plans().senders.learn(bytes, from, end);
        }
        if (kind != Frame.VALUE && !takesAnyKind) {
            String found = kind == Frame.BATCH ? "a batch" : "an embedded schema";
            throw new NotOneValue(found, "`unpackBatch` and `views` read any blob");
        }
        return end;
    }

    private Plan plan(long fingerprint) {
        int slot = (int) fingerprint & RECENT - 1;
        Plan plan = recent[slot];
        if (plan == null || plan.fingerprint != fingerprint) {
            plan = plans().find(fingerprint);
            recent[slot] = plan;
        }
        return plan;
    }

    private synchronized Plans plans() {
        if (plans == null) {
            plans = new Plans(type, ignoresUnknown, source);
        }
        return plans;
    }
}
