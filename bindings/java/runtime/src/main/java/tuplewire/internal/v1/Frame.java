package tuplewire.internal.v1;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.zip.CRC32C;
import tuplewire.Limits;
import tuplewire.TuplewireException;

/** The header and the checksum around a body. */
public final class Frame {
    public static final int HEADER = 16;
    public static final int VALUE = 0;
    public static final int BATCH = 1;
    public static final int SCHEMA = 2;

    private static final int KIND_AT = 3;
    private static final int FINGERPRINT_AT = 4;
    private static final int LENGTH_AT = 12;
    private static final int CHECKSUM = 4;
    private static final int CHECKSUM_FLAG = 0x80;

    /** The magic and the version, as a little-endian number. */
    private static final int START = 0x01_54_F7;

    /** The longest body whose blob fits in an array on every JVM. */
    private static final int MOST_BODY = Integer.MAX_VALUE - 8 - HEADER - CHECKSUM;

    private Frame() {}

    static int mostBody(Limits limits) {
        return (int) Math.min(limits.bodyLimit(), MOST_BODY);
    }

    /** Tells whether the range is one value of {@code fingerprint} with no checksum: the usual case. */
    public static boolean isPlain(Object bytes, int from, int to, long fingerprint, Limits limits) {
        int body = to - from - HEADER;
        return body >= 0
                && Wire.i32(bytes, from) == START
                && fingerprint(bytes, from) == fingerprint
                && Wire.i32(bytes, from + LENGTH_AT) == body
                && body <= limits.bodyLimit()
                && !limits.requiresChecksum();
    }

    /** Checks that the range is exactly one blob, and returns where its body ends. */
    public static int check(Object bytes, int from, int to, Limits limits) {
        checkLength(length(bytes, from, to, limits), to - from);
        if (!hasChecksum(bytes, from)) {
            if (limits.requiresChecksum()) {
                throw refusal(KIND_AT, "a checksum is required, but the blob has none");
            }
            return to;
        }
        int end = to - CHECKSUM;
        int computed = checksum(bytes, from, end);
        int stored = Wire.i32(bytes, end);
        if (computed != stored) {
            throw refusal(end - from, String.format("the bytes have the checksum %08x, found %08x", computed, stored));
        }
        return end;
    }

    /** Checks the header that starts the range, and returns the length of its whole blob. */
    static int length(Object bytes, int from, int to, Limits limits) {
        checkStart(bytes, from, to);
        long body = Wire.u32(bytes, from + LENGTH_AT);
        if (body > mostBody(limits)) {
            throw refusal(LENGTH_AT, "the body has " + body + " bytes, but the limit is " + mostBody(limits));
        }
        return size((int) body, hasChecksum(bytes, from));
    }

    /** Returns the size of a blob whose body has {@code body} bytes. */
    static int size(int body, boolean checksum) {
        return HEADER + body + (checksum ? CHECKSUM : 0);
    }

    static void checkLength(int expected, int found) {
        if (found < expected) {
            throw refusal(found, "truncated: the blob has " + expected + " bytes, found " + found);
        } else if (found > expected) {
            throw refusal(expected, "the blob has " + expected + " bytes, but the buffer has " + found
                    + "; `Blobs.read` splits a stream of blobs");
        }
    }

    private static void checkStart(Object bytes, int from, int to) {
        int length = to - from;
        for (int at = 0; at < Math.min(length, KIND_AT); at++) {
            int expected = START >> 8 * at & 0xFF;
            int found = Wire.u8(bytes, from + at);
            if (found != expected) {
                throw refusal(at, at < 2
                        ? String.format("not a tuplewire blob: expected the byte %02x, found %02x", expected, found)
                        : "expected format version " + expected + ", found " + found);
            }
        }
        if (length > KIND_AT && kind(bytes, from) > SCHEMA) {
            throw refusal(KIND_AT, String.format(
                    "expected a blob kind of 00, 01 or 02, or 80 more, found %02x", Wire.u8(bytes, from + KIND_AT)));
        } else if (length < HEADER) {
            throw refusal(length, "truncated: a header has " + HEADER + " bytes, found " + length);
        }
    }

    public static int kind(Object bytes, int from) {
        return Wire.u8(bytes, from + KIND_AT) & ~CHECKSUM_FLAG;
    }

    private static boolean hasChecksum(Object bytes, int from) {
        return (Wire.u8(bytes, from + KIND_AT) & CHECKSUM_FLAG) != 0;
    }

    /** Returns the fingerprint as the number that its hex digits spell. */
    public static long fingerprint(Object bytes, int from) {
        return Long.reverseBytes(Wire.i64(bytes, from + FINGERPRINT_AT));
    }

    public static String fingerprint(byte[] blob) {
        checkStart(blob, 0, blob.length);
        return hex(fingerprint(blob, 0));
    }

    public static String hex(long fingerprint) {
        String digits = Long.toHexString(fingerprint);
        return "0".repeat(16 - digits.length()) + digits;
    }

    /** Puts the header before the body in {@code out}, and the checksum after it. */
    static void seal(Out out, int kind, long fingerprint, boolean checksum) {
        Object bytes = out.bytes;
        Wire.putI32(bytes, out.origin, START | (checksum ? kind | CHECKSUM_FLAG : kind) << 8 * KIND_AT);
        Wire.putI64(bytes, out.origin + FINGERPRINT_AT, Long.reverseBytes(fingerprint));
        Wire.putI32(bytes, out.origin + LENGTH_AT, out.at - out.origin - HEADER);
        if (checksum) {
            int end = out.trailer(CHECKSUM);
            Wire.putI32(out.bytes, end, checksum(out.bytes, out.origin, end));
        }
    }

    /** Makes the header of a blob with no checksum give {@code fingerprint}, and the length of its array. */
    public static void relabel(byte[] blob, long fingerprint) {
        Wire.putI64(blob, FINGERPRINT_AT, Long.reverseBytes(fingerprint));
        Wire.putI32(blob, LENGTH_AT, blob.length - HEADER);
    }

    private static int checksum(Object bytes, int from, int to) {
        CRC32C crc = new CRC32C();
        crc.update(Wire.range(bytes, from, to));
        return (int) crc.getValue();
    }

    public static byte[] read(InputStream input, Limits limits) throws IOException {
        byte[] header = input.readNBytes(HEADER);
        if (header.length == 0) {
            return null;
        }
        int length = length(header, 0, header.length, limits);
        // This allocates as the bytes arrive, and not by what the header claims.
        byte[] rest = input.readNBytes(length - HEADER);
        checkLength(length, HEADER + rest.length);
        byte[] blob = Arrays.copyOf(header, length);
        System.arraycopy(rest, 0, blob, HEADER, rest.length);
        return blob;
    }

    public static TuplewireException refusal(int offset, String reason) {
        return new TuplewireException(reason, "", offset);
    }
}
