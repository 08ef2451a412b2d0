package tuplewire.internal.v1;

/**
 * Moves a short range to the start of a spare array, on its way into a string or an array of its own.
 *
 * <p>From the start of an array, the JVM copies whole words. From anywhere else, it ends with a branch
 * for each low bit of the length, and the wrong guesses cost more than this second copy.
 */
final class Stage {
    /** The longest range, and the size of the array. */
    static final int SIZE = 32;

    private Stage() {}

    /** Moves a range, and returns a word whose bytes together have the bits of all its bytes. */
    static long fill(byte[] stage, byte[] bytes, int from, int to) {
        if (to - from <= 16) {
            return fillEnd(stage, 0, bytes, from, to);
        }
        long first = Wire.i64(bytes, from);
        long second = Wire.i64(bytes, from + 8);
        long rest = fillEnd(stage, 16, bytes, from + 16, to);
        Wire.putI64(stage, 8, second);
        Wire.putI64(stage, 0, first);
        return first | second | rest;
    }

    /** Moves up to 16 bytes to {@code at}, with no branch. */
    private static long fillEnd(byte[] stage, int at, byte[] bytes, int from, int to) {
        // The two words overlap, and may start in the header, as those of `Scan` do.
        int start = Math.min(from, to - 8);
        int before = (from - start) * 4;
        long first = Wire.i64(bytes, start) >>> before >>> before;
        long last = Wire.i64(bytes, to - 8);
        Wire.putI64(stage, at + 8, last >>> 8 * (16 - (to - from)));
        Wire.putI64(stage, at, first);
        return first | last >>> before >>> before;
    }
}
