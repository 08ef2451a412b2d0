package tuplewire.internal.v1;

/**
 * Tables of ends, in tuples and lists.
 *
 * <p>An entry has {@code 1 << shift} bytes. A tuple's table has {@code count} entries, which is one
 * less than it has variable fields. All results are indexes of {@code bytes}.
 */
public final class Tables {
    private Tables() {}

    /** The writer's rule, for {@code count} entries after {@code content} bytes. */
    public static int shiftToWrite(int content, int count) {
        long size = (long) content + count;
        return size <= 0xFF ? 0 : size + count <= 0xFFFF ? 1 : 2;
    }

    /** The reader's rule. */
    public static int shift(int from, int to) {
        int size = to - from;
        return size <= 0xFF ? 0 : size <= 0xFFFF ? 1 : 2;
    }

    /** Returns an entry, which is negative if it is too great for any array. */
    public static int entry(Object bytes, int at, int shift) {
        return shift == 0 ? Wire.u8(bytes, at) : shift == 1 ? Wire.u16(bytes, at) : Wire.i32(bytes, at);
    }

    /** Returns where a valid tuple's table starts, and so where its last field ends. */
    public static int start(int from, int to, int count) {
        return to - (count << shift(from, to));
    }

    /** Returns where variable field {@code index} of a valid tuple ends, if it is not the last. */
    public static int end(Object bytes, int from, int to, int count, int index) {
        int shift = shift(from, to);
        return from + entry(bytes, to - (count - index << shift), shift);
    }

    /** Returns where a tuple's table starts, having checked that it follows {@code fixed} bytes. */
    public static int checkStart(int from, int to, int fixed, int count) {
        int shift = shift(from, to);
        int table = to - (count << shift);
        if (table - from < fixed) {
            throw tooShort(from, to, fixed + count);
        }
        if (count != 0) {
            checkWidth(from, to, table, shift);
        }
        return table;
    }

    /** As {@link #end}, having checked that the field ends between {@code start} and the table. */
    public static int checkEnd(Object bytes, int from, int to, int count, int index, int start) {
        int shift = shift(from, to);
        return checkEntry(bytes, to - (count - index << shift), shift, from, start, to - (count << shift));
    }

    /** Returns the end that the entry {@code at} gives, which must be from {@code start} to {@code table}. */
    public static int checkEntry(Object bytes, int at, int shift, int from, int start, int table) {
        // A sum that wraps is negative, and so is refused.
        int end = from + entry(bytes, at, shift);
        if (end < start || end > table) {
            throw outside(at, start - from, table - from, end - from);
        }
        return end;
    }

    /** Returns where the table of a list of variable elements starts, having checked that it is whole. */
    public static int checkOfList(Object bytes, int from, int to) {
        if (from == to) {
            return to;
        }
        int shift = shift(from, to);
        int last = to - (1 << shift);
        int content = entry(bytes, last, shift);
        if (content < 0 || content > last - from || (last - from - content & (1 << shift) - 1) != 0) {
            throw Fault.expected(
                    last, "the last entry to be the start of a table", Integer.toUnsignedLong(content));
        }
        checkWidth(from, to, from + content, shift);
        return from + content;
    }

    private static void checkWidth(int from, int to, int table, int shift) {
        if (shift != 0 && shiftToWrite(table - from, to - table >> shift) != shift) {
            throw new Fault(from, "the table of this " + (to - from) + "-byte value is wider than it needs to be");
        }
    }

    private static Fault tooShort(int from, int to, int least) {
        return Fault.expected(
                from, "the fixed-size fields and a table, " + least + " bytes or more", to - from + " bytes");
    }

    private static Fault outside(int at, int least, int most, int found) {
        return Fault.expected(
                at, "the table to give an end from " + least + " to " + most, Integer.toUnsignedLong(found));
    }
}
