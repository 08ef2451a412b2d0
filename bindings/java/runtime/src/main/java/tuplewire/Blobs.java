package tuplewire;

import java.io.IOException;
import java.io.InputStream;
import tuplewire.internal.v1.Frame;

/** What can be done with a blob before its type is known. */
public final class Blobs {
    private Blobs() {}

    /**
     * Returns the fingerprint in a blob's header, as 16 hex digits. The body is not looked at.
     *
     * @throws TuplewireException if the bytes do not start with a header
     */
    public static String fingerprint(byte[] blob) {
        return Frame.fingerprint(blob);
    }

    /** Reads the next blob of a stream within the default limits, as {@link #read(InputStream, Limits)} does. */
    public static byte[] read(InputStream input) throws IOException {
        return read(input, Limits.DEFAULT);
    }

    /**
     * Reads the next blob of a file or socket, and no byte after it. Only its header is checked.
     *
     * @return the blob, or null if the stream ends before its first byte
     * @throws TuplewireException if the header is wrong, the body is longer than {@code limits}
     *     allows, or the stream ends inside the blob
     */
    public static byte[] read(InputStream input, Limits limits) throws IOException {
        return Frame.read(input, limits);
    }
}
