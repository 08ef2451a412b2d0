package tuplewire.internal.v1;

import java.util.UUID;

/** {@code uuid}, whose halves are big-endian. */
final class UuidLayout extends ScalarLayout<UUID> {
    UuidLayout() {
        super(UUID.class, 16, true);
    }

    @Override
    public UUID read(byte[] bytes, int from, int to) {
        return new UUID(Long.reverseBytes(Wire.i64(bytes, from)), Long.reverseBytes(Wire.i64(bytes, from + 8)));
    }

    @Override
    public void write(Out out, UUID value, int depth) {
        out.i64(Long.reverseBytes(value.getMostSignificantBits()));
        out.i64(Long.reverseBytes(value.getLeastSignificantBits()));
    }
}
