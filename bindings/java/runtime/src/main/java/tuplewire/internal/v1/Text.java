package tuplewire.internal.v1;

/**
 * Values of {@code string}.
 *
 * <p>A validator that has several in a row tests them together with {@link Scan#isAscii}, and
 * passes the result as {@code ascii}. False only means that this text has yet to be tested.
 */
public final class Text {
    private Text() {}

    /** Joins the parts of a text that is too long for one constant of a class file. */
    public static String join(String... parts) {
        return String.join("", parts);
    }

    public static void check(Object bytes, int from, int to, boolean ascii) {
        if (!ascii && !Scan.isAscii(bytes, from, to)) {
            Utf8.check(bytes, from, to);
        }
    }

    public static void checkOptional(Object bytes, int from, int to, boolean ascii) {
        if (Optionals.check(bytes, from, to)) {
            check(bytes, from + 1, to, ascii);
        }
    }

    /** Validates a text and copies it. {@code bytes} is that of {@code in}, which the caller has at hand. */
    public static String read(In in, byte[] bytes, int from, int to) {
        return to - from <= Stage.SIZE ? readShort(in, bytes, from, to) : readLong(in, bytes, from, to);
    }

    private static String readShort(In in, byte[] bytes, int from, int to) {
        byte[] stage = in.stage;
        return (Stage.fill(stage, bytes, from, to) & Scan.HIGH_BITS) == 0
                ? ofAscii(stage, 0, to - from)
                : Utf8.decode(bytes, from, to, in.chars());
    }

    private static String readLong(In in, byte[] bytes, int from, int to) {
        return Scan.isLongAscii(bytes, from, to) ? ofAscii(bytes, from, to) : Utf8.decode(bytes, from, to, in.chars());
    }

    public static String readOptional(In in, byte[] bytes, int from, int to) {
        return Optionals.check(bytes, from, to) ? read(in, bytes, from + 1, to) : null;
    }

    /** Copies a text for a view. */
    static String view(Object bytes, int from, int to) {
        if (bytes instanceof byte[]) {
            return viewArray((byte[]) bytes, from, to);
        }
        // Readers count on the room of a header before a value.
        byte[] copy = Wire.copy(bytes, from - Frame.HEADER, to);
        return viewArray(copy, Frame.HEADER, copy.length);
    }

    private static String viewArray(byte[] bytes, int from, int to) {
        return Scan.isAscii(bytes, from, to) ? ofAscii(bytes, from, to) : Utf8.decode(bytes, from, to, Utf8.buffer());
    }

    // The constructor is deprecated because it decodes nothing, which is right for ASCII.
    @SuppressWarnings("deprecation")
    private static String ofAscii(byte[] bytes, int from, int to) {
        return new String(bytes, 0, from, to - from);
    }

    public static void write(Out out, String text) {
        if (out.bytes instanceof byte[]) {
            writeToArray(out, text);
            return;
        }
        // A string can be copied quickly only into an array.
        Out staged = out.staging();
        writeToArray(staged, text);
        out.put((byte[]) staged.bytes, Frame.HEADER, staged.at - Frame.HEADER);
    }

    // The method is deprecated because it drops each character's high byte, and here that is zero.
    @SuppressWarnings("deprecation")
    private static void writeToArray(Out out, String text) {
        int length = text.length();
        int start = out.room(length);
        if (isLatin1(text)) {
            byte[] bytes = (byte[]) out.bytes;
            text.getBytes(0, length, bytes, start);
            if (Scan.isAscii(bytes, start, start + length)) {
                return;
            }
        }
        encode(out, text, start);
    }

    public static void writeOptional(Out out, String text) {
        if (Optionals.write(out, text)) {
            write(out, text);
        }
    }

    /** For a string that the JVM stores in single bytes, its compiler removes this loop. */
    private static boolean isLatin1(String text) {
        for (int index = 0; index < text.length(); index++) {
            if (text.charAt(index) > 0xFF) {
                return false;
            }
        }
        return true;
    }

    private static void encode(Out out, String text, int start) {
        out.at = start;
        // A character takes at most three bytes, so the exact size is seldom needed.
        boolean isRoomy = out.hasRoom(3L * text.length() + Utf8.SLACK);
        if (!isRoomy) {
            out.reserve(Utf8.size(text));
        }
        out.at = Utf8.encode(text, (byte[]) out.bytes, start, isRoomy && out.isOurs);
    }

    /** Compares as the strings' UTF-8 bytes do, where {@link String#compareTo} goes by UTF-16 units. */
    static int compare(String left, String right) {
        int shared = Math.min(left.length(), right.length());
        for (int index = 0; index < shared; index++) {
            if (left.charAt(index) != right.charAt(index)) {
                return rank(left.charAt(index)) - rank(right.charAt(index));
            }
        }
        return left.length() - right.length();
    }

    private static int rank(char unit) {
        return Character.isSurrogate(unit) ? unit + 0x10000 : unit;
    }
}
