package tuplewire;

import java.util.List;
import tuplewire.internal.v1.PackedList;

/**
 * An immutable list of {@code float} values that does not box them.
 *
 * <p>It stands for a list or array of {@code f32}.
 */
public interface FloatList extends List<Float> {
    /** Returns a copy of {@code values}. */
    static FloatList of(float... values) {
        return PackedList.copyOf(values);
    }

    /** Returns the element at {@code index}. */
    float getFloat(int index);

    /** Returns the elements in a new array. */
    float[] toFloatArray();
}
