package dev.gex.spi;

import dev.gex.GexException;
import dev.gex.internal.memory.Cgroups;
import dev.gex.internal.memory.HostMemory;
import dev.gex.internal.memory.ResourceLimit;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Suffixes for a launcher's error messages. Each names any {@code ulimit} that may be the cause, or is empty. */
public final class LimitAdvice {
    /** A rank's threads, and those that serve it here, with a margin. */
    private static final int THREADS_PER_RANK = 64;

    /** No rank's JVM has less memory of its own. */
    private static final long LEAST_PER_JVM = 24 << 20;

    private static final int FEW_DESCRIPTORS = 64;

    /** One free descriptor proves nothing, since the JVM's own threads open files for a moment. */
    private static final int SPARE_DESCRIPTORS = 8;

    private LimitAdvice() {}

    /** Says whether this process has run out of file descriptors. */
    public static boolean lacksDescriptors() {
        return ResourceLimit.freeDescriptors() < SPARE_DESCRIPTORS;
    }

    /** Returns why this host's memory cannot hold so many more JVMs, or null if it may. */
    public static @Nullable String obstacleToJvms(int count) {
        try {
            HostMemory.require(count * LEAST_PER_JVM);
            return null;
        } catch (GexException e) {
            return "for %d JVMs, at least %s".formatted(count, e.getMessage());
        }
    }

    /** Names what may have ended a JVM on a host with so many ranks. The JVM's own output never names the limit. */
    public static String forJvm(int ranks) {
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

    /** Names what may have kept a thread from starting. */
    public static String forThread() {
        return ResourceLimit.advice(ResourceLimit.THREADS, ResourceLimit.ADDRESS_SPACE, ResourceLimit.DATA);
    }

    /** Names what may have kept a file from growing. */
    public static String forFile() {
        return ResourceLimit.advice(ResourceLimit.FILE_SIZE);
    }

    /** The kernel's load average ends in "running/existing last-pid". */
    private static long threadsOfHost() {
        String load = Cgroups.field(Path.of("/proc/loadavg"), "");
        return Math.max(0, Cgroups.number(load.replaceFirst(".*/(\\d+).*", "$1")));
    }
}
