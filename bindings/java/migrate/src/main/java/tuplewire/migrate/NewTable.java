package tuplewire.migrate;

import static tuplewire.migrate.TupleStep.isFixed;

import java.util.Arrays;
import java.util.List;
import tuplewire.internal.v1.Frame;
import tuplewire.internal.v1.Out;
import tuplewire.internal.v1.Tables;
import tuplewire.migrate.TupleStep.Origin;
import tuplewire.migrate.schema.Member;
import tuplewire.migrate.schema.Type;

/**
 * A shorter way for a small tuple whose reader only adds fields with no bytes, such as a null string
 * or an empty list. The fields are copied in one piece, and get a new table.
 */
final class NewTable {
    private final int fixedLength;
    private final int sentEntries;

    /** For each entry of the new table, how many of the sender's variable-size fields lie before that end. */
    private final int[] counts;

    private NewTable(Type sent, int[] counts) {
        fixedLength = sent.fixedLength();
        sentEntries = sent.variableCount() - 1;
        this.counts = counts;
    }

    /** Returns null if the sender has a fixed size, or more than its table changes. */
    static NewTable of(Type sent, List<Member> readFields, List<Origin> origins) {
        int[] counts = new int[readFields.size()];
        int readCount = 0;
        int sentCount = 0;
        int fixedEnd = 0;
        for (int index = 0; index < readFields.size(); index++) {
            Member copied = origins.get(index).copied();
            boolean isFixed = isFixed(readFields.get(index));
            int place = isFixed ? fixedEnd : sentCount;
            if (origins.get(index).hasNoBytes()) {
                counts[readCount++] = sentCount;
            } else if (copied == null || isFixed(copied) != isFixed || copied.place() != place) {
                return null;
            } else if (isFixed) {
                fixedEnd += copied.type().size();
            } else {
                counts[readCount++] = ++sentCount;
            }
        }
        boolean isWhole = fixedEnd == sent.fixedLength() && sentCount == sent.variableCount();
        return isWhole && sentCount > 0 ? new NewTable(sent, Arrays.copyOf(counts, readCount - 1)) : null;
    }

    /** Tells whether an entry has one byte after {@code length} bytes of fields. The sender's then has too. */
    boolean isNarrow(int length) {
        return Tables.shiftToWrite(length, counts.length) == 0;
    }

    /** Appends a narrow tuple. */
    void append(byte[] bytes, int from, int table, Out out) {
        int length = table - from;
        int at = out.room(length + counts.length);
        byte[] result = (byte[]) out.bytes();
        System.arraycopy(bytes, from, result, at, length);
        write(bytes, table, length, result, at + length);
    }

    /** Returns a blob of one tuple with no checksum as one of {@code fingerprint}, or null unless it is narrow. */
    byte[] copy(byte[] bytes, int from, int to, long fingerprint) {
        int table = to - sentEntries;
        int length = table - from - Frame.HEADER;
        if (length < fixedLength || !isNarrow(length)) {
            return null;
        }
        byte[] result = Arrays.copyOfRange(bytes, from, table + counts.length);
        write(bytes, table, length, result, table - from);
        Frame.relabel(result, fingerprint);
        return result;
    }

    /** Writes the table at {@code start}. The sender's entries are left for the reader's validator to check. */
    private void write(byte[] bytes, int table, int length, byte[] result, int start) {
        int at = start;
        for (int count : counts) {
            result[at++] = (byte) (count == 0 ? fixedLength : count > sentEntries ? length : bytes[table + count - 1]);
        }
    }
}
