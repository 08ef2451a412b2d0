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
    public void check(byte[] bytes, int from, int to, int depth) {
        checkIndex(bytes, from);
    }

    @Override
    public T read(byte[] bytes, int from, int to) {
        return constants[index(bytes, from)];
    }

    @Override
    public T view(byte[] bytes, int from, int to) {
        return read(bytes, from, to);
    }

    @Override
    public void write(Out out, T value, int depth) {
        writeIndex(out, value.ordinal());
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
