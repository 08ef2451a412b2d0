package tuplewire.internal.v1;

/** A number or bool where Java needs an object: in an optional, a map or a variant. */
final class PrimitiveLayout<T> extends KeyLayout<T> {
    final Primitive primitive;

    PrimitiveLayout(Primitive primitive) {
        super(primitive.boxed, primitive.size, primitive != Primitive.BOOL);
        this.primitive = primitive;
    }

    @Override
    public void check(byte[] bytes, int from, int to, int depth) {
        primitive.check(bytes, from, to);
    }

    @Override
    @SuppressWarnings("unchecked")
    public T read(byte[] bytes, int from, int to) {
        return (T) primitive.box(primitive.load(bytes, from));
    }

    @Override
    public void write(Out out, T value, int depth) {
        primitive.write(out, primitive.unbox(value));
    }

    @Override
    boolean isScalar() {
        return true;
    }

    @Override
    void show(StringBuilder text, Object value) {
        text.append(primitive == Primitive.U64 ? Long.toUnsignedString((Long) value) : value);
    }

    @Override
    public int compare(T left, T right) {
        return primitive.compare(primitive.unbox(left), primitive.unbox(right));
    }

    @Override
    int compare(byte[] bytes, int from, int to, int otherFrom, int otherTo) {
        return primitive.compare(primitive.load(bytes, from), primitive.load(bytes, otherFrom));
    }
}
