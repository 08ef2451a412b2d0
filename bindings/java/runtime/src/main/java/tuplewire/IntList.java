package tuplewire;

import java.util.List;
import tuplewire.internal.v1.PackedList;

/**
 * An immutable list of {@code int} values that does not box them.
 *
 * <p>It stands for a list or array of {@code u16} or {@code i32}.
 */
public interface IntList extends List<Integer> {
    /** Returns a copy of {@code values}. */
    static IntList of(int... values) {
        return PackedList.copyOf(values);
    }

    /** Returns the element at {@code index}. */
    int getInt(int index);

    /** Returns the elements in a new array. */
    int[] toIntArray();
}
