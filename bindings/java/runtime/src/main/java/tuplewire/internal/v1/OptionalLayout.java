package tuplewire.internal.v1;

/** {@code T?}, which is null or a T. */
final class OptionalLayout<T, V> extends Layout<T, V> {
    private static final byte PRESENT = 1;

    private final Layout<T, V> inner;

    OptionalLayout(Layout<T, V> inner) {
        super(inner.type, inner.isScalar() ? 1 + inner.size : VARIABLE, false);
        this.inner = inner;
    }

    /** Tells whether a variable optional has a value, having checked its presence byte. */
    static boolean checkPresence(byte[] bytes, int from, int to) {
        if (from != to && bytes[from] != PRESENT) {
            throw Fault.expected(from, "the presence byte 1", Wire.u8(bytes, from));
        }
        return from != to;
    }

    @Override
    public void check(byte[] bytes, int from, int to, int depth) {
        if (size != VARIABLE && bytes[from] == 0) {
            checkZeros(bytes, from, to);
        } else if (checkPresence(bytes, from, to)) {
            inner.checkSized(bytes, from + 1, to, depth);
        }
    }

    private static void checkZeros(byte[] bytes, int from, int to) {
        int bits = 0;
        for (int at = from + 1; at < to; at++) {
            bits |= bytes[at];
        }
        if (bits != 0) {
            throw Fault.expected(from, "a null to be all zeros", "other bytes");
        }
    }

    @Override
    public T read(byte[] bytes, int from, int to) {
        return from == to || bytes[from] == 0 ? null : inner.read(bytes, from + 1, to);
    }

    @Override
    public V view(byte[] bytes, int from, int to) {
        return from == to || bytes[from] == 0 ? null : inner.view(bytes, from + 1, to);
    }

    @Override
    public void write(Out out, T value, int depth) {
        if (value != null) {
            out.i8(PRESENT);
            inner.write(out, value, depth);
        } else if (size != VARIABLE) {
            out.zeros(size);
        }
    }

    @Override
    T own(Object value) {
        return value == null ? null : inner.own(value);
    }

    @Override
    public int hash(T value) {
        return value == null ? 0 : inner.hash(value);
    }

    @Override
    void show(StringBuilder text, Object value) {
        if (value == null) {
            text.append("null");
        } else {
            inner.show(text, value);
        }
    }
}
