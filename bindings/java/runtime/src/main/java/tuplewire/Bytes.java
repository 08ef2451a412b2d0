package tuplewire;

import java.nio.ByteBuffer;
import java.util.List;
import tuplewire.internal.v1.PackedList;

/**
 * An immutable list of {@code byte} values that does not box them.
 *
 * <p>It stands for {@code bytes}, and a list or array of {@code i8}.
 */
public interface Bytes extends List<Byte> {
    /** Returns a copy of {@code values}. */
    static Bytes of(byte... values) {
        return PackedList.copyOf(values);
    }

    /** Returns the element at {@code index}. */
    byte getByte(int index);

    /** Returns the elements in a new array. */
    byte[] toByteArray();

    /** Returns a read-only buffer over the bytes, without copying them. */
    ByteBuffer asByteBuffer();
}
