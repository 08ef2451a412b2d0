package tuplewire.internal.v1;

import java.util.AbstractList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.RandomAccess;

/** A list or array of objects, and the body of a batch, which is a list that adds no level. */
final class ListLayout<T, V> extends Layout<List<T>, List<V>> {
    private final Layout<T, V> element;
    private final int length;

    ListLayout(Layout<T, V> element, int length) {
        super(List.class, length * element.size, length != 0 && element.plain);
        this.element = element;
        this.length = length;
    }

    @Override
    public void check(byte[] bytes, int from, int to, int depth) {
        checkAll(bytes, from, to, deeper(depth, from));
    }

    void checkAll(byte[] bytes, int from, int to, int depth) {
        Elements elements = Elements.check(bytes, from, to, element.size);
        // Plain elements can fail only by their depth, and the first stands for all.
        int count = element.plain ? Math.min(elements.count, 1) : elements.count;
        boolean sound = element instanceof StringLayout && elements.areAscii();
        int index = 0;
        try {
            for (int start = from; index < count; index++) {
                int end = elements.checkEnd(index, start);
                if (!sound) {
                    element.check(bytes, start, end, depth);
                }
                start = end;
            }
        } catch (Fault fault) {
            throw fault.inElement(index);
        }
    }

    @Override
    public List<T> read(byte[] bytes, int from, int to) {
        Elements elements = new Elements(bytes, from, to, element.size);
        Object[] values = new Object[elements.count];
        for (int index = 0, start = from; index < values.length; index++) {
            int end = elements.end(index);
            values[index] = element.read(bytes, start, end);
            start = end;
        }
        return new Owned<>(values);
    }

    @Override
    public List<V> view(byte[] bytes, int from, int to) {
        return new InPlace<>(new Elements(bytes, from, to, element.size), element);
    }

    @Override
    public void write(Out out, List<T> value, int depth) {
        Elements.checkLength(length, value.size());
        writeAll(out, value, deeper(depth));
    }

    void writeAll(Out out, List<T> value, int depth) {
        Owned<T> values = (Owned<T>) value;
        boolean hasTable = element.size == VARIABLE;
        int start = out.at;
        int index = 0;
        try {
            for (; index < values.size(); index++) {
                element.write(out, values.get(index), depth);
                if (hasTable) {
                    out.mark();
                }
            }
        } catch (Fault fault) {
            throw fault.inElement(index);
        }
        if (hasTable) {
            out.table(start, index);
        }
    }

    @Override
    List<T> own(Object value) {
        return ownAll(super.own(value));
    }

    List<T> ownAll(Collection<?> given) {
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
        return new Owned<>(values);
    }

    @Override
    public int hash(List<T> values) {
        int hash = 1;
        for (int index = 0; index < values.size(); index++) {
            hash = 31 * hash + element.hash(values.get(index));
        }
        return hash;
    }

    @Override
    void show(StringBuilder text, Object value) {
        showAll(text, (List<?>) value, element);
    }

    static void showAll(StringBuilder text, List<?> values, Layout<?, ?> element) {
        text.append('[');
        for (int index = 0; index < values.size(); index++) {
            element.show(text.append(index == 0 ? "" : ", "), values.get(index));
        }
        text.append(']');
    }

    /** Unlike the lists of {@link List#of}, it can hold nulls. */
    private static final class Owned<T> extends AbstractList<T> implements RandomAccess {
        private final Object[] values;

        Owned(Object[] values) {
            this.values = values;
        }

        @Override
        @SuppressWarnings("unchecked")
        public T get(int index) {
            return (T) values[index];
        }

        @Override
        public int size() {
            return values.length;
        }
    }

    private static final class InPlace<V> extends AbstractList<V> implements RandomAccess {
        private final Elements elements;
        private final Layout<?, V> element;

        InPlace(Elements elements, Layout<?, V> element) {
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
