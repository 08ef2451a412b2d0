package tuplewire.internal.v1;

/** {@code string}. */
final class StringLayout extends Layout<String, String, String> implements KeyOrder<String> {
    StringLayout() {
        super(String.class, VARIABLE, false);
    }

    @Override
    public void check(Object bytes, int from, int to, int depth) {
        Text.check(bytes, from, to, false);
    }

    @Override
    public String read(In in, int from, int to, int depth) {
        return Text.read(in, in.bytes, from, to);
    }

    @Override
    public String view(Object bytes, int from, int to) {
        return Text.view(bytes, from, to);
    }

    @Override
    public void write(Out out, String value, int depth) {
        Text.write(out, value);
    }

    @Override
    public void measure(Tally tally, String value) {
        tally.add(Utf8.size(value));
    }

    @Override
    public int compare(String left, String right) {
        return Text.compare(left, right);
    }

    @Override
    public int compare(Object bytes, int from, int to, int otherFrom, int otherTo) {
        int shared = Math.min(to - from, otherTo - otherFrom);
        for (int index = 0; index < shared; index++) {
            int order = Wire.u8(bytes, from + index) - Wire.u8(bytes, otherFrom + index);
            if (order != 0) {
                return order;
            }
        }
        return to - from - (otherTo - otherFrom);
    }
}
