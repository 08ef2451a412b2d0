package tuplewire.internal.v1;

/**
 * How the values of one type are checked, read and written.
 *
 * <p>{@code depth} is always the number of levels that the value may still have.
 *
 * @param <T> the class of an owned value
 * @param <V> the class of a value that is read in place
 */
public abstract class Layout<T, V> {
    /** The size of a type that has none. */
    static final int VARIABLE = 0;

    final int size;

    /** Whether any bytes of the right size are a value. */
    final boolean plain;

    /** The class that {@link #own} takes. */
    final Class<?> type;

    Layout(Class<?> type, int size, boolean plain) {
        this.type = type;
        this.size = size;
        this.plain = plain;
    }

    /** Throws a {@link Fault} unless the range is a value. A fixed-size one must have its size. */
    public abstract void check(byte[] bytes, int from, int to, int depth);

    /** Copies a valid value. */
    public abstract T read(byte[] bytes, int from, int to);

    /** Returns a valid value in the form that copies least. */
    public abstract V view(byte[] bytes, int from, int to);

    /** Appends a value that {@link #own} or {@link #read} returned. */
    public abstract void write(Out out, T value, int depth);

    /** As {@link #check}, for a range of any size. */
    final void checkSized(byte[] bytes, int from, int to, int depth) {
        if (size != VARIABLE && to - from != size) {
            throw Fault.expected(from, size + " bytes", to - from);
        }
        check(bytes, from, to, depth);
    }

    /** Returns a user's value as one that cannot change, and that equals what will be read back. */
    @SuppressWarnings("unchecked")
    T own(Object value) {
        if (!type.isInstance(value)) {
            throw notOfType(value);
        }
        return (T) value;
    }

    final Fault notOfType(Object value) {
        return Fault.expected("a " + type.getName(), value == null ? null : "a " + value.getClass().getName());
    }

    /** Tells whether an optional of this type has a fixed size. */
    boolean isScalar() {
        return false;
    }

    /** Returns an owned value's hash code. Unlike that of an enum of Java, every process gets the same. */
    public int hash(T value) {
        return value.hashCode();
    }

    /** Appends an owned value's text. */
    void show(StringBuilder text, Object value) {
        text.append(value);
    }

    /** Returns the depth that is left inside a value which is checked at index {@code at}. */
    protected static int deeper(int depth, int at) {
        if (depth <= 0) {
            throw new Fault(at, "values nest deeper than the limit");
        }
        return depth - 1;
    }

    /** Returns the depth that is left inside a value which is written. */
    protected static int deeper(int depth) {
        return deeper(depth, Fault.NOWHERE);
    }
}
