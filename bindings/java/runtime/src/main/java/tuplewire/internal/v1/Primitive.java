package tuplewire.internal.v1;

/** The types that Java holds in a primitive. */
enum Primitive {
    BOOL(1, Boolean.class),
    I8(1, Byte.class),
    U8(1, Short.class),
    I16(2, Short.class),
    U16(2, Integer.class),
    I32(4, Integer.class),
    U32(4, Long.class),
    I64(8, Long.class),
    U64(8, Long.class),
    F32(4, Float.class),
    F64(8, Double.class);

    final int size;
    final Class<?> boxed;

    Primitive(int size, Class<?> boxed) {
        this.size = size;
        this.boxed = boxed;
    }

    /** Returns the type that has room for every value of this one's Java type. */
    Primitive widened() {
        return this == U8 ? I16 : this == U16 ? I32 : this == U32 ? I64 : this;
    }

    /** Checks all the values in a range. */
    void check(byte[] bytes, int from, int to) {
        for (int at = from; this == BOOL && at < to; at++) {
            if ((bytes[at] & ~1) != 0) {
                throw Fault.expected(at, "a bool, 0 or 1", Wire.u8(bytes, at));
            }
        }
    }

    /** Loads an integer's value, or the bits of anything else. */
    long load(byte[] bytes, int at) {
        switch (size) {
            case 1:
                return this == U8 ? Wire.u8(bytes, at) : Wire.i8(bytes, at);
            case 2:
                return this == U16 ? Wire.u16(bytes, at) : Wire.i16(bytes, at);
            case 4:
                return this == U32 ? Wire.u32(bytes, at) : Wire.i32(bytes, at);
            default:
                return Wire.i64(bytes, at);
        }
    }

    /** Stores as many bytes of {@code bits} as this type has. */
    void store(byte[] bytes, int at, long bits) {
        switch (size) {
            case 1:
                bytes[at] = (byte) bits;
                break;
            case 2:
                Wire.put16(bytes, at, (int) bits);
                break;
            case 4:
                Wire.put32(bytes, at, (int) bits);
                break;
            default:
                Wire.put64(bytes, at, bits);
        }
    }

    /** Appends a value of the Java type, if it fits. */
    void write(Out out, long bits) {
        if (this == U8) {
            out.u8((short) bits);
        } else if (this == U16) {
            out.u16((int) bits);
        } else if (this == U32) {
            out.u32(bits);
        } else {
            int start = out.room(size);
            store(out.bytes, start, bits);
        }
    }

    Object box(long bits) {
        switch (this) {
            case BOOL:
                return bits != 0;
            case I8:
                return (byte) bits;
            case U8:
            case I16:
                return (short) bits;
            case U16:
            case I32:
                return (int) bits;
            case F32:
                return Float.intBitsToFloat((int) bits);
            case F64:
                return Double.longBitsToDouble(bits);
            default:
                return bits;
        }
    }

    long unbox(Object value) {
        switch (this) {
            case BOOL:
                return (Boolean) value ? 1 : 0;
            case F32:
                return Float.floatToRawIntBits((Float) value);
            case F64:
                return Double.doubleToRawLongBits((Double) value);
            default:
                return ((Number) value).longValue();
        }
    }

    int compare(long left, long right) {
        return this == U64 ? Long.compareUnsigned(left, right) : Long.compare(left, right);
    }
}
