package tuplewire.internal.v1;

import java.util.Arrays;

/**
 * Strict UTF-8, for text beyond ASCII.
 *
 * <p>The JDK's own conversions replace what is malformed, so they would need a second pass.
 */
final class Utf8 {
    // The states of the validator. Each is the place of its next state in a row of STEPS, and the
    // state 0 is failure, which no byte leaves. The last four follow leads that narrow the next
    // byte, to rule out overlong forms, surrogates and all above U+10FFFF.
    private static final int WHOLE = 6;
    private static final int ONE_MORE = 12;
    private static final int TWO_MORE = 18;
    private static final int THREE_MORE = 24;
    private static final int AFTER_E0 = 30;
    private static final int AFTER_ED = 36;
    private static final int AFTER_F0 = 42;
    private static final int AFTER_F4 = 48;

    /** For each byte, the next state of every state. A step is then one shift, and has no branch. */
    private static final long[] STEPS = new long[256];

    /**
     * For each 64 characters in a row, the bytes that their encodings share, as a little-endian number.
     * Its top byte is the shift that puts a character's low six bits into its last byte. So text that
     * changes between scripts is encoded with no branch for the processor to guess.
     */
    private static final int[] LEADS = new int[1024];

    /** It is no encoding, and has the shift of two bytes, which is half of a pair. */
    private static final int SURROGATE = 8 << 24 | 0xFF_FFFF;

    /** The decoder and the encoder may touch this many bytes or characters after a text. */
    static final int SLACK = 7;

    /** The characters that a thread's buffer holds. */
    private static final int BUFFERED = 1024;

    private static final ThreadLocal<char[]> CHARS = ThreadLocal.withInitial(() -> new char[BUFFERED]);

    static {
        step(WHOLE, 0x00, 0x7F, WHOLE);
        step(WHOLE, 0xC2, 0xDF, ONE_MORE);
        step(WHOLE, 0xE0, 0xE0, AFTER_E0);
        step(WHOLE, 0xE1, 0xEC, TWO_MORE);
        step(WHOLE, 0xED, 0xED, AFTER_ED);
        step(WHOLE, 0xEE, 0xEF, TWO_MORE);
        step(WHOLE, 0xF0, 0xF0, AFTER_F0);
        step(WHOLE, 0xF1, 0xF3, THREE_MORE);
        step(WHOLE, 0xF4, 0xF4, AFTER_F4);
        step(ONE_MORE, 0x80, 0xBF, WHOLE);
        step(TWO_MORE, 0x80, 0xBF, ONE_MORE);
        step(THREE_MORE, 0x80, 0xBF, TWO_MORE);
        step(AFTER_E0, 0xA0, 0xBF, ONE_MORE);
        step(AFTER_ED, 0x80, 0x9F, ONE_MORE);
        step(AFTER_F0, 0x90, 0xBF, TWO_MORE);
        step(AFTER_F4, 0x80, 0x8F, TWO_MORE);
        Arrays.setAll(LEADS, Utf8::lead);
    }

    private Utf8() {}

    private static int lead(int high) {
        if (high < 0x80 >> 6) {
            return high << 6;
        } else if (high < 0x800 >> 6) {
            return 8 << 24 | 0x80C0 | high;
        }
        return Character.isSurrogate((char) (high << 6)) ? SURROGATE : 16 << 24 | 0x80_80E0 | high >> 6 | (high & 0x3F) << 8;
    }

    private static void step(int state, int least, int most, int next) {
        for (int value = least; value <= most; value++) {
            STEPS[value] |= (long) next << state;
        }
    }

    static void check(Object bytes, int from, int to) {
        long state = WHOLE;
        for (int at = from; at < to; at++) {
            state = STEPS[Wire.u8(bytes, at)] >>> state;
        }
        if ((state & 63) != WHOLE) {
            throw malformed(bytes, from, to);
        }
    }

    /** Returns the fault of the first sequence that is not whole. */
    private static Fault malformed(Object bytes, int from, int to) {
        int lead = from;
        long state = WHOLE;
        for (int at = from; at < to; at++) {
            state = STEPS[Wire.u8(bytes, at)] >>> state & 63;
            lead = state == WHOLE ? at + 1 : lead;
        }
        return Fault.expected(lead, "UTF-8", String.format("the byte %02x", Wire.u8(bytes, lead)));
    }

    /** Returns this thread's buffer for the characters of one text. */
    static char[] buffer() {
        return CHARS.get();
    }

    /** Validates and decodes in one pass. */
    static String decode(byte[] bytes, int from, int to, char[] buffer) {
        int size = to - from;
        char[] chars = size <= buffer.length - SLACK ? buffer : new char[size + SLACK];
        int length = to <= bytes.length - SLACK
                ? decodeInto(chars, bytes, from, to)
                : decodeInto(chars, Arrays.copyOfRange(bytes, from, to + SLACK), 0, size);
        if (length < 0) {
            throw malformed(bytes, from, to);
        }
        return new String(chars, 0, length);
    }

