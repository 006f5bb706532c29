package dev.gex.benchmarks.driver;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Runs a program to its end, or to a deadline. */
final class Processes {
    private Processes() {}

    /** Returns what the program printed, or nothing if it ran out of time. Throws if it fails. */
    static Optional<String> run(List<String> command, Map<String, String> variables, Duration limit)
            throws IOException, InterruptedException {
        Path log = Files.createTempFile("gex-benchmark", ".log");
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
        builder.environment().putAll(variables);
        Process process = builder.start();
        try {
            process.getOutputStream().close();
            if (!process.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS)) {
                return Optional.empty();
            }
            String output = new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
            if (process.exitValue() != 0) {
                throw new IOException("a run ended with status %d:%n%s".formatted(process.exitValue(), output));
            }
            return Optional.of(output);
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
            Files.delete(log);
        }
    }
}
