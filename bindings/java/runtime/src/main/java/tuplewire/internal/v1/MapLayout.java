package tuplewire.internal.v1;

import java.util.AbstractMap.SimpleEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * {@code map<K,V>}, a list of {@code tuple { key: K, value: V }} with ascending keys.
 *
 * <p>An entry has two parts, which meet at its <em>cut</em>. The key is the first, unless only the
 * value has a fixed size. If neither has, a table of one entry follows them.
 */
final class MapLayout<K, T, V> extends Layout<Map<K, T>, Map<K, V>> {
    private final KeyLayout<K> key;
    private final Layout<T, V> value;
    private final boolean valueFirst;
    private final boolean hasTable;
    private final int firstSize;
    private final int entrySize;

    MapLayout(KeyLayout<K> key, Layout<T, V> value) {
        super(Map.class, VARIABLE, false);
        this.key = key;
        this.value = value;
        valueFirst = key.size == VARIABLE && value.size != VARIABLE;
        hasTable = key.size == VARIABLE && value.size == VARIABLE;
        firstSize = valueFirst ? value.size : key.size;
        entrySize = key.size == VARIABLE || value.size == VARIABLE ? VARIABLE : key.size + value.size;
    }

    @Override
    public void check(byte[] bytes, int from, int to, int depth) {
        int inner = deeper(depth, from);
        Elements entries = Elements.check(bytes, from, to, entrySize);
        // A short entry's table is a byte below 128, so one test usually covers a map of texts.
        boolean sound = hasTable && value instanceof StringLayout && entries.areAscii();
        int index = 0;
        try {
            for (int start = from, lastFrom = 0, lastTo = 0; index < entries.count; index++) {
                int end = entries.checkEnd(index, start);
                int stop = Tables.checkStart(start, end, firstSize, hasTable ? 1 : 0);
                int cut = hasTable ? Tables.checkEnd(bytes, start, end, 1, 0, start) : start + firstSize;
                int keyFrom = valueFirst ? cut : start;
                int keyTo = valueFirst ? stop : cut;
                if (!sound) {
                    checkPart("key", key, bytes, keyFrom, keyTo, inner);
                    checkPart("value", value, bytes, valueFirst ? start : cut, valueFirst ? cut : stop, inner);
                }
                if (index > 0 && key.compare(bytes, lastFrom, lastTo, keyFrom, keyTo) >= 0) {
                    throw Fault.expected(keyFrom, "a key above the one before", "one that is not");
                }
                lastFrom = keyFrom;
                lastTo = keyTo;
                start = end;
            }
        } catch (Fault fault) {
            throw fault.inElement(index);
        }
    }

    private static void checkPart(String name, Layout<?, ?> part, byte[] bytes, int from, int to, int depth) {
        try {
            part.check(bytes, from, to, depth);
        } catch (Fault fault) {
            throw fault.inMember(name);
        }
    }

    private int cut(byte[] bytes, int start, int end) {
        return hasTable ? Tables.end(bytes, start, end, 1, 0) : start + firstSize;
    }

    private K readKey(byte[] bytes, int start, int end) {
        int cut = cut(bytes, start, end);
        return key.read(bytes, valueFirst ? cut : start, valueFirst ? end : cut);
    }

    private int valueFrom(byte[] bytes, int start, int end) {
        return valueFirst ? start : cut(bytes, start, end);
    }

    private int valueTo(int start, int end) {
        return valueFirst ? start + firstSize : hasTable ? Tables.start(start, end, 1) : end;
    }

    @Override
    public Map<K, T> read(byte[] bytes, int from, int to) {
        Elements entries = new Elements(bytes, from, to, entrySize);
        Object[] keys = new Object[entries.count];
        Object[] values = new Object[entries.count];
        for (int index = 0, start = from; index < keys.length; index++) {
            int end = entries.end(index);
            keys[index] = readKey(bytes, start, end);
            values[index] = value.read(bytes, valueFrom(bytes, start, end), valueTo(start, end));
            start = end;
        }
        return new Owned<>(key, keys, values);
    }

    @Override
    public Map<K, V> view(byte[] bytes, int from, int to) {
        return new InPlace(new Elements(bytes, from, to, entrySize));
    }

    @Override
    public void write(Out out, Map<K, T> given, int depth) {
        Owned<K, T> map = (Owned<K, T>) given;
        int inner = deeper(depth);
        int start = out.at;
        int index = 0;
        try {
            for (; index < map.size(); index++) {
                writeEntry(out, map.key(index), map.value(index), inner);
            }
        } catch (Fault fault) {
            throw fault.inElement(index);
        }
        if (entrySize == VARIABLE) {
            out.table(start, index);
        }
    }

    private void writeEntry(Out out, K entryKey, T entryValue, int depth) {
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
    Map<K, T> own(Object given) {
        List<Map.Entry<K, Object>> entries = new ArrayList<>();
        super.own(given).forEach((entryKey, entryValue) -> entries.add(
                new SimpleEntry<>(ownPart("key", key, entryKey, entries.size()), entryValue)));
        entries.sort(Map.Entry.comparingByKey(key));
        Object[] keys = new Object[entries.size()];
        Object[] values = new Object[entries.size()];
        for (int index = 0; index < keys.length; index++) {
            keys[index] = entries.get(index).getKey();
            values[index] = ownPart("value", value, entries.get(index).getValue(), index);
            if (index > 0 && keys[index].equals(keys[index - 1])) {
                throw Fault.expected("each key once", "one twice").inElement(index);
            }
        }
        return new Owned<>(key, keys, values);
    }

    private static <P> P ownPart(String name, Layout<P, ?> part, Object given, int index) {
        try {
            return part.own(given);
        } catch (Fault fault) {
            throw fault.inMember(name).inElement(index);
        }
    }

    @Override
    public int hash(Map<K, T> given) {
        Owned<K, T> map = (Owned<K, T>) given;
        int hash = 0;
        for (int index = 0; index < map.size(); index++) {
            hash += key.hash(map.key(index)) ^ value.hash(map.value(index));
        }
        return hash;
    }

    @Override
    void show(StringBuilder text, Object given) {
        Owned<?, ?> map = (Owned<?, ?>) given;
        text.append('{');
        for (int index = 0; index < map.size(); index++) {
            key.show(text.append(index == 0 ? "" : ", "), map.key(index));
            value.show(text.append('='), map.value(index));
        }
        text.append('}');
    }

    @SuppressWarnings("unchecked")
    private static final class Owned<K, T> extends OrderedMap<K, T> {
        private final Object[] keys;
        private final Object[] values;

        Owned(KeyLayout<K> order, Object[] keys, Object[] values) {
            super(order);
            this.keys = keys;
            this.values = values;
        }

        @Override
        K key(int index) {
            return (K) keys[index];
        }

        @Override
        T value(int index) {
            return (T) values[index];
        }

        @Override
        public int size() {
            return keys.length;
        }
    }

    private final class InPlace extends OrderedMap<K, V> {
        private final Elements entries;

        InPlace(Elements entries) {
            super(key);
            this.entries = entries;
        }

        @Override
        K key(int index) {
            return readKey(entries.bytes, entries.start(index), entries.end(index));
        }

        @Override
        V value(int index) {
            int start = entries.start(index);
            int end = entries.end(index);
            return value.view(entries.bytes, valueFrom(entries.bytes, start, end), valueTo(start, end));
        }

        @Override
        public int size() {
            return entries.count;
        }
    }
}
