package tuplewire.internal.v1;

/**
 * The bytes that are being unpacked, and a count of the objects that they may still become.
 *
 * <p>A tuple that holds only another tuple takes no byte of its own. Without the count, a schema of
 * many such levels would let a small blob fill the heap.
 */
public final class In {
    private static final long FREE_OBJECTS = 1 << 20;
    private static final long OBJECTS_PER_BYTE = 2;

    public final byte[] bytes;

    /** Where {@link Stage} puts a short range. */
    final byte[] stage = new byte[Stage.SIZE];

    private char[] chars;
    private long objectsLeft;

    /** Takes an array in which a value has {@code size} bytes. */
    In(byte[] bytes, int size) {
        this.bytes = bytes;
        objectsLeft = FREE_OBJECTS + OBJECTS_PER_BYTE * size;
    }

    /** Counts a tuple, list, map or payload at index {@code at}, and returns the depth that is left inside it. */
    public int enter(int depth, int at) {
        if (--objectsLeft < 0) {
            throw tooManyObjects();
        }
        return Layout.deeper(depth, at);
    }

    /** Returns {@link Utf8#buffer}, which is looked up only once. */
    char[] chars() {
        if (chars == null) {
            chars = Utf8.buffer();
        }
        return chars;
    }

    private static Fault tooManyObjects() {
        return new Fault("a copy would have more than " + FREE_OBJECTS + " tuples, lists, maps and payloads, and "
                + OBJECTS_PER_BYTE + " more for each byte; a view reads any number");
    }
}
