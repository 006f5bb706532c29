package dev.gex.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Starts JVMs on the tests' class path, and leaves none behind. */
public final class Commands {
    /** So many JVMs would cost more than the tests if all compiled at full strength, and fill the host with heaps. */
    private static final String RANK_OPTIONS =
            System.getProperty("conformance.jvm", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms32m");

    private Commands() {}

    /** Returns a command that runs a JVM with exactly these options and arguments. */
    public static ProcessBuilder java(List<String> arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path")));
        command.addAll(arguments);
        return new ProcessBuilder(command);
    }

    /** Returns a command that gives gexrun these arguments, with the settings as variables. */
    public static ProcessBuilder gexrun(int ranks, Map<String, String> settings, List<String> arguments) {
        List<String> command = new ArrayList<>(List.of("dev.gex.run.Gexrun", "-n", String.valueOf(ranks)));
        for (String option : RANK_OPTIONS.strip().split("\\s+")) {
            command.add("-J" + option);
        }
        command.addAll(arguments);
        ProcessBuilder builder = java(command);
        settings.forEach((name, value) ->
                builder.environment().put("GEX_" + name.toUpperCase(Locale.ROOT).replace('.', '_'), value));
        return builder;
    }

    /** Runs a command to its end. If that takes too long, ends it and all that it started, and fails. */
    public static Outcome run(ProcessBuilder command) {
        try {
            Path out = Files.createTempFile("gex-conformance", ".out");
            Path err = Files.createTempFile("gex-conformance", ".err");
            try {
                Process process = command.redirectOutput(out.toFile())
                        .redirectError(err.toFile())
                        .start();
                process.getOutputStream().close();
                if (!ends(process)) {
                    kill(process);
                    throw new AssertionError("the command did not end; it printed:\n" + text(out) + text(err));
                }
                return new Outcome(process.exitValue(), text(out), text(err));
            } finally {
                Files.delete(out);
                Files.delete(err);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void kill(Process process) {
        List<ProcessHandle> descendants = process.descendants().toList();
        process.destroyForcibly();
        descendants.forEach(ProcessHandle::destroyForcibly);
    }

    static String text(Path file) throws IOException {
        return new String(Files.readAllBytes(file), UTF_8);
    }

    private static boolean ends(Process process) {
        try {
            return process.waitFor(Deadline.LIMIT.toSeconds(), TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
