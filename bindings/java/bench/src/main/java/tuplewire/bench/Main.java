package tuplewire.bench;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs JMH in rounds, in each of which the libraries take turns, and prints a table of each one's best round. */
public final class Main {
    private static final List<String> WORKLOADS = List.of("log", "order");
    private static final List<String> OPERATIONS = List.of("pack", "buildAndPack", "unpack", "readTwo");
    private static final Map<String, String> TITLES =
            Map.of("buildAndPack", "build and pack", "readTwo", "validate and read two fields");
    private static final List<String> LIBRARIES = List.of("tuplewire", "protobuf", "avro", "fory");

    private Main() {}

    public static void main(String[] arguments) throws IOException, RunnerException {
        String mode = String.join(" ", arguments);
        if (mode.equals("--check")) {
            check();
            return;
        }
        int rounds = mode.equals("--quick") ? 1 : 5;
        Map<List<String>, Double> times = new HashMap<>();
        for (int round = 1; round <= rounds; round++) {
            System.err.println("round " + round + " of " + rounds);
            for (String workload : WORKLOADS) {
                for (String operation : OPERATIONS) {
                    for (String library : LIBRARIES) {
                        // Other jobs can slow a whole JVM down, and never speed one up.
                        times.merge(List.of(workload, operation, library), measure(workload, operation, library), Math::min);
                    }
                }
            }
        }
        System.out.println("| Workload | Operation | ns | Over protobuf-java | Over Avro | Over Fory |");
        System.out.println("|---|---|--:|--:|--:|--:|");
        for (String workload : WORKLOADS) {
            for (String operation : OPERATIONS) {
                double ours = times.get(List.of(workload, operation, "tuplewire"));
                System.out.printf(Locale.ROOT, "| `%s` | %s | %.0f |", workload, TITLES.getOrDefault(operation, operation), ours);
                for (String peer : LIBRARIES.subList(1, LIBRARIES.size())) {
                    System.out.printf(Locale.ROOT, " %.2f |", ours / times.get(List.of(workload, operation, peer)));
                }
                System.out.println();
            }
        }
    }

    private static void check() throws IOException {
        for (String workload : WORKLOADS) {
            for (String library : LIBRARIES) {
                Operations operations = new Operations();
                operations.workload = workload;
                operations.library = library;
                operations.prepare();
            }
        }
    }

    /** Returns the nanoseconds for a message in a new JVM: the median of its passes over the set. */
    private static double measure(String workload, String operation, String library) throws RunnerException {
        Runner runner = new Runner(new OptionsBuilder()
                .include("\\." + operation + "$")
                .param("workload", workload)
                .param("library", library)
                .mode(Mode.SampleTime)
                .timeUnit(TimeUnit.NANOSECONDS)
                .forks(1)
                .jvmArgs("-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch", "-XX:+UseG1GC", "-Xbatch")
                .warmupIterations(2)
                .warmupTime(TimeValue.seconds(1))
                .measurementIterations(1)
                .measurementTime(TimeValue.milliseconds(500))
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build());
        return runner.runSingle().getPrimaryResult().getStatistics().getPercentile(50);
    }
}
