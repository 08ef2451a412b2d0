package tuplewire;

import java.util.List;
import tuplewire.internal.v1.PackedList;

/**
 * An immutable list of {@code double} values that does not box them.
 *
 * <p>It stands for a list or array of {@code f64}.
 */
public interface DoubleList extends List<Double> {
    /** Returns a copy of {@code values}. */
    static DoubleList of(double... values) {
        return PackedList.copyOf(values);
    }

    /** Returns the element at {@code index}. */
    double getDouble(int index);

    /** Returns the elements in a new array. */
    double[] toDoubleArray();
}
