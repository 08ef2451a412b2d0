package tuplewire.internal.v1;

/** A fixed-size type that the JDK has an immutable class for. */
abstract class ScalarLayout<T> extends Layout<T, T> {
    ScalarLayout(Class<T> type, int size, boolean plain) {
        super(type, size, plain);
    }

    @Override
    public void check(byte[] bytes, int from, int to, int depth) {
        // Any bytes will do, unless a subclass says otherwise.
    }

    @Override
    public final T view(byte[] bytes, int from, int to) {
        return read(bytes, from, to);
    }

    @Override
    final boolean isScalar() {
        return true;
    }
}
