package tuplewire;

import java.util.List;
import tuplewire.internal.v1.PackedList;

/**
 * An immutable list of {@code long} values that does not box them.
 *
 * <p>It stands for a list or array of {@code u32}, {@code u64} or {@code i64}.
 */
public interface LongList extends List<Long> {
    /** Returns a copy of {@code values}. */
    static LongList of(long... values) {
        return PackedList.copyOf(values);
    }

    /** Returns the element at {@code index}. */
    long getLong(int index);

    /** Returns the elements in a new array. */
    long[] toLongArray();
}
