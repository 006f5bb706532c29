package dev.gex.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gex.run.testing.ChildJvm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Starts JVMs on the tests' class path, and leaves none behind. */
public final class Commands {
    /** By default the ranks do without the optimizing compiler, which in so many JVMs costs more than the tests. */
    private static final List<String> RANK_OPTIONS = Optional.ofNullable(System.getProperty("conformance.jvm"))
            .map(options -> List.of(options.strip().split("\\s+")))
            .orElse(ChildJvm.QUICK_COMPILER);

    private Commands() {}

    /** Returns a command that runs a JVM with these options and arguments. */
    public static ProcessBuilder java(List<String> arguments) {
        List<String> command = ChildJvm.java();
        command.addAll(arguments);
        return new ProcessBuilder(command);
    }

    /** Returns a command that gives gexrun these arguments, with the settings as variables. */
    public static ProcessBuilder gexrun(int ranks, Map<String, String> settings, List<String> arguments) {
        List<String> command = ChildJvm.gexrun(List.of(), RANK_OPTIONS);
        command.addAll(List.of("-n", String.valueOf(ranks)));
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command);
        settings.forEach((name, value) ->
                builder.environment().put("GEX_" + name.toUpperCase(Locale.ROOT).replace('.', '_'), value));
        return builder;
    }

    /** Runs a shell script in user, mount and network namespaces of its own. */
    static Outcome isolated(String script, List<String> arguments) {
        List<String> command =
                new ArrayList<>(List.of("unshare", "--map-root-user", "--mount", "--net", "sh", "-c", script, "sh"));
        command.addAll(arguments);
        return run(new ProcessBuilder(command));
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
