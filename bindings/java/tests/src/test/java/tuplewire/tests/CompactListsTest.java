package tuplewire.tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static tuplewire.tests.Samples.refused;

import gen.edges.Gaps;
import gen.edges.Lists;
import gen.edges.Suit;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Lists that are held as their bytes. Each type and each short length takes a way of its own. */
class CompactListsTest {
    @Test
    void optionalsOfEachTypeAreReadAndChecked() {
        check("bools", 2, false, true, Gaps.Builder::bools, Gaps::bools, Gaps.View::bools);
        check("i8s", 2, (byte) 0, (byte) -1, Gaps.Builder::i8s, Gaps::i8s, Gaps.View::i8s);
        check("u8s", 2, (short) 0, (short) 255, Gaps.Builder::u8s, Gaps::u8s, Gaps.View::u8s);
        check("i16s", 3, (short) 0, (short) -1, Gaps.Builder::i16s, Gaps::i16s, Gaps.View::i16s);
        check("u16s", 3, 0, 65535, Gaps.Builder::u16s, Gaps::u16s, Gaps.View::u16s);
        check("i32s", 5, 0, -1, Gaps.Builder::i32s, Gaps::i32s, Gaps.View::i32s);
        check("u32s", 5, 0L, 4294967295L, Gaps.Builder::u32s, Gaps::u32s, Gaps.View::u32s);
        check("i64s", 9, 0L, Long.MIN_VALUE, Gaps.Builder::i64s, Gaps::i64s, Gaps.View::i64s);
        check("f32s", 5, 0f, -1.5f, Gaps.Builder::f32s, Gaps::f32s, Gaps.View::f32s);
        check("f64s", 9, 0.0, -0.0, Gaps.Builder::f64s, Gaps::f64s, Gaps.View::f64s);
        check("suits", 2, Suit.HEARTS, Suit.SPADES, Gaps.Builder::suits, Gaps::suits, Gaps.View::suits);
    }

    /** Puts a null at each place of lists of each length, and then damages each of its {@code size} bytes. */
    private static <E> void check(
            String field,
            int size,
            E zero,
            E other,
            BiFunction<Gaps.Builder, List<E>, Gaps.Builder> set,
            Function<Gaps, List<E>> get,
            Function<Gaps.View, List<E>> view) {
        for (int length = 1; length < 10; length++) {
            for (int gap = 0; gap < length; gap++) {
                List<E> list = new ArrayList<>(Collections.nCopies(length, other));
                list.set(length / 2, zero);
                list.set(gap, null);
                byte[] blob = set.apply(Gaps.builder(), list).build().pack();
                ByteBuffer direct = ByteBuffer.allocateDirect(blob.length).put(blob).flip();
                for (List<E> read : List.of(get.apply(Gaps.unpack(blob)), view.apply(Gaps.view(direct)))) {
                    assertEquals(list, read);
                    assertEquals(list, Arrays.asList(read.toArray()));
                    assertThrows(IndexOutOfBoundsException.class, () -> read.get(list.size()));
                }
                for (int at = 0; at < size; at++) {
                    byte[] damaged = blob.clone();
                    damaged[16 + gap * size + at] = (byte) (at == 0 ? 2 : 1);
                    refused("edges.Gaps." + field + "[" + gap + "]", "expected", () -> Gaps.unpack(damaged));
                }
            }
        }
        assertThrows(NoSuchElementException.class, get.apply(Gaps.builder().build()).iterator()::next);
    }

    @Test
    void eachBoolOfAShortListIsChecked() {
        for (int length = 0; length < 40; length++) {
            Lists lists = Lists.builder().bools(Collections.nCopies(length, true)).raw(new byte[] {-1}).build();
            assertEquals(lists, Lists.unpack(lists.pack()));
            for (int index = 0; index < length; index++) {
                byte[] blob = lists.pack();
                blob[16 + index] = 2;
                refused("edges.Lists.bools[" + index + "]", "a bool", () -> Lists.unpack(blob));
            }
        }
    }
}
