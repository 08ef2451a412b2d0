package tuplewire.internal.v1;

/**
 * A tuple. Generated code visits its fields in straight lines, which the JVM compiles best.
 *
 * @param <T> the generated class
 * @param <V> its view
 */
public abstract class TupleLayout<T, V> extends NamedLayout<T, V> {
    /** Takes the size, which is 0 unless it is fixed, and whether all bytes of that size are valid. */
    protected TupleLayout(Identity identity, int size, boolean plain) {
        super(identity, size, plain);
    }

    /** Refuses to build a value unless the field has been set. */
    public final void require(int field, boolean isSet) {
        if (!isSet) {
            throw within(field, new Fault("the field is missing, and has no default")).refusal(name, 0);
        }
    }

    /** Returns the text of a value with these fields. */
    public final String describe(Layout<?, ?>[] layouts, Object[] fields) {
        StringBuilder text = new StringBuilder(type.getSimpleName()).append('{');
        for (int field = 0; field < fields.length; field++) {
            text.append(field == 0 ? "" : ", ").append(names[field]).append('=');
            layouts[field].show(text, fields[field]);
        }
        return text.append('}').toString();
    }

    /** Checks the one byte of a tuple with no fields. */
    protected static void checkEmpty(byte[] bytes, int at) {
        if (bytes[at] != 0) {
            throw Fault.expected(at, "the byte 0 of a tuple with no fields", Wire.u8(bytes, at));
        }
    }

    /** Writes a tuple with no fields. */
    protected static void writeEmpty(Out out) {
        out.i8((byte) 0);
    }
}
