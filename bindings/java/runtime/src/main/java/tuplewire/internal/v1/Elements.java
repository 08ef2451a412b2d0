package tuplewire.internal.v1;

/** Where the elements of a list, or the entries of a map, lie. */
final class Elements {
    final byte[] bytes;
    final int count;

    private final int from;

    /** The size of each element, if it is fixed. */
    private final int size;

    private final int table;
    private final int shift;

    /** Finds the elements of a valid list. */
    Elements(byte[] bytes, int from, int to, int size) {
        this(bytes, from, to, size, size == Layout.VARIABLE ? Tables.ofList(bytes, from, to) : to);
    }

    private Elements(byte[] bytes, int from, int to, int size, int table) {
        this.bytes = bytes;
        this.from = from;
        this.size = size;
        this.table = table;
        shift = Tables.shift(from, to);
        count = size == Layout.VARIABLE ? to - table >> shift : (to - from) / size;
    }

    /** Finds the elements of any bytes. Their ends must then be taken from {@link #checkEnd}. */
    static Elements check(byte[] bytes, int from, int to, int size) {
        int table = size == Layout.VARIABLE ? Tables.checkOfList(bytes, from, to) : checkWhole(from, to, size);
        return new Elements(bytes, from, to, size, table);
    }

    /** Returns {@code to}, having checked that the range is a whole number of elements. */
    static int checkWhole(int from, int to, int size) {
        if ((to - from) % size != 0) {
            throw Fault.expected(from, "whole elements of " + size + " bytes", to - from + " bytes");
        }
        return to;
    }

    /** Refuses an array that has not {@code length} elements. A list, whose length is 0, has any number. */
    static void checkLength(int length, int found) {
        if (length != 0 && found != length) {
            throw Fault.expected(length + " elements", found);
        }
    }

    /** Tells whether all the elements together are ASCII. */
    boolean areAscii() {
        return Text.isAscii(bytes, from, table);
    }

    int start(int index) {
        return index == 0 ? from : end(index - 1);
    }

    int end(int index) {
        return from + (size == Layout.VARIABLE ? Tables.entry(bytes, table + (index << shift), shift) : (index + 1) * size);
    }

    int checkEnd(int index, int start) {
        return size == Layout.VARIABLE
                ? Tables.checkEntry(bytes, table + (index << shift), shift, from, start, table)
                : start + size;
    }
}
