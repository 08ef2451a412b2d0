package tuplewire.internal.v1;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Loads and stores of little-endian numbers, each named for its type in a schema. */
public final class Wire {
    private static final VarHandle SHORTS = handle(short[].class);
    private static final VarHandle INTS = handle(int[].class);
    private static final VarHandle LONGS = handle(long[].class);

    private Wire() {}

    private static VarHandle handle(Class<?> type) {
        return MethodHandles.byteArrayViewVarHandle(type, ByteOrder.LITTLE_ENDIAN);
    }

    public static boolean bool(byte[] bytes, int at) {
        return bytes[at] != 0;
    }

    public static byte i8(byte[] bytes, int at) {
        return bytes[at];
    }

    public static short u8(byte[] bytes, int at) {
        return (short) (bytes[at] & 0xFF);
    }

    public static short i16(byte[] bytes, int at) {
        return (short) SHORTS.get(bytes, at);
    }

    public static int u16(byte[] bytes, int at) {
        return i16(bytes, at) & 0xFFFF;
    }

    public static int i32(byte[] bytes, int at) {
        return (int) INTS.get(bytes, at);
    }

    public static long u32(byte[] bytes, int at) {
        return i32(bytes, at) & 0xFFFF_FFFFL;
    }

    public static long i64(byte[] bytes, int at) {
        return (long) LONGS.get(bytes, at);
    }

    public static long u64(byte[] bytes, int at) {
        return i64(bytes, at);
    }

    public static float f32(byte[] bytes, int at) {
        return Float.intBitsToFloat(i32(bytes, at));
    }

    public static double f64(byte[] bytes, int at) {
        return Double.longBitsToDouble(i64(bytes, at));
    }

    static void put16(byte[] bytes, int at, int value) {
        SHORTS.set(bytes, at, (short) value);
    }

    static void put32(byte[] bytes, int at, int value) {
        INTS.set(bytes, at, value);
    }

    static void put64(byte[] bytes, int at, long value) {
        LONGS.set(bytes, at, value);
    }
}
