package tuplewire.internal.v1;

/**
 * An enum, which starts with the index of a variant.
 *
 * @param <T> the generated class
 * @param <V> its view
 */
public abstract class VariantLayout<T, V> extends NamedLayout<T, V> {
    final int indexSize;

    VariantLayout(Identity identity, boolean hasPayloads) {
        super(identity, hasPayloads ? VARIABLE : indexSize(identity.names.length), false);
        indexSize = indexSize(identity.names.length);
    }

    private static int indexSize(int count) {
        return count > 256 ? 2 : 1;
    }

    /** Returns the variant of a valid value. */
    public final int index(Object bytes, int from) {
        return indexSize == 1 ? Wire.u8(bytes, from) : Wire.u16(bytes, from);
    }

    final int checkIndex(Object bytes, int from) {
        return checkAmong(bytes, from, names.length);
    }

    /** Returns the variant of a value whose type has {@code count}, having checked it. */
    static int checkAmong(Object bytes, int from, int count) {
        int index = indexSize(count) == 1 ? Wire.u8(bytes, from) : Wire.u16(bytes, from);
        if (index >= count) {
            throw Fault.expected(from, "a variant's index below " + count, index);
        }
        return index;
    }

    final void putIndex(Object bytes, int at, int index) {
        if (indexSize == 1) {
            Wire.putI8(bytes, at, (byte) index);
        } else {
            Wire.putI16(bytes, at, (short) index);
        }
    }
}
