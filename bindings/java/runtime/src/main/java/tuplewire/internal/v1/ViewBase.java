package tuplewire.internal.v1;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** The valid bytes behind a view. A value has one encoding, so views are equal if their bytes are. */
public abstract class ViewBase {
    protected final byte[] bytes;
    protected final int from;
    protected final int to;

    protected ViewBase(byte[] bytes, int from, int to) {
        this.bytes = bytes;
        this.from = from;
        this.to = to;
    }

    @Override
    public final boolean equals(Object other) {
        if (other == null || other.getClass() != getClass()) {
            return false;
        }
        ViewBase that = (ViewBase) other;
        return Arrays.equals(bytes, from, to, that.bytes, that.from, that.to);
    }

    @Override
    public final int hashCode() {
        return ByteBuffer.wrap(bytes, from, to - from).hashCode();
    }
}
