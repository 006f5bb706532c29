package dev.gex.launch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Runs real programs for the tests. */
final class LauncherCommands {
    private static final int DEADLINE_SECONDS = 100;

    private LauncherCommands() {}

    record Outcome(int status, String output) {}

    /** Skips the test if a program is missing, or fails it where everything should be installed. */
    static void require(String program) {
        boolean found = Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .anyMatch(folder -> Files.isExecutable(Path.of(folder, program)));
        require(found, program + " is not installed");
    }

    static void require(boolean condition, String otherwise) {
        if (System.getProperty("conformance.strict") != null) {
            assertThat(condition).withFailMessage(otherwise).isTrue();
        }
        assumeTrue(condition, otherwise);
    }

    /** Runs {@link Scenario} after the words of {@code prefix}. */
    static Outcome scenario(String prefix, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(prefix.split(" ")));
        command.addAll(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                Scenario.class.getName()));
        command.addAll(List.of(arguments));
        return run(command);
    }

    static Outcome run(List<String> command) throws IOException, InterruptedException {
        require(command.get(0));
        Path log = Files.createTempFile("gex-launch", ".log");
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            boolean ended = process.waitFor(DEADLINE_SECONDS, TimeUnit.SECONDS);
            String output = Files.readString(log);
            assertThat(ended).as("ended in time, having printed: %s", output).isTrue();
            return new Outcome(process.exitValue(), output);
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
            Files.delete(log);
        }
    }
}
