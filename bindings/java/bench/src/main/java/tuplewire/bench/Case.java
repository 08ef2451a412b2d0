package tuplewire.bench;

import java.io.IOException;

/** One library on one workload, whose rows are {@code R} in the model and {@code M} in the library. */
interface Case<R, M> {
    M convert(R row);

    /** Returns the bytes in an array of their own, as a Kafka serializer must. */
    byte[] pack(M message) throws IOException;

    M unpack(byte[] bytes) throws IOException;

    /** Validates the bytes, and returns {@link #digest} of a number and a string in them. */
    long readTwo(byte[] bytes) throws IOException;

    static long digest(long number, String text) {
        return number + text.length() + text.charAt(text.length() - 1);
    }
}
