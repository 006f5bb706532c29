package dev.gex.benchmarks.driver;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The options that every command takes. */
final class Common {
    @Option(names = "--quick", description = "Shorter runs and fewer cases, for a rough picture.")
    boolean quick;

    @Option(names = "--out", paramLabel = "DIR", description = "Where the CSV and SVG files go (${DEFAULT-VALUE}).")
    Path out = Path.of("target", "benchmarks");

    @Option(names = "-J", paramLabel = "OPTION", description = "An option for the ranks' JVMs, such as a profiler.")
    List<String> jvmOptions = new ArrayList<>();

    void write(String name, String content) throws IOException {
        Files.createDirectories(out);
        System.err.println("wrote " + Files.writeString(out.resolve(name), content));
    }
}
