package tuplewire.internal.v1;

import java.util.Arrays;

/** {@code string}. */
final class StringLayout extends KeyLayout<String> {
    StringLayout() {
        super(String.class, VARIABLE, false);
    }

    @Override
    public void check(byte[] bytes, int from, int to, int depth) {
        Text.check(bytes, from, to, false);
    }

    @Override
    public String read(byte[] bytes, int from, int to) {
        return Text.read(bytes, from, to);
    }

    @Override
    public void write(Out out, String value, int depth) {
        Text.write(out, value);
    }

    @Override
    public int compare(String left, String right) {
        return Text.compare(left, right);
    }

    @Override
    int compare(byte[] bytes, int from, int to, int otherFrom, int otherTo) {
        return Arrays.compareUnsigned(bytes, from, to, bytes, otherFrom, otherTo);
    }
}
