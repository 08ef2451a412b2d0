package tuplewire;

import java.util.List;
import tuplewire.internal.v1.PackedList;

/**
 * An immutable list of {@code boolean} values that does not box them.
 *
 * <p>It stands for a list or array of {@code bool}.
 */
public interface BooleanList extends List<Boolean> {
    /** Returns a copy of {@code values}. */
    static BooleanList of(boolean... values) {
        return PackedList.copyOf(values);
    }

    /** Returns the element at {@code index}. */
    boolean getBoolean(int index);

    /** Returns the elements in a new array. */
    boolean[] toBooleanArray();
}
