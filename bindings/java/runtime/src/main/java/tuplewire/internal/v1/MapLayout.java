package tuplewire.internal.v1;

import java.util.AbstractMap.SimpleEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * {@code map<K,V>}, a list of {@code tuple { key: K, value: V }} with ascending keys. It is stored as
 * an array in which each key is followed by its value.
 *
 * <p>An entry has two parts, which meet at its <em>cut</em>. The key is the first, unless only the
 * value has a fixed size. If neither has, a table of one entry follows them.
 */
@SuppressWarnings("unchecked")
final class MapLayout<K, S, T, V> extends Layout<Object[], Map<K, T>, Map<K, V>> {
    private final Layout<K, K, K> key;
    private final KeyOrder<K> order;
    private final Layout<S, T, V> value;
    private final boolean valueFirst;
    private final boolean hasTable;
    private final int firstSize;
    private final int entrySize;

    MapLayout(Layout<K, K, K> key, Layout<S, T, V> value) {
        super(Map.class, VARIABLE, false);
        this.key = key;
        this.value = value;
        order = (KeyOrder<K>) key;
        valueFirst = key.size == VARIABLE && value.size != VARIABLE;
        hasTable = key.size == VARIABLE && value.size == VARIABLE;
        firstSize = valueFirst ? value.size : key.size;
        entrySize = key.size == VARIABLE || value.size == VARIABLE ? VARIABLE : key.size + value.size;
    }

    @Override
    public void check(Object bytes, int from, int to, int depth) {
        walk(null, bytes, from, to, deeper(depth, from));
    }

    @Override
    public Object[] read(In in, int from, int to, int depth) {
        return walk(in, in.bytes, from, to, in.enter(depth, from));
    }

    /** Checks the entries. Unless {@code in} is null, it also copies and returns them. */
    private Object[] walk(In in, Object bytes, int from, int to, int depth) {
        Elements entries = new Elements(bytes, from, to, entrySize);
        Object[] stored = in == null ? null : new Object[2 * entries.count];
        // A short entry's table is a byte below 128, so one test usually covers a map of texts.
        boolean ascii = in == null && hasTable && value instanceof StringLayout && entries.areAscii();
        int index = 0;
        try {
            for (int start = from, lastFrom = 0, lastTo = 0; index < entries.count; index++) {
                int end = entries.checkEnd(index, start);
                int stop = Tables.checkStart(start, end, firstSize, hasTable ? 1 : 0);
                int cut = hasTable ? Tables.checkEnd(bytes, start, end, 1, 0, start) : start + firstSize;
                int keyFrom = valueFirst ? cut : start;
                int keyTo = valueFirst ? stop : cut;
                int valueFrom = valueFirst ? start : cut;
                int valueTo = valueFirst ? cut : stop;
                if (in != null) {
                    stored[2 * index] = readPart(key, in, keyFrom, keyTo, depth);
                    stored[2 * index + 1] = readPart(value, in, valueFrom, valueTo, depth);
                } else if (!ascii) {
                    checkPart("key", key, bytes, keyFrom, keyTo, depth);
                    checkPart("value", value, bytes, valueFrom, valueTo, depth);
                }
                if (index > 0 && order.compare(bytes, lastFrom, lastTo, keyFrom, keyTo) >= 0) {
                    throw Fault.expected(keyFrom, "a key above the one before", "one that is not");
                }
                lastFrom = keyFrom;
                lastTo = keyTo;
                start = end;
            }
        } catch (Fault fault) {
            throw fault.inElement(index);
        }
        return stored;
    }

    private static Object readPart(Layout<?, ?, ?> part, In in, int from, int to, int depth) {
        return part instanceof StringLayout ? Text.read(in, in.bytes, from, to) : part.read(in, from, to, depth);
    }

    private static void checkPart(String name, Layout<?, ?, ?> part, Object bytes, int from, int to, int depth) {
        try {
            part.check(bytes, from, to, depth);
        } catch (Fault fault) {
            throw fault.inMember(name);
        }
    }

    @Override
    public Map<K, V> view(Object bytes, int from, int to) {
        return new InPlace(new Elements(bytes, from, to, entrySize));
    }

    @Override
    public void write(Out out, Object[] stored, int depth) {
        int inner = deeper(depth);
        int start = out.at;
        int index = 0;
        try {
            for (; index < stored.length / 2; index++) {
                writeEntry(out, (K) stored[2 * index], (S) stored[2 * index + 1], inner);
            }
        } catch (Fault fault) {
            throw fault.inElement(index);
        }
        if (entrySize == VARIABLE) {
            out.table(start, index);
        }
    }

