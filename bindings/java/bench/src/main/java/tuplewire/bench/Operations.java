package tuplewire.bench;

import java.io.IOException;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;

/** What is timed. Each call goes through a set of different messages, as large as those of the Rust benchmark. */
@State(Scope.Thread)
@OperationsPerInvocation(Operations.SET)
public class Operations {
    static final int SET = 1000;

    private static final Map<String, Supplier<Case<Model.Log, ?>>> LOG = Map.of(
            "tuplewire", TuplewireCases.OfLog::new,
            "protobuf", ProtobufCases.OfLog::new,
            "avro", AvroCases.OfLog::new,
            "fory", ForyCases.OfLog::new);
    private static final Map<String, Supplier<Case<Model.Order, ?>>> ORDER = Map.of(
            "tuplewire", TuplewireCases.OfOrder::new,
            "protobuf", ProtobufCases.OfOrder::new,
            "avro", AvroCases.OfOrder::new,
            "fory", ForyCases.OfOrder::new);

    @Param("log")
    public String workload;

    @Param("tuplewire")
    public String library;

    private final Object[] given = new Object[SET];
    private final Object[] messages = new Object[SET];
    private final byte[][] packed = new byte[SET][];
    private Case<Object, Object> subject;

    /** Makes the set, and checks that the library reads back what it was given. */
    @Setup
    public void prepare() throws IOException {
        Model model = new Model();
        if (workload.equals("log")) {
            fill(LOG, model::log, log -> Case.digest(log.status, log.user));
        } else {
            fill(ORDER, model::order, order -> Case.digest(order.id, order.source));
        }
        // Otherwise each library's messages lie among the garbage of its builders.
        System.gc();
    }

    @SuppressWarnings("unchecked")
    private <R> void fill(Map<String, Supplier<Case<R, ?>>> cases, Supplier<R> rows, ToLongFunction<R> digest)
            throws IOException {
        Case<R, Object> chosen = (Case<R, Object>) cases.get(library).get();
        Case<R, ?> ours = cases.get("tuplewire").get();
        subject = (Case<Object, Object>) chosen;
        for (int index = 0; index < SET; index++) {
            R row = rows.get();
            Object message = chosen.convert(row);
            byte[] bytes = chosen.pack(message);
            Object back = chosen.unpack(bytes);
            // The model's own objects have no `equals`.
            boolean same = message == row ? ours.convert((R) back).equals(ours.convert(row)) : back.equals(message);
            if (!same || chosen.readTwo(bytes) != digest.applyAsLong(row)) {
                throw new AssertionError(library + " misreads " + workload + " number " + index);
            }
            given[index] = row;
            messages[index] = message;
            packed[index] = bytes;
        }
    }

    @Benchmark
    public void pack(Blackhole hole) throws IOException {
        for (Object message : messages) {
            hole.consume(subject.pack(message));
        }
    }

    @Benchmark
    public void buildAndPack(Blackhole hole) throws IOException {
        for (Object row : given) {
            hole.consume(subject.pack(subject.convert(row)));
        }
    }

    @Benchmark
    public void unpack(Blackhole hole) throws IOException {
        for (byte[] bytes : packed) {
            hole.consume(subject.unpack(bytes));
        }
    }

    @Benchmark
    public void readTwo(Blackhole hole) throws IOException {
        for (byte[] bytes : packed) {
            hole.consume(subject.readTwo(bytes));
        }
    }
}
