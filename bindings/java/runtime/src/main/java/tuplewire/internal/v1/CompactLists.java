package tuplewire.internal.v1;

import tuplewire.internal.v1.CompactList.Cursor;

/** A compact list for each type of element. They look alike, but must not share their classes. */
final class CompactLists {
    private CompactLists() {}

    /** Returns a list of plain enums, each of which follows {@code presence} bytes. */
    static <E extends Enum<E>> CompactList<E> ofEnums(EnumLayout<E> layout, int presence, Object list, int from, int to) {
        return new CompactList<>(list, from, to, presence + layout.size) {
            @Override
            Cursor<E> cursor(int index) {
                return new Cursor<>(this, index, presence, layout.size) {
                    @Override
                    public E next() {
                        int at = advance();
                        E value = layout.view(bytes, at, at + layout.size);
                        return presence == 0 ? value : orNull(presence(), value);
                    }
                };
            }
        };
    }

    /** Returns a list of optional numbers or bools. */
    static CompactList<?> ofOptionals(Primitive primitive, Object list, int from, int to) {
        switch (primitive) {
            case BOOL:
                return new CompactList<Boolean>(list, from, to, 2) {
                    @Override
                    Cursor<Boolean> cursor(int index) {
                        return new Cursor<>(this, index, 1, 1) {
                            @Override
                            public Boolean next() {
                                byte bits = Wire.i8(bytes, advance());
                                return orNull(presence() | bits, bits != 0);
                            }
                        };
                    }
                };
            case I8:
                return new CompactList<Byte>(list, from, to, 2) {
                    @Override
                    Cursor<Byte> cursor(int index) {
                        return new Cursor<>(this, index, 1, 1) {
                            @Override
                            public Byte next() {
                                byte value = Wire.i8(bytes, advance());
                                return orNull(presence() | value, value);
                            }
                        };
                    }
                };
            case U8:
                return new CompactList<Short>(list, from, to, 2) {
                    @Override
                    Cursor<Short> cursor(int index) {
                        return new Cursor<>(this, index, 1, 1) {
                            @Override
                            public Short next() {
                                short value = Wire.u8(bytes, advance());
                                return orNull(presence() | value, value);
                            }
                        };
                    }
                };
            case I16:
                return new CompactList<Short>(list, from, to, 3) {
                    @Override
                    Cursor<Short> cursor(int index) {
                        return new Cursor<>(this, index, 1, 2) {
                            @Override
                            public Short next() {
                                short value = Wire.i16(bytes, advance());
                                return orNull(presence() | value, value);
                            }
                        };
                    }
                };
            case U16:
                return new CompactList<Integer>(list, from, to, 3) {
                    @Override
                    Cursor<Integer> cursor(int index) {
                        return new Cursor<>(this, index, 1, 2) {
                            @Override
                            public Integer next() {
                                int value = Wire.u16(bytes, advance());
                                return orNull(presence() | value, value);
                            }
                        };
                    }
                };
            case I32:
                return new CompactList<Integer>(list, from, to, 5) {
                    @Override
                    Cursor<Integer> cursor(int index) {
                        return new Cursor<>(this, index, 1, 4) {
                            @Override
                            public Integer next() {
                                int value = Wire.i32(bytes, advance());
                                return orNull(presence() | value, value);
                            }
                        };
                    }
                };
            case U32:
                return new CompactList<Long>(list, from, to, 5) {
                    @Override
                    Cursor<Long> cursor(int index) {
                        return new Cursor<>(this, index, 1, 4) {
                            @Override
                            public Long next() {
                                long value = Wire.u32(bytes, advance());
                                return orNull(presence() | value, value);
                            }
                        };
                    }
                };
            case F32:
                return new CompactList<Float>(list, from, to, 5) {
                    @Override
                    Cursor<Float> cursor(int index) {
                        return new Cursor<>(this, index, 1, 4) {
                            @Override
                            public Float next() {
                                int bits = Wire.i32(bytes, advance());
                                return orNull(presence() | bits, Float.intBitsToFloat(bits));
                            }
                        };
                    }
                };
            case F64:
                return new CompactList<Double>(list, from, to, 9) {
                    @Override
                    Cursor<Double> cursor(int index) {
                        return new Cursor<>(this, index, 1, 8) {
                            @Override
                            public Double next() {
                                long bits = Wire.i64(bytes, advance());
                                return orNull(presence() | bits, Double.longBitsToDouble(bits));
                            }
                        };
                    }
                };
            default:
                return new CompactList<Long>(list, from, to, 9) {
                    @Override
                    Cursor<Long> cursor(int index) {
                        return new Cursor<>(this, index, 1, 8) {
                            @Override
                            public Long next() {
                                long value = Wire.i64(bytes, advance());
                                return orNull(presence() | value, value);
                            }
                        };
                    }
                };
        }
    }
}