    /**
     * Returns the number of characters, or -1 if the text is malformed.
     *
     * <p>This is too long for the JVM to inline, which leaves all the registers to its loop.
     */
    private static int decodeInto(char[] chars, byte[] bytes, int from, int to) {
        int length = 0;
        int at = from;
        while (at < to) {
            long word = Wire.i64(bytes, at);
            int bits = (int) word;
            if ((bits & 0x80) == 0) {
                // All eight bytes are stored, and those before the first that is not ASCII are kept.
                chars[length] = (char) (word & 0xFF);
                chars[length + 7] = (char) (word >>> 56);
                chars[length + 1] = (char) (word >> 8 & 0xFF);
                chars[length + 2] = (char) (word >> 16 & 0xFF);
                chars[length + 3] = (char) (word >> 24 & 0xFF);
                chars[length + 4] = (char) (word >> 32 & 0xFF);
                chars[length + 5] = (char) (word >> 40 & 0xFF);
                chars[length + 6] = (char) (word >> 48 & 0xFF);
                int count = Long.numberOfTrailingZeros(word & Scan.HIGH_BITS) >> 3;
                length += count;
                at += count;
            } else if ((bits & 0xC0_C0F0) == 0x80_80E0) {
                int point = (bits & 0x0F) << 12 | bits >> 2 & 0xFC0 | bits >> 16 & 0x3F;
                if (point < 0x800 || (point & 0xF800) == Character.MIN_SURROGATE) {
                    return -1;
                }
                chars[length++] = (char) point;
                at += 3;
            } else if ((bits & 0xC0E0) == 0x80C0 && (bits & 0x1E) != 0) {
                chars[length++] = (char) ((bits & 0x1F) << 6 | bits >> 8 & 0x3F);
                at += 2;
            } else {
                int four = Integer.reverseBytes(bits);
                int point = four >> 6 & 0x1C_0000 | four >> 4 & 0x3_F000 | four >> 2 & 0xFC0 | four & 0x3F;
                if ((four & 0xF8C0_C0C0) != 0xF080_8080 || !Character.isSupplementaryCodePoint(point)) {
                    return -1;
                }
                chars[length++] = Character.highSurrogate(point);
                chars[length++] = Character.lowSurrogate(point);
                at += 4;
            }
        }
        // The last step may have passed the end. ASCII from there is dropped, but a sequence was cut short.
        return at == to || bytes[at - 1] >= 0 ? length - (at - to) : -1;
    }

    /** Returns the size of a text's encoding. A lone surrogate counts as half of a pair. */
    static long size(String text) {
        int index = 0;
        while (index < text.length() && text.charAt(index) < 0x80) {
            index++;
        }
        long size = index;
        for (; index < text.length(); index++) {
            size += (LEADS[text.charAt(index) >> 6] >> 27) + 1;
        }
        return size;
    }

    /**
     * Encodes a text where there is room for it, and returns where it ends.
     *
     * @param maySpill whether the {@link #SLACK} bytes after it may be changed too, which is faster
     */
    static int encode(String text, byte[] bytes, int start, boolean maySpill) {
        int at = start;
        int length = text.length();
        // The JVM decides once for a whole program whether `charAt` is a call, by the first strings that it sees.
        char[] chars = length < BUFFERED ? buffer() : new char[length + 1];
        text.getChars(0, length, chars, 0);
        // The last two characters may be the text's last and this one, which is then taken back.
        chars[length] = 0;
        int quick = maySpill ? length : length - SLACK;
        int index = 0;
        while (index < length) {
            // Eight bytes are stored for two characters, and the next characters replace the spare ones.
            for (; index < quick; index += 2) {
                int first = encode(chars[index]);
                int second = encode(chars[index + 1]);
                if (first == SURROGATE || second == SURROGATE) {
                    break;
                }
                Wire.putI64(bytes, at, first & 0xFF_FFFF | (long) second << (first >> 24) + 8);
                at += (first >> 27) + (second >> 27) + 2;
            }
            if (index >= length) {
                return at - (index - length);
            }
            int word = encode(chars[index]);
            if (word == SURROGATE) {
                Wire.putI32(bytes, at, pair(text, index++));
                at += 4;
            } else {
                for (int bits = 0; bits <= word >> 24; bits += 8) {
                    Wire.putI8(bytes, at++, (byte) (word >> bits));
                }
            }
            index++;
        }
        return at;
    }

    /** Returns a character's bytes in the form of {@link #LEADS}, or {@link #SURROGATE}. */
    private static int encode(char unit) {
        int lead = LEADS[unit >> 6];
        return lead | (unit & 0x3F) << (lead >> 24);
    }

    /** Returns the four bytes of the surrogate pair at {@code index}, as a little-endian number. */
    private static int pair(String text, int index) {
        int point = text.codePointAt(index);
        if (point <= Character.MAX_VALUE) {
            throw Fault.expected("Unicode text", "a lone surrogate at index " + index);
        }
        return 0x8080_80F0 | point >> 18 | (point >> 12 & 0x3F) << 8 | (point >> 6 & 0x3F) << 16 | (point & 0x3F) << 24;
    }
}
