package dev.gex.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.run.testing.ChildJvm;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;

/** A real gexrun process, with its output in files. */
final class Run implements AutoCloseable {
    /** A remote shell that stays on this host, with a new environment. */
    static final String NEAR_SHELL = "sh -c 'exec env -i PATH=\"$PATH\" \"$@\"'";

    private static final long DEADLINE_SECONDS = 100;

    final Process process;
    private final Path out;
    private final Path err;
    private List<ProcessHandle> family = List.of();

    private Run(Path folder, List<String> command, Map<String, String> variables) throws IOException {
        out = Files.createTempFile(folder, "out", "");
        err = Files.createTempFile(folder, "err", "");
        ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
        builder.environment().keySet().removeIf(name -> name.matches("(GEX|GASNET|SLURM)_.*"));
        builder.environment().putAll(variables);
        process =
                builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    }

    static Run start(Path folder, String... arguments) throws IOException {
        return start(folder, List.of(), Map.of(), arguments);
    }

    /** Starts gexrun through {@code prefix}. Names resolve only through the folder's own file "etc-hosts". */
    static Run start(Path folder, List<String> prefix, Map<String, String> variables, String... arguments)
            throws IOException {
        List<String> command = new ArrayList<>(prefix);
        String names = "-Djdk.net.hosts.file=" + folder.resolve("etc-hosts");
        command.addAll(ChildJvm.gexrun(List.of(names), ChildJvm.QUICK_COMPILER));
        command.addAll(List.of(arguments));
        return new Run(folder, command, variables);
    }

    /** Starts gexrun through its script, in the layout of an archive whose one jar refers to the test's classes. */
    static Run script(Path folder, List<String> prefix, Map<String, String> variables, String... arguments)
            throws IOException {
        Path script = Files.copy(
                Path.of("../bin/gexrun"),
                Files.createDirectory(folder.resolve("bin")).resolve("gexrun"));
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes()
                .put(
                        Attributes.Name.CLASS_PATH,
                        ClassPath.ofLauncher().entries().stream()
                                .map(entry -> Path.of(entry).toUri().toString())
                                .collect(Collectors.joining(" ")));
        Path jar = Files.createDirectory(folder.resolve("lib")).resolve("all.jar");
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();
        List<String> command = new ArrayList<>(prefix);
        command.addAll(List.of("env", "JAVA_HOME=" + System.getProperty("java.home"), "bash", script.toString()));
        command.addAll(List.of(arguments));
        return new Run(folder, command, variables);
    }

    /** Runs one of the {@link Scenarios}. Ranks that end by themselves get ample time to. */
    static Run scenario(Path folder, int ranks, String name, String... options) throws IOException {
        List<String> arguments = new ArrayList<>(List.of("-n", Integer.toString(ranks), "--grace", "60s"));
        arguments.addAll(List.of(options));
        arguments.addAll(List.of(Scenarios.class.getName(), name));
        return start(folder, arguments.toArray(String[]::new));
    }

    Run feed(byte[] input) throws IOException {
        try (OutputStream stream = process.getOutputStream()) {
            stream.write(input);
        }
        return this;
    }

    int status() throws InterruptedException {
        assertThat(process.waitFor(DEADLINE_SECONDS, TimeUnit.SECONDS))
                .as(() -> "gexrun ends; so far it said: " + err())
                .isTrue();
        return process.exitValue();
    }

    void assertStatus(int expected) throws InterruptedException {
        assertThat(status()).as(this::err).isEqualTo(expected);
    }

    String out() {
        return read(out);
    }

    List<String> lines() {
        return out().lines().toList();
    }

    String err() {
        return read(err);
    }

    /** Waits until that many lines have been printed, and notes the processes that then exist. */
    List<ProcessHandle> awaitLines(int count) throws InterruptedException {
        await("the ranks are ready", () -> lines().size() >= count);
        family = process.descendants().toList();
        return family;
    }

    void awaitNoProcessLeft() throws InterruptedException {
        assertThat(family).isNotEmpty();
        await("every process ends", () -> family.stream().noneMatch(Run::isRunning));
    }

    void signal(String name, long pid) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid)
                        .start()
                        .waitFor())
                .isZero();
    }

    @Override
    public void close() {
        List<ProcessHandle> rest = process.descendants().toList();
        process.destroyForcibly();
        rest.forEach(ProcessHandle::destroyForcibly);
        family.forEach(ProcessHandle::destroyForcibly);
    }

    /** An orphan stays a zombie where the first process of a container does not reap it. */
    private static boolean isRunning(ProcessHandle process) {
        try {
            return process.isAlive()
                    && !Files.readString(Path.of("/proc/" + process.pid() + "/stat"))
                            .contains(") Z ");
        } catch (IOException gone) {
            return false;
        }
    }

    void await(String what, BooleanSupplier condition) throws InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(DEADLINE_SECONDS);
        while (!condition.getAsBoolean()) {
            assertThat(deadline - System.nanoTime())
                    .as(() -> what + "; gexrun said: " + err())
                    .isPositive();
            Thread.sleep(20);
        }
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
