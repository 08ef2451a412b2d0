package tuplewire.internal.v1;

import java.util.Arrays;
import java.util.List;

/** A list or array of numbers or bools, and {@code bytes}, which differs only in adding no level. */
final class PackedListLayout<L> extends Layout<L, L> {
    private final Primitive primitive;
    private final PrimitiveLayout<?> element;
    private final int length;
    private final boolean isLevel;

    PackedListLayout(Primitive primitive, int length, boolean isLevel) {
        super(List.class, length * primitive.size, length != 0 && primitive != Primitive.BOOL);
        this.primitive = primitive;
        this.element = new PrimitiveLayout<>(primitive);
        this.length = length;
        this.isLevel = isLevel;
    }

    @Override
    public void check(byte[] bytes, int from, int to, int depth) {
        if (isLevel) {
            deeper(depth, from);
            primitive.check(bytes, from, Elements.checkWhole(from, to, primitive.size));
        }
    }

    @Override
    public L read(byte[] bytes, int from, int to) {
        return typed(PackedList.over(primitive, Arrays.copyOfRange(bytes, from, to), 0, to - from));
    }

    @Override
    public L view(byte[] bytes, int from, int to) {
        return typed(PackedList.over(primitive, bytes, from, to));
    }

    @Override
    public void write(Out out, L value, int depth) {
        PackedList<?> list = (PackedList<?>) value;
        Elements.checkLength(length, list.size());
        if (isLevel) {
            deeper(depth);
        }
        if (list.primitive.size == primitive.size) {
            out.put(list.bytes, list.from, list.size() * primitive.size);
            return;
        }
        int index = 0;
        try {
            for (; index < list.size(); index++) {
                primitive.write(out, list.bits(index));
            }
        } catch (Fault fault) {
            throw fault.inElement(index);
        }
    }

    @Override
    L own(Object value) {
        if (value instanceof PackedList && ((PackedList<?>) value).primitive.boxed == primitive.boxed) {
            return typed(((PackedList<?>) value).owned());
        }
        Object[] values = ((List<?>) super.own(value)).toArray();
        return typed(PackedList.of(primitive.widened(), values.length, index -> {
            try {
                return primitive.unbox(element.own(values[index]));
            } catch (Fault fault) {
                throw fault.inElement(index);
            }
        }));
    }

    @Override
    void show(StringBuilder text, Object value) {
        ListLayout.showAll(text, (List<?>) value, element);
    }

    @SuppressWarnings("unchecked")
    private L typed(PackedList<?> list) {
        return (L) list;
    }
}
