package tuplewire.internal.v1;

import java.util.Arrays;
import java.util.List;

/**
 * A list or array of numbers, bools or plain enums, optional or not, and {@code bytes}.
 *
 * <p>It is stored as the {@code byte[]} that a blob has, so reading and packing copy it in one go.
 * Java can also hold a number that does not fit, such as 300 in a list of {@code u8}. Such a list is
 * stored as an {@code Object[]}, for {@code pack} to refuse.
 */
@SuppressWarnings("unchecked")
final class CompactListLayout<E, L extends List<E>> extends Layout<Object, L, L> {
    private static final byte[] EMPTY = {};

    private final Layout<E, E, E> element;

    /** The element without its {@code ?}. */
    private final Layout<E, E, E> scalar;

    /** The type of the elements if the list is a {@link PackedList}, and otherwise null. */
    private final Primitive primitive;

    /** The same list as objects, for all that need not be quick. */
    private final ListLayout<E, E, E> boxed;

    /** 1, or 0 for {@code bytes}, which adds no level. */
    private final int levels;

    /** The bits that no word of a {@link PackedList} may have. */
    private final long forbidden;

    CompactListLayout(Layout<E, E, E> element, int length, int levels) {
        super(List.class, length * element.size, length != 0 && element.plain);
        this.element = element;
        this.levels = levels;
        scalar = element instanceof OptionalLayout ? ((OptionalLayout<E, E, E>) element).inner : element;
        primitive = element instanceof PrimitiveLayout ? ((PrimitiveLayout<E>) element).primitive : null;
        forbidden = element.plain ? 0 : ~Scan.LOW_BITS;
        boxed = new ListLayout<>(element, length);
    }

    @Override
    public void check(Object bytes, int from, int to, int depth) {
        boolean isSound = primitive == null
                ? (to - from) % element.size == 0 && element.areValid(bytes, from, to)
                : (to - from & primitive.size - 1) == 0 && (element.plain || Scan.areBelow(bytes, from, to, 2));
        if (!isSound || depth < levels) {
            boxed.check(bytes, from, to, depth);
        }
    }

    @Override
    public Object read(In in, int from, int to, int depth) {
        int length = to - from;
        if (length <= Stage.SIZE && primitive != null && depth >= levels) {
            long damage = Stage.fill(in.stage, in.bytes, from, to) & forbidden | length & primitive.size - 1;
            if (damage == 0) {
                return length == 0 ? EMPTY : Arrays.copyOf(in.stage, length);
            }
        }
        check(in.bytes, from, to, depth);
        return from == to ? EMPTY : Wire.copy(in.bytes, from, to);
    }

    @Override
    public L view(Object bytes, int from, int to) {
        if (primitive != null) {
            return (L) PackedList.over(primitive, bytes, from, to);
        }
        return (L) (scalar instanceof EnumLayout
                ? CompactLists.ofEnums((EnumLayout<?>) scalar, element.size - scalar.size, bytes, from, to)
                : CompactLists.ofOptionals(((PrimitiveLayout<E>) scalar).primitive, bytes, from, to));
    }

    /** Tells whether a value can be packed as it is. Anything else is refused as a list of objects is. */
    private boolean fits(Object value, int depth) {
        return value instanceof byte[] && depth >= levels && (size == VARIABLE || size == ((byte[]) value).length);
    }

    @Override
    public void put(Object bytes, int at, Object value, int depth) {
        if (fits(value, depth)) {
            Wire.putAll(bytes, at, (byte[]) value, 0, size);
        } else {
            boxed.put(bytes, at, objects(value), depth);
        }
    }

    @Override
    public void write(Out out, Object value, int depth) {
        if (fits(value, depth)) {
            out.put((byte[]) value, 0, ((byte[]) value).length);
        } else {
            boxed.write(out, objects(value), depth);
        }
    }

    @Override
    public void measure(Tally tally, Object value) {
        tally.add(value instanceof byte[] ? ((byte[]) value).length : (long) objects(value).length * element.size);
    }

    @Override
    Object own(Object given) {
        checkClass(given);
        try {
            boolean isPacked = given instanceof PackedList && primitive != null
                    && ((PackedList<?>) given).primitive.boxed == primitive.boxed;
            return isPacked ? ((PackedList<?>) given).encoded(primitive) : encode(((List<?>) given).toArray());
        } catch (Fault misfit) {
            // This refuses a null or another class, and keeps a number that is out of range.
            return boxed.own(given);
        }
    }

    private byte[] encode(Object[] values) {
        byte[] bytes = new byte[Math.multiplyExact(values.length, element.size)];
        for (int index = 0; index < values.length; index++) {
            int at = index * element.size;
            if (scalar == element || Optionals.putScalar(bytes, at, element.size, values[index])) {
                scalar.put(bytes, at + element.size - scalar.size, scalar.own(values[index]), 0);
            }
        }
        return bytes;
    }

    @Override
    public L expose(Object value) {
        if (value instanceof byte[]) {
            return view(value, 0, ((byte[]) value).length);
        }
        Object[] values = (Object[]) value;
        return (L) (primitive == null ? boxed.expose(values) : PackedList.of(primitive.widened(), values));
    }

    private Object[] objects(Object value) {
        return value instanceof byte[] ? expose(value).toArray() : (Object[]) value;
    }

    @Override
    public boolean equal(Object left, Object right) {
        if (left instanceof byte[] && right instanceof byte[] && Arrays.equals((byte[]) left, (byte[]) right)) {
            return true;
        }
        // Other bytes can still be equal values, since Java's NaNs are all equal.
        return expose(left).equals(expose(right));
    }

    @Override
    public int hash(Object value) {
        return primitive == null ? boxed.hash(objects(value)) : expose(value).hashCode();
    }

    @Override
    void show(StringBuilder text, Object value) {
        boxed.show(text, objects(value));
    }
}
