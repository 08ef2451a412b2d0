package tuplewire.internal.v1;

/**
 * The presence byte of {@code T?}. Each method tells whether a T follows it.
 *
 * <p>An optional scalar has a fixed {@code size}, which includes that byte, and its null is all
 * zeros. Any other null has no bytes.
 */
public final class Optionals {
    private static final byte PRESENT = 1;

    private Optionals() {}

    public static boolean checkScalar(Object bytes, int at, int size) {
        if (damage(bytes, at, size) != 0) {
            throw damaged(bytes, at);
        }
        return Wire.i8(bytes, at) != 0;
    }

    /** Returns 0 if an optional scalar is present or all zeros. It has no branch on which it is. */
    static long damage(Object bytes, int at, int size) {
        long presence = Wire.u8(bytes, at);
        long rest = size <= 9
                ? Scan.lastBytes(bytes, at + size, size - 1)
                : Wire.i64(bytes, at + 1) | Wire.i64(bytes, at + 9);
        return presence >> 1 | rest & presence - 1;
    }

    /** Tells whether each of the optional scalars in a range is present or all zeros. */
    static boolean areScalars(Object bytes, int from, int to, int size) {
        // The JVM unrolls a loop only if its step is a constant.
        switch (size) {
            case 2:
                return areNarrow(bytes, from, to, 2, 8, 0x0001_0001_0001_0001L);
            case 3:
                return areNarrow(bytes, from, to, 3, 6, 0x0000_0100_0001_0000L);
            case 5:
                return areNarrow(bytes, from, to, 5, 5, 0x0000_0000_0100_0000L);
            default:
                long damage = 0;
                for (int at = from; at < to; at += 9) {
                    damage |= damage(bytes, at, 9);
                }
                return damage == 0;
        }
    }

    /** Tests the {@code step} bytes at the top of a word at once. {@code presences} has their presence bits. */
    private static boolean areNarrow(Object bytes, int from, int to, int size, int step, long presences) {
        // Multiplying by this turns a presence bit into all the bits that its element may have.
        long spread = (1L << 8 * size) - 1 - 0xFE;
        long damage = 0;
        int at = from + step - 8;
        for (; at <= to - 8; at += step) {
            long word = Wire.i64(bytes, at);
            damage |= word & ~((word & presences) * spread);
        }
        int left = to - (at + 8 - step);
        long word = Scan.lastBytes(bytes, to, left) << 8 * (8 - step);
        return (damage | word & ~((word & presences) * spread)) >>> 8 * (8 - step) == 0;
    }

    private static Fault damaged(Object bytes, int at) {
        return Wire.u8(bytes, at) == 0
                ? Fault.expected(at, "a null to be all zeros", "other bytes")
                : Fault.expected(at, "the presence byte 1", Wire.u8(bytes, at));
    }

    public static boolean check(Object bytes, int from, int to) {
        if (from == to) {
            return false;
        } else if (Wire.i8(bytes, from) != PRESENT) {
            throw Fault.expected(from, "the presence byte 1", Wire.u8(bytes, from));
        }
        return true;
    }

    /** As {@link #check(Object, int, int)}, for a T that is no scalar and has {@code innerSize} bytes. */
    public static boolean check(Object bytes, int from, int to, int innerSize) {
        boolean present = check(bytes, from, to);
        if (present) {
            Layout.checkSize(from + 1, to, innerSize);
        }
        return present;
    }

    public static boolean putScalar(Object bytes, int at, int size, Object value) {
        if (value == null) {
            putZeros(bytes, at, size);
            return false;
        }
        Wire.putI8(bytes, at, PRESENT);
        return true;
    }

    static void putZeros(Object bytes, int at, int length) {
        for (int index = 0; index < length; index++) {
            Wire.putI8(bytes, at + index, (byte) 0);
        }
    }

    public static boolean write(Out out, Object value) {
        if (value == null) {
            return false;
        }
        out.i8(PRESENT);
        return true;
    }
}
