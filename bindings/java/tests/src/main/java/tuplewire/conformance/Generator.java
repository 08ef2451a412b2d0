package tuplewire.conformance;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** Generates, compiles and loads the classes of many schemas, each in a package of its own. */
final class Generator {
    private static final int BAD_SCHEMA = 2;

    private final String program;
    private final Path sources;
    private final Path classes;
    private final Path scratch;
    private ClassLoader loader;

    Generator(String program, Path folder) throws IOException {
        this.program = program;
        sources = folder.resolve("sources");
        classes = Files.createDirectories(folder.resolve("classes"));
        scratch = Files.createDirectories(folder.resolve("checked"));
    }

    private ProcessBuilder command(String file, String name, Path output) {
        return new ProcessBuilder(program, "gen", "java", "-s", file, "--package", name, "-o", output.toString());
    }

    boolean accepts(String file) throws IOException, InterruptedException {
        // The classes of two schemas may be versions of each other, which one folder cannot hold.
        Path empty = Files.createTempDirectory(scratch, "");
        int status = command(file, "checked", empty).redirectError(ProcessBuilder.Redirect.DISCARD).start().waitFor();
        if (status != 0 && status != BAD_SCHEMA) {
            throw new IOException("the generator ended with status " + status + " on " + file);
        }
        return status == 0;
    }

    void generate(String name, String file) throws IOException, InterruptedException {
        if (command(file, name, sources).redirectError(ProcessBuilder.Redirect.INHERIT).start().waitFor() != 0) {
            throw new IOException("the generator refused " + file);
        }
    }

    void compile() throws IOException {
        List<String> arguments = new ArrayList<>(
                List.of("--release", "11", "-proc:none", "-Xlint:all,-path", "-Werror", "-d", classes.toString()));
        files(sources).forEach(file -> arguments.add(file.toString()));
        if (ToolProvider.getSystemJavaCompiler().run(null, System.err, null, arguments.toArray(String[]::new)) != 0) {
            throw new IOException("the generated code does not compile");
        }
        loader = new URLClassLoader(new URL[] {classes.toUri().toURL()});
    }

    /** Returns the classes of one schema file, by the full names of their types. */
    Map<String, Generated> classes(String name) throws IOException, ReflectiveOperationException {
        Map<String, Generated> found = new HashMap<>();
        for (Path file : files(sources.resolve(name))) {
            String path = sources.relativize(file).toString().replaceFirst("\\.java$", "");
            Class<?> loaded = loader.loadClass(path.replace(file.getFileSystem().getSeparator(), "."));
            Generated generated = new Generated(loaded, Files.readString(file));
            found.put(generated.type.name(), generated);
        }
        return found;
    }

    private static List<Path> files(Path folder) throws IOException {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(Files::isRegularFile).collect(Collectors.toList());
        }
    }
}
