package tuplewire.internal.v1;

import java.util.AbstractList;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.RandomAccess;

/**
 * A list of plain enums, or of optional numbers, bools or plain enums, which decodes each from its bytes.
 *
 * <p>Each type of element has its own classes of list and of iterator. A user's loop then meets only
 * one of each, so the JVM inlines them, and makes neither the iterator nor any box.
 */
abstract class CompactList<E> extends AbstractList<E> implements RandomAccess {
    private final Object bytes;
    private final int from;
    private final int size;

    /** Each element has {@code stride} bytes, which is one more than its scalar if it is optional. */
    CompactList(Object bytes, int from, int to, int stride) {
        this.bytes = bytes;
        this.from = from;
        size = (to - from) / stride;
    }

    /** Returns an iterator that starts at {@code index}. */
    abstract Cursor<E> cursor(int index);

    @Override
    public final E get(int index) {
        return cursor(Objects.checkIndex(index, size)).next();
    }

    @Override
    public final int size() {
        return size;
    }

    @Override
    public final Iterator<E> iterator() {
        return cursor(0);
    }

    abstract static class Cursor<E> implements Iterator<E> {
        final Object bytes;

        private final int presence;
        private final int stride;
        private final int end;
        private int at;

        /** An element is {@code presence} bytes, which is 1 or 0, and then a scalar of {@code size}. */
        Cursor(CompactList<E> list, int index, int presence, int size) {
            this.presence = presence;
            bytes = list.bytes;
            stride = presence + size;
            end = list.from + list.size * stride;
            at = list.from + index * stride;
        }

        @Override
        public final boolean hasNext() {
            return at < end;
        }

        /** Passes an element, and returns where its scalar is. */
        final int advance() {
            int start = at;
            if (start >= end) {
                throw new NoSuchElementException();
            }
            at = start + stride;
            return start + presence;
        }

        /** Returns the presence byte of the optional element that was just passed. */
        final int presence() {
            return Wire.i8(bytes, at - stride);
        }

        /**
         * Returns a scalar, or null if all the {@code bits} of its element are zero.
         *
         * <p>A null's zeros are boxed too, since the JVM removes a box only if every path makes it. The
         * presence byte alone would tell, but the scalar would then be loaded behind a branch.
         */
        static <E> E orNull(long bits, E scalar) {
            return bits == 0 ? null : scalar;
        }
    }
}
