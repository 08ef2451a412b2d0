package tuplewire.internal.v1;

/**
 * Finds and checks the place of each element of a list that is being unpacked, and collects the copies.
 *
 * <p>The loop is the caller's. Generated code has one for each type of tuple, so that the JVM can
 * inline the reading of an element.
 */
public final class ListReader {
    private static final Object[] EMPTY = {};

    public final Object[] values;

    /** The range of the element that {@link #next} found. */
    public int start;

    public int end;

    private final byte[] bytes;
    private final int from;
    private final int to;
    private final int size;
    private final int table;
    private final int shift;

    /** The next entry of the table. */
    private int entry;

    private int index;

    /** Takes a list whose elements have {@code size} bytes, which is 0 unless it is fixed. */
    public ListReader(In in, int from, int to, int size) {
        bytes = in.bytes;
        this.from = from;
        this.to = to;
        this.size = size;
        shift = Tables.shift(from, to);
        table = size == Layout.VARIABLE ? Tables.checkOfList(bytes, from, to) : to;
        int count = size == Layout.VARIABLE ? to - table >> shift : Elements.checkCount(from, to, size);
        values = from == to ? EMPTY : new Object[count];
        entry = table;
        end = from;
    }

    /** Moves to the next element, unless there is none. */
    public boolean next() {
        start = end;
        if (size != Layout.VARIABLE) {
            end += size;
            return start != to;
        } else if (entry >= to) {
            return false;
        }
        end = Tables.checkEntry(bytes, entry, shift, from, start, table);
        entry += 1 << shift;
        return true;
    }

    public void add(Object value) {
        values[index++] = value;
    }
}
