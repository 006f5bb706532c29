package dev.gex.internal.memory;

import dev.gex.GexException;
import java.nio.file.Path;
import java.util.List;

/**
 * Finds out how much more memory this process can use. The kernel overcommits, so an allocation that is too large
 * succeeds and gets the process killed later. Large requests are therefore checked first.
 */
public final class HostMemory {
    /**
     * Requests up to this size are not checked. Reading the figures takes longer than such an allocation, and the JVM's
     * own memory use varies by as much.
     */
    public static final long TOO_SMALL_TO_CHECK = 16 << 20;

    /** The number of bytes left under a limit, and the file that states that limit. */
    private record Room(long bytes, String limit) {}

    private HostMemory() {}

    /** Throws unless there is physical memory for {@code nbytes} more bytes. */
    public static void require(long nbytes) {
        if (nbytes > TOO_SMALL_TO_CHECK) {
            Room room = tightest(Path.of("/"));
            if (nbytes > room.bytes()) {
                throw new GexException(
                        "%d bytes are needed, but the host's memory and its cgroup's limit leave %d, by %s"
                                .formatted(nbytes, room.bytes(), room.limit()));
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

    /** Returns the lowest memory limit of this process's cgroups, regardless of current use. */
    public static long cgroupLimit() {
        return Cgroups.of(Path.of("/"), "memory").stream()
                .mapToLong(group -> field(limitOf(group), ""))
                .filter(limit -> limit >= 0)
                .min()
                .orElse(Long.MAX_VALUE);
    }

    static long available(Path root) {
        return tightest(root).bytes();
    }

    private static Room tightest(Path root) {
        long kibibytes = field(root.resolve("proc/meminfo"), "MemAvailable:");
        Room least = new Room(kibibytes >= 0 ? kibibytes * 1024 : Long.MAX_VALUE / 2, "MemAvailable in /proc/meminfo");
        for (Cgroups.Cgroup group : Cgroups.of(root, "memory")) {
            long room = room(group.folder(), group.unified(), field(limitOf(group), ""));
            least = room < least.bytes() ? new Room(room, limitOf(group).toString()) : least;
        }
        return least;
    }

    private static Path limitOf(Cgroups.Cgroup group) {
        return group.folder().resolve(group.unified() ? "memory.max" : "memory.limit_in_bytes");
    }

    private static long room(Path group, boolean unified, long limit) {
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
