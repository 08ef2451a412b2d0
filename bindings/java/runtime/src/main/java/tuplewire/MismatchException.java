package tuplewire;

/** The refusal of a blob of another type, or of another version of the reader's type. */
public final class MismatchException extends TuplewireException {
    private static final long serialVersionUID = 1;

    private final String expected;
    private final String found;

    /**
     * Makes a refusal.
     *
     * @param name the full name of the reader's type
     * @param expected its fingerprint
     * @param found the blob's fingerprint
     */
    public MismatchException(String name, String expected, String found) {
        super("expected " + name + "@" + expected + ", found a blob with the fingerprint " + found, "", -1);
        this.expected = expected;
        this.found = found;
    }

    /** Returns the fingerprint of the reader's type, as 16 hex digits. */
    public String expected() {
        return expected;
    }

    /** Returns the fingerprint of the blob, as 16 hex digits. */
    public String found() {
        return found;
    }
}
