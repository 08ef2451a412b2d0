package tuplewire.internal.v1;

/**
 * Tests of many bytes, eight at a time.
 *
 * <p>They may load the 8 bytes before a range, which a blob's header provides. Their words overlap,
 * so that few branches depend on a length, which the processor could not predict.
 */
public final class Scan {
    static final long LOW_BITS = 0x0101_0101_0101_0101L;
    static final long HIGH_BITS = 0x8080_8080_8080_8080L;

    private Scan() {}

    /** Tells whether a range is ASCII. */
    public static boolean isAscii(Object bytes, int from, int to) {
        if (to - from > 16) {
            return isLongAscii(bytes, from, to);
        }
        int start = Math.min(from, to - 8);
        int before = (from - start) * 4;
        return ((Wire.i64(bytes, start) | Wire.i64(bytes, to - 8)) >>> before >>> before & HIGH_BITS) == 0;
    }

    /** As {@link #isAscii}, for more than 16 bytes. */
    static boolean isLongAscii(Object bytes, int from, int to) {
        long bits = twoWords(bytes, to - 16);
        int at = from;
        do {
            bits |= twoWords(bytes, at);
            at += 16;
        } while ((bits & HIGH_BITS) == 0 && at < to - 16);
        return (bits & HIGH_BITS) == 0;
    }

    private static long twoWords(Object bytes, int at) {
        return Wire.i64(bytes, at) | Wire.i64(bytes, at + 8);
    }

    /** Tells whether every byte of a range is below {@code bound}, which is at most 128. */
    static boolean areBelow(Object bytes, int from, int to, int bound) {
        // Adding this sets the high bit of each byte that has reached the bound.
        long gap = (128 - bound) * LOW_BITS;
        long word = lastBytes(bytes, to, Math.min(to - from, 8));
        long bits = word | word + gap;
        for (int at = from; at < to - 8; at += 8) {
            word = Wire.i64(bytes, at);
            bits |= word | word + gap;
        }
        return (bits & HIGH_BITS) == 0;
    }

    /** Returns the {@code count} bytes before {@code to}, from none to 8, as an unsigned number. */
    static long lastBytes(Object bytes, int to, int count) {
        // Java cannot shift by 64 bits in one step.
        int half = (8 - count) * 4;
        return Wire.i64(bytes, to - 8) >>> half >>> half;
    }
}
