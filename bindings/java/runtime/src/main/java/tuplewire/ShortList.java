package tuplewire;

import java.util.List;
import tuplewire.internal.v1.PackedList;

/**
 * An immutable list of {@code short} values that does not box them.
 *
 * <p>It stands for a list or array of {@code u8} or {@code i16}.
 */
public interface ShortList extends List<Short> {
    /** Returns a copy of {@code values}. */
    static ShortList of(short... values) {
        return PackedList.copyOf(values);
    }

    /** Returns the element at {@code index}. */
    short getShort(int index);

    /** Returns the elements in a new array. */
    short[] toShortArray();
}
