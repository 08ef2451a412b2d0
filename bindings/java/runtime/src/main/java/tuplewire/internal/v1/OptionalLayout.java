package tuplewire.internal.v1;

/** {@code T?}, which is null or a T. */
final class OptionalLayout<S, T, V> extends Layout<S, T, V> {
    final Layout<S, T, V> inner;

    OptionalLayout(Layout<S, T, V> inner) {
        super(inner.type, inner.isScalar() ? 1 + inner.size : VARIABLE, false);
        this.inner = inner;
    }

    private boolean checkPresence(Object bytes, int from, int to) {
        return size == VARIABLE ? Optionals.check(bytes, from, to, inner.size) : Optionals.checkScalar(bytes, from, size);
    }

    @Override
    public void check(Object bytes, int from, int to, int depth) {
        if (checkPresence(bytes, from, to)) {
            inner.check(bytes, from + 1, to, depth);
        }
    }

    @Override
    boolean areValid(Object bytes, int from, int to) {
        return inner.plain && Optionals.areScalars(bytes, from, to, size);
    }

    @Override
    public S read(In in, int from, int to, int depth) {
        return checkPresence(in.bytes, from, to) ? inner.read(in, from + 1, to, depth) : null;
    }

    @Override
    public V view(Object bytes, int from, int to) {
        return from == to || Wire.i8(bytes, from) == 0 ? null : inner.view(bytes, from + 1, to);
    }

    @Override
    public void put(Object bytes, int at, S value, int depth) {
        if (Optionals.putScalar(bytes, at, size, value)) {
            inner.put(bytes, at + 1, value, depth);
        }
    }

    @Override
    public void write(Out out, S value, int depth) {
        if (size != VARIABLE) {
            super.write(out, value, depth);
        } else if (Optionals.write(out, value)) {
            inner.write(out, value, depth);
        }
    }

    @Override
    public void measure(Tally tally, S value) {
        if (size != VARIABLE) {
            tally.add(size);
        } else if (value != null) {
            tally.add(1);
            inner.measure(tally, value);
        }
    }

    @Override
    S own(Object value) {
        return value == null ? null : inner.own(value);
    }

    @Override
    public T expose(S value) {
        return value == null ? null : inner.expose(value);
    }

    @Override
    public boolean equal(S left, S right) {
        return left == null || right == null ? left == right : inner.equal(left, right);
    }

    @Override
    public int hash(S value) {
        return value == null ? 0 : inner.hash(value);
    }

    @Override
    void show(StringBuilder text, S value) {
        if (value == null) {
            text.append("null");
        } else {
            inner.show(text, value);
        }
    }
}
