package tuplewire;

/**
 * A refusal to build, pack or read a value.
 *
 * <p>Its message gives the byte, the field's path, what was expected and what was found. It never
 * repeats the content of a string.
 */
public class TuplewireException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String path;
    private final long offset;

    /**
     * Makes a refusal.
     *
     * @param reason what was expected and what was found
     * @param path the field's path, or {@code ""}
     * @param offset the offset in the blob, or -1
     */
    public TuplewireException(String reason, String path, long offset) {
        super((offset < 0 ? "" : "byte " + offset + ": ") + (path.isEmpty() ? "" : path + ": ") + reason);
        this.path = path;
        this.offset = offset;
    }

    /** Returns the field's path, as in {@code market.Order.lines[2].sku}, or {@code ""}. */
    public String path() {
        return path;
    }

    /** Returns the offset of the offending byte from the start of the blob, or -1 if there is none. */
    public long offset() {
        return offset;
    }
}
