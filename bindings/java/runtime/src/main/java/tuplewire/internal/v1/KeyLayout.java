package tuplewire.internal.v1;

import java.util.Comparator;

/** A type that can be a map's key. It orders owned keys as their bytes are ordered. */
abstract class KeyLayout<T> extends Layout<T, T> implements Comparator<T> {
    KeyLayout(Class<?> type, int size, boolean plain) {
        super(type, size, plain);
    }

    /** Compares two valid keys of one array. */
    abstract int compare(byte[] bytes, int from, int to, int otherFrom, int otherTo);

    @Override
    public final T view(byte[] bytes, int from, int to) {
        return read(bytes, from, to);
    }
}
