package tuplewire.internal.v1;

import java.util.AbstractList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.RandomAccess;

/**
 * A list or array that is stored as objects, and the body of a batch.
 *
 * <p>The methods whose names end in {@code All} add no level, as a batch does not.
 */
@SuppressWarnings("unchecked")
final class ListLayout<S, T, V> extends Layout<Object[], List<T>, List<V>> {
    private final Layout<S, T, V> element;
    private final int length;

    /** Whether the elements are lists or maps, which users see as another class. */
    private final boolean isNested;

    ListLayout(Layout<S, T, V> element, int length) {
        super(List.class, length * element.size, length != 0 && element.plain);
        this.element = element;
        this.length = length;
        isNested = element.type == List.class || element.type == Map.class;
    }

    @Override
    public void check(Object bytes, int from, int to, int depth) {
        int inner = deeper(depth, from);
        if (from != to) {
            checkAll(bytes, from, to, inner);
        }
    }

    void checkAll(Object bytes, int from, int to, int depth) {
        int index = 0;
        if (element.size != VARIABLE) {
            int count = Elements.checkCount(from, to, element.size);
            // Plain elements can fail only by their depth, and the first stands for all.
            int checked = element.plain ? Math.min(count, 1) : count;
            try {
                for (int start = from; index < checked; index++, start += element.size) {
                    element.check(bytes, start, start + element.size, depth);
                }
            } catch (Fault fault) {
                throw fault.inElement(index);
            }
            return;
        }
        int table = Tables.checkOfList(bytes, from, to);
        int shift = Tables.shift(from, to);
        boolean ascii = element instanceof StringLayout && Scan.isAscii(bytes, from, table);
        try {
            for (int start = from, entry = table; entry < to; index++, entry += 1 << shift) {
                int end = Tables.checkEntry(bytes, entry, shift, from, start, table);
                if (!ascii) {
                    element.check(bytes, start, end, depth);
                }
                start = end;
            }
        } catch (Fault fault) {
            throw fault.inElement(index);
        }
    }

    @Override
    public Object[] read(In in, int from, int to, int depth) {
        return readAll(in, from, to, in.enter(depth, from));
    }

    Object[] readAll(In in, int from, int to, int depth) {
        if (element instanceof StringLayout) {
            return readTexts(in, from, to);
        }
        ListReader list = new ListReader(in, from, to, element.size);
        while (list.next()) {
            list.add(element.read(in, list.start, list.end, depth));
        }
        return list.values;
    }

    private static Object[] readTexts(In in, int from, int to) {
        ListReader list = new ListReader(in, from, to, VARIABLE);
        while (list.next()) {
            list.add(Text.read(in, in.bytes, list.start, list.end));
        }
        return list.values;
    }

    @Override
    public List<V> view(Object bytes, int from, int to) {
        return new InPlace<>(new Elements(bytes, from, to, element.size), element);
    }

    @Override
    public void put(Object bytes, int at, Object[] values, int depth) {
        Elements.checkLength(length, values.length);
        putAll(bytes, at, values, deeper(depth));
    }

    private void putAll(Object bytes, int at, Object[] values, int depth) {
        int index = 0;
        try {
            for (; index < values.length; index++) {
                element.put(bytes, at + index * element.size, (S) values[index], depth);
            }
        } catch (Fault fault) {
            throw fault.inElement(index);
        }
    }

    @Override
    public void write(Out out, Object[] values, int depth) {
        if (length != 0) {
            Elements.checkLength(length, values.length);
        }
        int inner = deeper(depth);
        if (values.length != 0) {
            writeAll(out, values, inner);
        }
    }

    void writeAll(Out out, Object[] values, int depth) {
        int start = out.at;
        if (element.size != VARIABLE) {
            out.reserve((long) values.length * element.size);
            out.room(values.length * element.size);
            putAll(out.bytes, start, values, depth);
            return;
        }
        int index = 0;
        try {
            for (; index < values.length; index++) {
                element.write(out, (S) values[index], depth);
                out.mark();
            }
        } catch (Fault fault) {
            throw fault.inElement(index);
        }
        out.table(start, index);
    }

    @Override
    public void measure(Tally tally, Object[] values) {
        int start = tally.add((long) values.length * element.size);
        if (element.size == VARIABLE) {
            for (Object value : values) {
                element.measure(tally, (S) value);
            }
            tally.table(start, values.length);
        }
    }

    @Override
    Object[] own(Object value) {
        checkClass(value);
        return ownAll((List<?>) value);
    }

    Object[] ownAll(Collection<?> given) {
        // `toArray` may return an array of a narrower class, or one that the collection keeps.
        Object[] values = given.toArray();
        values = Arrays.copyOf(values, values.length, Object[].class);
        for (int index = 0; index < values.length; index++) {
            try {
                values[index] = element.own(values[index]);
            } catch (Fault fault) {
                throw fault.inElement(index);
            }
        }
        return values;
    }

    @Override
    public List<T> expose(Object[] values) {
        return isNested ? new Nested<>(values, element) : new Owned<>((T[]) values);
    }

    @Override
    public boolean equal(Object[] left, Object[] right) {
        boolean same = left.length == right.length;
        for (int index = 0; same && index < left.length; index++) {
            same = element.equal((S) left[index], (S) right[index]);
        }
        return same;
    }

    @Override
    public int hash(Object[] values) {
        int hash = 1;
        for (Object value : values) {
            hash = 31 * hash + element.hash((S) value);
        }
        return hash;
    }

    @Override
    void show(StringBuilder text, Object[] values) {
        text.append('[');
        for (int index = 0; index < values.length; index++) {
            element.show(text.append(index == 0 ? "" : ", "), (S) values[index]);
        }
        text.append(']');
    }

    /** Unlike the lists of {@link List#of}, it can hold nulls. */
    private static final class Owned<T> extends AbstractList<T> implements RandomAccess {
        private final T[] values;

        Owned(T[] values) {
            this.values = values;
        }

        @Override
        public T get(int index) {
            return values[index];
        }

        /** The inherited iterator serves every list of a program, so the JVM cannot inline its calls. */
        @Override
        public Iterator<T> iterator() {
            return Arrays.asList(values).iterator();
        }

        @Override
        public int size() {
            return values.length;
        }
    }

    /** A list of lists or maps, each of which is wrapped when it is asked for. */
    private static final class Nested<S, T> extends AbstractList<T> implements RandomAccess {
        private final Object[] values;
        private final Layout<S, T, ?> element;

        Nested(Object[] values, Layout<S, T, ?> element) {
            this.values = values;
            this.element = element;
        }

        @Override
        public T get(int index) {
            return element.expose((S) values[index]);
        }

        @Override
        public int size() {
            return values.length;
        }
    }

    private static final class InPlace<V> extends AbstractList<V> implements RandomAccess {
        private final Elements elements;
        private final Layout<?, ?, V> element;

        InPlace(Elements elements, Layout<?, ?, V> element) {
            this.elements = elements;
            this.element = element;
        }

        @Override
        public V get(int index) {
            Objects.checkIndex(index, elements.count);
            return element.view(elements.bytes, elements.start(index), elements.end(index));
        }

        @Override
        public int size() {
            return elements.count;
        }
    }
}
