package dev.gex.run.host;

import dev.gex.spi.ResourceLimit;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The limits that could be why a JVM on this host has died. A JVM's own last words never name them. */
public final class TightLimits {
    /** A rank's threads, and those that serve it here, with a margin. */
    private static final int THREADS_PER_RANK = 64;

    private static final int FEW_DESCRIPTORS = 64;

    private TightLimits() {}

    /** Returns words to append to a message, or nothing if no limit is near for so many ranks. */
    static String advice(int ranks) {
        List<ResourceLimit> suspects =
                new ArrayList<>(List.of(ResourceLimit.ADDRESS_SPACE, ResourceLimit.DATA, ResourceLimit.CPU_TIME));
        // These two always have some value.
        if (ResourceLimit.THREADS.value() < threadsOfHost() + (long) THREADS_PER_RANK * ranks) {
            suspects.add(ResourceLimit.THREADS);
        }
        if (ResourceLimit.OPEN_FILES.value() < FEW_DESCRIPTORS) {
            suspects.add(ResourceLimit.OPEN_FILES);
        }
        return ResourceLimit.advice(suspects.toArray(ResourceLimit[]::new));
    }

    /** Ends this process if any of its threads dies, since the job would hang without it. The ranks then halt too. */
    public static void haltOnUncaughtException() {
        // Found now, because a process that has met a limit may be unable to look.
        String advice = advice(Runtime.getRuntime().availableProcessors());
        Thread.setDefaultUncaughtExceptionHandler((thread, thrown) -> {
            try {
                System.err.println("gexrun: cannot go on after " + thrown + advice);
                if (advice.isEmpty()) {
                    thrown.printStackTrace();
                }
            } finally {
                Runtime.getRuntime().halt(1);
            }
        });
    }

    /** The kernel's load average ends in "running/existing last-pid". */
    private static long threadsOfHost() {
        try {
            return Long.parseLong(Files.readString(Path.of("/proc/loadavg")).replaceFirst("(?s).*/(\\d+).*", "$1"));
        } catch (IOException | NumberFormatException unknown) {
            return 0;
        }
    }
}
