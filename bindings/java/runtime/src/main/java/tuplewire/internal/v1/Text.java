package tuplewire.internal.v1;

import java.nio.charset.StandardCharsets;

/** Strict UTF-8. The JDK's own conversions replace what is malformed, so they get only sound text. */
public final class Text {
    private static final long HIGH_BITS = 0x8080_8080_8080_8080L;

    private Text() {}

    /** Joins the parts of a text that is too long for one constant of a class file. */
    public static String join(String... parts) {
        return String.join("", parts);
    }

    /** Tells whether a range is ASCII. It may load the 8 bytes before it, which a header provides. */
    public static boolean isAscii(byte[] bytes, int from, int to) {
        if (to - from > 16) {
            return isLongAscii(bytes, from, to);
        }
        // The words overlap, so that no branch depends on a length, which could not be predicted.
        int start = Math.min(from, to - 8);
        int before = (from - start) * 4;
        return ((Wire.i64(bytes, start) | Wire.i64(bytes, to - 8)) >>> before >>> before & HIGH_BITS) == 0;
    }

    private static boolean isLongAscii(byte[] bytes, int from, int to) {
        long bits = twoWords(bytes, from) | twoWords(bytes, to - 16);
        for (int at = from + 16; at < to - 16; at += 16) {
            bits |= twoWords(bytes, at);
        }
        return (bits & HIGH_BITS) == 0;
    }

    private static long twoWords(byte[] bytes, int at) {
        return Wire.i64(bytes, at) | Wire.i64(bytes, at + 8);
    }

    /** Checks a {@code string}, which is already known to be sound if {@code ascii} is true. */
    public static void check(byte[] bytes, int from, int to, boolean ascii) {
        if (!ascii && !isAscii(bytes, from, to)) {
            checkBeyondAscii(bytes, from, to);
        }
    }

    /** As {@link #check}, for a {@code string?}. */
    public static void checkOptional(byte[] bytes, int from, int to, boolean ascii) {
        if (OptionalLayout.checkPresence(bytes, from, to)) {
            check(bytes, from + 1, to, ascii);
        }
    }

    private static void checkBeyondAscii(byte[] bytes, int from, int to) {
        int at = from;
        while (at < to) {
            if (bytes[at] >= 0) {
                at += to - at >= 8 && (Wire.i64(bytes, at) & HIGH_BITS) == 0 ? 8 : 1;
                continue;
            }
            int lead = bytes[at] & 0xFF;
            int length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
            // The second byte's range rules out overlong forms, surrogates and all above U+10FFFF.
            int least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
            int most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
            if (lead < 0xC2
                    || lead > 0xF4
                    || length > to - at
                    || (bytes[at + 1] & 0xFF) < least
                    || (bytes[at + 1] & 0xFF) > most
                    || length > 2 && !(continues(bytes[at + 2]) && continues(bytes[at + length - 1]))) {
                throw Fault.expected(at, "UTF-8", String.format("the byte %02x", lead));
            }
            at += length;
        }
    }

    private static boolean continues(byte next) {
        return (next & 0xC0) == 0x80;
    }

    // The first constructor is deprecated because it decodes nothing, which is right for ASCII.
    @SuppressWarnings("deprecation")
    static String read(byte[] bytes, int from, int to) {
        return isAscii(bytes, from, to)
                ? new String(bytes, 0, from, to - from)
                : new String(bytes, from, to - from, StandardCharsets.UTF_8);
    }

    // The method is deprecated because it drops each character's high byte, and here that is zero.
    @SuppressWarnings("deprecation")
    static void write(Out out, String text) {
        int length = text.length();
        int start = out.room(length);
        if (isLatin1(text)) {
            text.getBytes(0, length, out.bytes, start);
            if (isAscii(out.bytes, start, start + length)) {
                return;
            }
        }
        out.at = start;
        writeBeyondAscii(out, text);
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

    private static void writeBeyondAscii(Out out, String text) {
        for (int index = 0; index < text.length(); index++) {
            if (Character.isSurrogate(text.charAt(index))) {
                if (text.codePointAt(index) <= Character.MAX_VALUE) {
                    throw Fault.expected("Unicode text", "a lone surrogate at index " + index);
                }
                index++;
            }
        }
        byte[] encoded = text.getBytes(StandardCharsets.UTF_8);
        out.put(encoded, 0, encoded.length);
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
