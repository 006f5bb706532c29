package dev.gex.internal.memory;

import dev.gex.GexException;
import java.nio.file.Path;
import java.util.List;

/**
 * How much more memory this process can touch. The kernel promises any amount and kills the process later, so large
 * requests are checked first.
 */
public final class HostMemory {
    /** Reading the figures takes longer than an allocation of this size, and the JVM's own use varies by as much. */
    private static final long TOO_SMALL_TO_CHECK = 16 << 20;

    private HostMemory() {}

    /** Throws unless {@code nbytes} more can be backed. */
    public static void require(long nbytes) {
        if (nbytes > TOO_SMALL_TO_CHECK) {
            long available = available();
            if (nbytes > available) {
                throw new GexException("%d bytes are needed, but the host's memory and its cgroup's limit leave %d"
                        .formatted(nbytes, available));
            }
        }
    }

    /** Returns the host's physical memory in bytes, or 0 if that cannot be read. */
    public static long physical() {
        return Math.max(0, field(Path.of("/proc/meminfo"), "MemTotal:")) * 1024;
    }

    /** Returns the bytes left on the host or under any cgroup limit, whichever is least. */
    public static long available() {
        return available(Path.of("/"));
    }

    static long available(Path root) {
        long least = Long.MAX_VALUE / 2;
        long kibibytes = field(root.resolve("proc/meminfo"), "MemAvailable:");
        if (kibibytes >= 0) {
            least = kibibytes * 1024;
        }
        for (Cgroups.Cgroup group : Cgroups.of(root, "memory")) {
            least = Math.min(least, room(group.folder(), group.unified()));
        }
        return least;
    }

    private static long room(Path group, boolean unified) {
        long limit = field(group.resolve(unified ? "memory.max" : "memory.limit_in_bytes"), "");
        if (limit < 0) {
            return Long.MAX_VALUE;
        }
        long used = field(group.resolve(unified ? "memory.current" : "memory.usage_in_bytes"), "");
        // Cached file pages count as used, but the kernel drops them to make room.
        for (String cache : List.of("inactive_file ", "active_file ")) {
            used -= Math.max(0, field(group.resolve("memory.stat"), unified ? cache : "total_" + cache));
        }
        return Math.max(0, limit - Math.max(0, used));
    }

    private static long field(Path file, String label) {
        return Cgroups.number(Cgroups.field(file, label));
    }
}