    private void writeEntry(Out out, K entryKey, S entryValue, int depth) {
        int start = out.at;
        String part = "value";
        try {
            if (valueFirst) {
                value.write(out, entryValue, depth);
            }
            part = "key";
            key.write(out, entryKey, depth);
            if (hasTable) {
                out.mark();
            }
            part = "value";
            if (!valueFirst) {
                value.write(out, entryValue, depth);
            }
        } catch (Fault fault) {
            throw fault.inMember(part);
        }
        if (hasTable) {
            out.table(start, 1);
        }
        if (entrySize == VARIABLE) {
            out.mark();
        }
    }

    @Override
    public void measure(Tally tally, Object[] stored) {
        int start = tally.size;
        for (int at = 0; at < stored.length; at += 2) {
            int entry = tally.size;
            key.measure(tally, (K) stored[at]);
            value.measure(tally, (S) stored[at + 1]);
            tally.table(entry, hasTable ? 1 : 0);
        }
        tally.table(start, entrySize == VARIABLE ? stored.length / 2 : 0);
    }

    @Override
    Object[] own(Object given) {
        checkClass(given);
        List<Map.Entry<K, Object>> entries = new ArrayList<>();
        ((Map<?, ?>) given).forEach((entryKey, entryValue) -> entries.add(
                new SimpleEntry<>(ownPart("key", key, entryKey, entries.size()), entryValue)));
        entries.sort(Map.Entry.comparingByKey(order));
        Object[] stored = new Object[2 * entries.size()];
        for (int index = 0; index < entries.size(); index++) {
            stored[2 * index] = entries.get(index).getKey();
            stored[2 * index + 1] = ownPart("value", value, entries.get(index).getValue(), index);
            if (index > 0 && stored[2 * index].equals(stored[2 * index - 2])) {
                throw Fault.expected("each key once", "one twice").inElement(index);
            }
        }
        return stored;
    }

    private static <P> P ownPart(String name, Layout<P, ?, ?> part, Object given, int index) {
        try {
            return part.own(given);
        } catch (Fault fault) {
            throw fault.inMember(name).inElement(index);
        }
    }

    @Override
    public Map<K, T> expose(Object[] stored) {
        return new Owned(stored);
    }

    @Override
    public boolean equal(Object[] left, Object[] right) {
        boolean same = left.length == right.length;
        for (int at = 0; same && at < left.length; at += 2) {
            same = left[at].equals(right[at]) && value.equal((S) left[at + 1], (S) right[at + 1]);
        }
        return same;
    }

    @Override
    public int hash(Object[] stored) {
        int hash = 0;
        for (int at = 0; at < stored.length; at += 2) {
            hash += key.hash((K) stored[at]) ^ value.hash((S) stored[at + 1]);
        }
        return hash;
    }

    @Override
    void show(StringBuilder text, Object[] stored) {
        text.append('{');
        for (int at = 0; at < stored.length; at += 2) {
            key.show(text.append(at == 0 ? "" : ", "), (K) stored[at]);
            value.show(text.append('='), (S) stored[at + 1]);
        }
        text.append('}');
    }

    private final class Owned extends OrderedMap<K, T> {
        private final Object[] stored;

        Owned(Object[] stored) {
            super(key.type, order);
            this.stored = stored;
        }

        @Override
        K key(int index) {
            return (K) stored[2 * index];
        }

        @Override
        T value(int index) {
            return value.expose((S) stored[2 * index + 1]);
        }

        @Override
        public int size() {
            return stored.length / 2;
        }
    }

    private final class InPlace extends OrderedMap<K, V> {
        private final Elements entries;

        InPlace(Elements entries) {
            super(key.type, order);
            this.entries = entries;
        }

        private int cut(int start, int end) {
            return hasTable ? Tables.end(entries.bytes, start, end, 1, 0) : start + firstSize;
        }

        @Override
        K key(int index) {
            int start = entries.start(index);
            int end = entries.end(index);
            int cut = cut(start, end);
            return valueFirst ? key.view(entries.bytes, cut, end) : key.view(entries.bytes, start, cut);
        }

        @Override
        V value(int index) {
            int start = entries.start(index);
            int end = entries.end(index);
            int cut = cut(start, end);
            return valueFirst
                    ? value.view(entries.bytes, start, cut)
                    : value.view(entries.bytes, cut, hasTable ? Tables.start(start, end, 1) : end);
        }

        @Override
        public int size() {
            return entries.count;
        }
    }
}
