package dev.gex.conduit.smp;

import dev.gex.Memory;
import dev.gex.internal.memory.Cgroups;
import dev.gex.libc.Libc;
import dev.gex.libc.NativeCalls;
import dev.gex.spi.Processors;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.Map;

/**
 * Tells the kernel where a new region's pages should lie, and that they may be huge. All of it is advice, so a refusal, as
 * by a container's seccomp filter, is ignored.
 *
 * @param node the NUMA node that this process is confined to, or {@link #ANY_NODE}
 * @param hugeOnRequest whether shared memory gets huge pages only where a mapping asks for them
 */
record PagePlacement(int node, boolean hugeOnRequest) {
    static final int ANY_NODE = -1;

    /** A smaller region cannot hold a huge page. */
    private static final long HUGE_PAGE = 2 << 20;

    private static final int MADV_HUGEPAGE = 14;
    private static final int MADV_POPULATE_WRITE = 23;
    private static final int MPOL_PREFERRED = 1;

    /** The C library has no function for {@code mbind}, and its number depends on the architecture. */
    private static final Map<String, Integer> MBIND = Map.of("amd64", 237, "aarch64", 235);

    /** Reads this process's situation from the file system at {@code root}. */
    static PagePlacement of(Path root) {
        String huge = Cgroups.field(root.resolve("sys/kernel/mm/transparent_hugepage/shmem_enabled"), "");
        return new PagePlacement(homeNode(root), huge.contains("[advise]"));
    }

    /** Advises on a region that has no pages yet. The node holds whichever neighbour touches a page first. */
    void placeNew(long address, long nbytes, boolean toBeReserved) {
        Integer mbind = MBIND.get(System.getProperty("os.arch"));
        if (node != ANY_NODE && mbind != null) {
            Memory mask = Memory.allocate((node / Long.SIZE + 2L) * Long.BYTES);
            mask.putLong((long) (node / Long.SIZE) * Long.BYTES, 1L << node);
            // The kernel reads one bit fewer than it is told.
            NativeCalls.callWide(
                    Libc.function("syscall"), mbind, address, nbytes, MPOL_PREFERRED, mask.address(), node + 2L, 0);
            Reference.reachabilityFence(mask);
        }
        placeOpened(address, nbytes);
        if (toBeReserved && hugeOnRequest && nbytes >= HUGE_PAGE) {
            // fallocate knows of no mapping, and so would take small pages.
            NativeCalls.call(Libc.function("madvise"), address, nbytes, MADV_POPULATE_WRITE);
        }
    }

    /** Advises on any mapping of a region, since the request for huge pages belongs to the mapping. */
    void placeOpened(long address, long nbytes) {
        if (nbytes >= HUGE_PAGE) {
            NativeCalls.call(Libc.function("madvise"), address, nbytes, MADV_HUGEPAGE);
        }
    }

    /** A policy that the user has set, as with {@code numactl --interleave}, is left to work. */
    private static int homeNode(Path root) {
        Map<Integer, Integer> nodes = Processors.nodes(root);
        if (nodes.values().stream().distinct().count() < 2) {
            return ANY_NODE;
        }
        int[] own = Processors.numbersIn(Processors.affinity(root))
                .map(processor -> nodes.getOrDefault(processor, ANY_NODE))
                .distinct()
                .toArray();
        return own.length == 1
                        && Cgroups.field(root.resolve("proc/self/numa_maps"), "")
                                .matches("\\S+ default( .*)?")
                ? own[0]
                : ANY_NODE;
    }
}
