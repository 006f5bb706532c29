package dev.gex.conduit.smp;

import dev.gex.GexException;
import dev.gex.internal.memory.Cgroups;
import dev.gex.internal.memory.Reclaimer;
import dev.gex.internal.memory.ResourceLimit;
import java.io.BufferedReader;
import java.io.FileReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a region before the process runs out of mappings, addresses or descriptors. The JVM needs all three at
 * moments of its own choosing, and dies without the first two.
 */
final class MappingLimits {
    private static final int SPARE_DESCRIPTORS = 8;

    /** Counting the mappings takes up to tens of milliseconds, so this many may be made between counts. */
    private static final int MAX_UNCOUNTED = 1024;

    private static final long DESCRIPTORS = ResourceLimit.OPEN_FILES.value();
    private static final boolean ADDRESSES_ARE_LIMITED = ResourceLimit.ADDRESS_SPACE.value() != ResourceLimit.UNLIMITED;

    /** How many mappings may be made before the next count. The limit is the process's, so this is too. */
    private static long uncounted = 64;

    private MappingLimits() {}

    /** Throws if few descriptors are left after one that is to stay open. Linux always gives the lowest that is free. */
    static void requireSpareDescriptors(int descriptor) {
        if (descriptor >= DESCRIPTORS - SPARE_DESCRIPTORS) {
            throw new GexException("cannot make shared memory: too few file descriptors are left"
                    + ResourceLimit.advice(ResourceLimit.OPEN_FILES));
        }
    }

    /** Throws unless there is room for one more mapping of this size. */
    static synchronized void requireMapping(long nbytes) {
        // A released region keeps its addresses until a collection has found that no view of it is left.
        String purpose = "map " + nbytes + " bytes";
        if (ADDRESSES_ARE_LIMITED) {
            Reclaimer.require(purpose, () -> ResourceLimit.ADDRESS_SPACE.obstacleTo(nbytes));
        }
        Reclaimer.require(purpose, MappingLimits::obstacleToMapping);
        uncounted--;
    }

    private static @Nullable String obstacleToMapping() {
        if (uncounted > 0) {
            return null;
        }
        long limit = Cgroups.number(Cgroups.field(Path.of("/proc/sys/vm/max_map_count"), ""));
        long count = countMappings();
        uncounted = limit < 0 ? MAX_UNCOUNTED : Math.min(MAX_UNCOUNTED, limit - limit / 8 - count);
        return uncounted > 0
                ? null
                : "the process has %d mappings, and the JVM needs some; raise vm.max_map_count, which is %d"
                        .formatted(count, limit);
    }

    /** A stream, unlike a channel, can be read by a thread that has been interrupted. */
    private static long countMappings() {
        try (BufferedReader maps = new BufferedReader(new FileReader("/proc/self/maps", StandardCharsets.ISO_8859_1))) {
            return maps.lines().count();
        } catch (IOException e) {
            throw new GexException("cannot count this process's mappings: " + e, e);
        }
    }
}
