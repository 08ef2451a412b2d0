package tuplewire.internal.v1;

/**
 * An enum with payloads. A value is the index of its variant, and a payload or null.
 *
 * @param <T> the generated class
 * @param <V> its view
 */
public abstract class UnionLayout<T, V> extends VariantLayout<T, V> {
    protected UnionLayout(Identity identity) {
        super(identity, true);
    }

    /** Returns the layout of each variant's payload, or null where it has none. */
    protected abstract Layout<?, ?>[] payloads();

    protected abstract T make(int index, Object payload);

    protected abstract int indexOf(T value);

    protected abstract Object payloadOf(T value);

    @Override
    public final void check(byte[] bytes, int from, int to, int depth) {
        if (to - from < indexSize) {
            throw Fault.expected(from, "a variant's index", to - from + " bytes");
        }
        int index = checkIndex(bytes, from);
        int start = from + indexSize;
        Layout<?, ?> payload = payloads()[index];
        try {
            if (payload != null) {
                payload.checkSized(bytes, start, to, deeper(depth, start));
            } else if (start != to) {
                throw Fault.expected(start, "no payload", to - start + " bytes");
            }
        } catch (Fault fault) {
            throw within(index, fault);
        }
    }

    @Override
    public final T read(byte[] bytes, int from, int to) {
        int index = index(bytes, from);
        Layout<?, ?> payload = payloads()[index];
        return make(index, payload == null ? null : payload.read(bytes, from + indexSize, to));
    }

    @Override
    @SuppressWarnings("unchecked")
    public final void write(Out out, T value, int depth) {
        int index = indexOf(value);
        writeIndex(out, index);
        Layout<Object, ?> payload = (Layout<Object, ?>) payloads()[index];
        try {
            if (payload != null) {
                payload.write(out, payloadOf(value), deeper(depth));
            }
        } catch (Fault fault) {
            throw within(index, fault);
        }
    }

    /** Returns the payload of an owned value, which must be of the variant {@code wanted}. */
    @SuppressWarnings("unchecked")
    public final <P> P payload(int wanted, T value) {
        expect(wanted, indexOf(value));
        return (P) payloadOf(value);
    }

    /** Returns the payload of a view, which must be of the variant {@code wanted}. */
    public final <P> P payload(int wanted, Layout<?, P> layout, byte[] bytes, int from, int to) {
        expect(wanted, index(bytes, from));
        return layout.view(bytes, from + indexSize, to);
    }

    private void expect(int wanted, int index) {
        if (index != wanted) {
            throw new IllegalStateException(
                    name + ": expected the variant `" + names[wanted] + "`, found `" + names[index] + "`");
        }
    }

    @Override
    @SuppressWarnings("unchecked")
    public final int hash(T value) {
        int index = indexOf(value);
        Layout<Object, ?> payload = (Layout<Object, ?>) payloads()[index];
        return 31 * index + (payload == null ? 0 : payload.hash(payloadOf(value)));
    }

    /** Returns the text of a value. */
    public final String describe(T value) {
        int index = indexOf(value);
        StringBuilder text = new StringBuilder(type.getSimpleName()).append('{').append(names[index]);
        if (payloads()[index] != null) {
            payloads()[index].show(text.append('='), payloadOf(value));
        }
        return text.append('}').toString();
    }
}
