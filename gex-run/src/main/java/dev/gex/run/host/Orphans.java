package dev.gex.run.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.gex.run.protocol.Variables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;

/**
 * Kills the processes that a killed rank had started. They have a new parent, but can be found by the job's secret in
 * their environment.
 */
final class Orphans {
    private Orphans() {}

    static void kill(String secret) {
        Instant launched = startOf(ProcessHandle.current());
        String mark = Variables.SECRET + "=" + secret;
        ProcessHandle.allProcesses()
                .filter(process -> !startOf(process).isBefore(launched) && hasVariable(process, mark))
                .forEach(RankProcess::killTree);
    }

    private static Instant startOf(ProcessHandle process) {
        return process.info().startInstant().orElse(Instant.MIN);
    }

    private static boolean hasVariable(ProcessHandle process, String entry) {
        try {
            return Files.readString(Path.of("/proc/" + process.pid() + "/environ"), ISO_8859_1)
                    .contains(entry);
        } catch (IOException goneOrAnotherUsers) {
            return false;
        }
    }
}
