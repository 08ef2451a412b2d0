package tuplewire.internal.v1;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;

/** Dates, timestamps and durations. Java's classes hold every value of them, and many more. */
final class TimeLayouts {
    private TimeLayouts() {}

    static final class OfDate extends ScalarLayout<LocalDate> {
        OfDate() {
            super(LocalDate.class, 4, true);
        }

        @Override
        public LocalDate read(byte[] bytes, int from, int to) {
            return LocalDate.ofEpochDay(Wire.i32(bytes, from));
        }

        @Override
        public void write(Out out, LocalDate value, int depth) {
            long days = value.toEpochDay();
            if (days != (int) days) {
                throw Fault.expected("a date whose days since 1970 fit in an i32", value);
            }
            out.i32((int) days);
        }
    }

    /** A count of milliseconds, microseconds or nanoseconds. */
    private abstract static class OfCount<T> extends ScalarLayout<T> {
        private final int perSecond;
        private final int nanosEach;

        OfCount(Class<T> type, int perSecond) {
            super(type, 8, true);
            this.perSecond = perSecond;
            this.nanosEach = 1_000_000_000 / perSecond;
        }

        abstract T of(long seconds, long nanos);

        @Override
        public final T read(byte[] bytes, int from, int to) {
            long count = Wire.i64(bytes, from);
            return of(count / perSecond, count % perSecond * nanosEach);
        }

        final long count(long seconds, int nanos, T value) {
            if (nanos % nanosEach != 0) {
                throw Fault.expected("whole " + unit(), value + "; `truncatedTo` drops the rest");
            }
            // The least counts are in range, although the whole second before them is not.
            int borrowed = seconds < 0 ? 1 : 0;
            try {
                long whole = Math.multiplyExact(seconds + borrowed, perSecond);
                return Math.addExact(whole, nanos / nanosEach - borrowed * perSecond);
            } catch (ArithmeticException overflow) {
                throw Fault.expected("a time whose " + unit() + " fit in an i64", value);
            }
        }

        private String unit() {
            return perSecond == 1_000 ? "milliseconds" : perSecond == 1_000_000 ? "microseconds" : "nanoseconds";
        }
    }

    static final class OfTimestamp extends OfCount<Instant> {
        OfTimestamp(int perSecond) {
            super(Instant.class, perSecond);
        }

        @Override
        Instant of(long seconds, long nanos) {
            return Instant.ofEpochSecond(seconds, nanos);
        }

        @Override
        public void write(Out out, Instant value, int depth) {
            out.i64(count(value.getEpochSecond(), value.getNano(), value));
        }
    }

    static final class OfDuration extends OfCount<Duration> {
        OfDuration(int perSecond) {
            super(Duration.class, perSecond);
        }

        @Override
        Duration of(long seconds, long nanos) {
            return Duration.ofSeconds(seconds, nanos);
        }

        @Override
        public void write(Out out, Duration value, int depth) {
            out.i64(count(value.getSeconds(), value.getNano(), value));
        }
    }
}
