package tuplewire.internal.v1;

/**
 * An enum without payloads, which is an enum of Java.
 *
 * @param <T> the generated enum
 */
public final class EnumLayout<T extends Enum<T>> extends VariantLayout<T, T> {
    private final T[] constants;

    public EnumLayout(Identity identity, T[] constants) {
        super(identity, false);
        this.constants = constants;
    }

    @Override
    protected void ifThisIsMissingGenerateTheClassAgain() {}

    @Override
    public void check(Object bytes, int from, int to, int depth) {
        checkIndex(bytes, from);
    }

    @Override
    boolean areValid(Object bytes, int from, int to) {
        return constants.length <= 128 && Scan.areBelow(bytes, from, to, constants.length);
    }

    @Override
    public T read(In in, int from, int to, int depth) {
        return read(constants, in.bytes, from);
    }

    /** Checks and reads a value. Generated code passes an array that the JVM knows to be constant. */
    public static <T> T read(T[] constants, byte[] bytes, int at) {
        return constants[checkAmong(bytes, at, constants.length)];
    }

    @Override
    public T view(Object bytes, int from, int to) {
        return constants[index(bytes, from)];
    }

    @Override
    public void put(Object bytes, int at, T value, int depth) {
        putIndex(bytes, at, value.ordinal());
    }

    @Override
    public int hash(T value) {
        return names[value.ordinal()].hashCode();
    }

    @Override
    boolean isScalar() {
        return true;
    }
}
