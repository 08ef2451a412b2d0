package tuplewire.internal.v1;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import tuplewire.Bytes;
import tuplewire.MessageType;

/** The layout of each built-in type. The {@code length} of a list is 0, and that of an array is its own. */
public final class Layouts {
    public static final Layout<Boolean, Boolean> BOOL = new PrimitiveLayout<>(Primitive.BOOL);
    public static final Layout<Byte, Byte> I8 = new PrimitiveLayout<>(Primitive.I8);
    public static final Layout<Short, Short> U8 = new PrimitiveLayout<>(Primitive.U8);
    public static final Layout<Short, Short> I16 = new PrimitiveLayout<>(Primitive.I16);
    public static final Layout<Integer, Integer> U16 = new PrimitiveLayout<>(Primitive.U16);
    public static final Layout<Integer, Integer> I32 = new PrimitiveLayout<>(Primitive.I32);
    public static final Layout<Long, Long> U32 = new PrimitiveLayout<>(Primitive.U32);
    public static final Layout<Long, Long> I64 = new PrimitiveLayout<>(Primitive.I64);
    public static final Layout<Long, Long> U64 = new PrimitiveLayout<>(Primitive.U64);
    public static final Layout<Float, Float> F32 = new PrimitiveLayout<>(Primitive.F32);
    public static final Layout<Double, Double> F64 = new PrimitiveLayout<>(Primitive.F64);
    public static final Layout<UUID, UUID> UUID = new UuidLayout();
    public static final Layout<LocalDate, LocalDate> DATE = new TimeLayouts.OfDate();
    public static final Layout<String, String> STRING = new StringLayout();
    public static final Layout<Bytes, Bytes> BYTES = new PackedListLayout<>(Primitive.I8, 0, false);

    private Layouts() {}

    public static Layout<Instant, Instant> timestamp(int perSecond) {
        return new TimeLayouts.OfTimestamp(perSecond);
    }

    public static Layout<Duration, Duration> duration(int perSecond) {
        return new TimeLayouts.OfDuration(perSecond);
    }

    public static Layout<BigDecimal, BigDecimal> decimal(int precision, int scale) {
        return new DecimalLayout(precision, scale);
    }

    public static <T, V> Layout<T, V> optional(Layout<T, V> inner) {
        return new OptionalLayout<>(inner);
    }

    public static <T, V> Layout<List<T>, List<V>> list(Layout<T, V> element, int length) {
        return new ListLayout<>(element, length);
    }

    /** Returns the layout of a list or array of numbers or bools, as the unboxed list {@code L}. */
    public static <E, L extends List<E>> Layout<L, L> packedList(Layout<E, E> element, int length) {
        return new PackedListLayout<>(((PrimitiveLayout<E>) element).primitive, length, true);
    }

    public static <K, T, V> Layout<Map<K, T>, Map<K, V>> map(Layout<K, K> key, Layout<T, V> value) {
        return new MapLayout<>((KeyLayout<K>) key, value);
    }

    public static <T, V> Layout<T, V> named(MessageType<T, V> type) {
        return ((BoundType<T, V>) type).layout;
    }
}
