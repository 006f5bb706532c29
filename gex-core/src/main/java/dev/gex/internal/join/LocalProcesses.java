package dev.gex.internal.join;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** What this host's kernel shows of other ranks' processes. It is the only proof that one has ended without a word. */
final class LocalProcesses {
    private static final long UNKNOWN = 0;

    /** The index of the start time among the fields of /proc/PID/stat that follow the command's name. */
    private static final int START_TIME = 19;

    private LocalProcesses() {}

    /** Names this process, by its id and a digest of its host, namespace and start time. */
    static long own() {
        return nameOf(ProcessHandle.current().pid());
    }

    static boolean isVisible(long process) {
        return process != UNKNOWN && nameOf(process >> Integer.SIZE) == process;
    }

    /** Its sockets close a moment before it is a zombie, but only after each of its threads has given up its memory. */
    static boolean hasEnded(long process) {
        Path folder = Path.of("/proc/" + (process >> Integer.SIZE));
        try (Stream<Path> threads = Files.list(folder.resolve("task"))) {
            return threads.allMatch(LocalProcesses::hasNoMemory);
        } catch (IOException | UncheckedIOException e) {
            return Files.notExists(folder);
        }
    }

    private static boolean hasNoMemory(Path thread) {
        try {
            return Files.readString(thread.resolve("statm")).startsWith("0 ");
        } catch (IOException e) {
            return Files.notExists(thread);
        }
    }

    private static long nameOf(long pid) {
        try {
            String stat = Files.readString(Path.of("/proc/" + pid, "stat"), ISO_8859_1);
            String origin = Files.readString(Path.of("/proc/sys/kernel/random/boot_id"))
                    + Files.readSymbolicLink(Path.of("/proc/" + pid, "ns", "pid"))
                    + stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1)[START_TIME];
            return pid << Integer.SIZE | Integer.toUnsignedLong(origin.hashCode());
        } catch (IOException hidden) {
            return UNKNOWN;
        }
    }
}
