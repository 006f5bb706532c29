package dev.gex.internal.limits;

import dev.gex.GexException;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.HostMemory;
import dev.gex.internal.memory.Reclaimer;
import dev.gex.internal.memory.ResourceLimit;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.internal.shm.JvmMemory;
import dev.gex.spi.MemoryLimit;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import dev.gex.spi.SharedMemory;
import dev.gex.spi.SharedMemory.Region;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/**
 * What bounds one client's segments. Memory is shared with every rank on the machine, whatever its namespaces. The
 * ranks there may run under different limits, and one's segment is mapped by others, so the least limits count.
 */
public final class SegmentLimits {
    private final Settings settings;
    private final SharedMemory memory;
    private final int hostMates;
    private final long setting;
    private final BitSet machineMates = new BitSet();
    private final long mappedAtStart = ResourceLimit.ADDRESS_SPACE.used();
    private final AtomicLong unchecked = new AtomicLong();

    /** The live regions that take their pages as they are touched. The kernel counts the rest of them as free. */
    private final Set<Region> unbacked = ConcurrentHashMap.newKeySet();

    // The least among the machine's ranks, as they were at start-up.
    private long addressSpace = Long.MAX_VALUE;
    private long data = Long.MAX_VALUE;
    private long fileSize = Long.MAX_VALUE;
    private long cgroup = Long.MAX_VALUE;
    private long leastSetting = Long.MAX_VALUE;

    /** Reads what {@link #describe} wrote on each rank. */
    public SegmentLimits(
            List<SetupMessage.Reader> entries, List<String> hosts, int rank, Settings settings, SharedMemory memory) {
        this.settings = settings;
        this.memory = memory;
        this.hostMates = Collections.frequency(hosts, hosts.get(rank));
        IntStream.range(0, hosts.size())
                .filter(other -> machineOf(hosts.get(other)).equals(machineOf(hosts.get(rank))))
                .forEach(machineMates::set);
        this.setting = settings.get(Setting.MAX_SEGMENT_SIZE).perRank(HostMemory.physical(), hostMates);
        machineMates.stream()
                .mapToObj(mate ->
                        SetupMessage.readers(List.of(entries.get(mate).bytes())).get(0))
                .forEach(this::include);
    }

    /** Returns this rank's limits, for the first exchange of start-up. */
    public static byte[] describe(Settings settings) {
        MemoryLimit limit = settings.get(Setting.MAX_SEGMENT_SIZE);
        return new SetupMessage()
                .add(ResourceLimit.ADDRESS_SPACE.free())
                .add(ResourceLimit.DATA.free())
                .add(ResourceLimit.FILE_SIZE.value())
                .add(HostMemory.cgroupLimit())
                .add(limit.perRank(HostMemory.physical(), 1))
                .add(limit.perHost() ? 1 : 0)
                .toBytes();
    }

    /** Returns the largest segment that every rank on the machine could allocate now. */
    public long maxSize() {
        int ranks = machineMates.cardinality();
        long grown = Math.max(0, ResourceLimit.ADDRESS_SPACE.used() - mappedAtStart);
        long addresses = Math.min(ResourceLimit.ADDRESS_SPACE.free(), addressSpace - grown) - ResourceLimit.SPARE;
        long pages = Math.min(Math.min(HostMemory.available(), cgroup), memory.freeSpace());
        long share = Math.min(pages / ranks - untouched(), addresses / hostMates);
        if (memory instanceof JvmMemory) {
            share = Math.min(share, (Math.min(ResourceLimit.DATA.free(), data) - ResourceLimit.SPARE) / hostMates);
        }
        long fixed = memory instanceof JvmMemory ? leastSetting : Math.min(leastSetting, fileSize);
        return Math.max(0, Math.min(fixed, share - share / 4)) & -SharedMemory.PAGE;
    }

    /** Counts the untouched pages of a region as taken, until {@link #removeUnbacked} is called. */
    public void addUnbacked(Region region) {
        unbacked.add(region);
    }

    public void removeUnbacked(Region region) {
        unbacked.remove(region);
    }

    public void checkSize(long nbytes) {
        if (nbytes <= 0) {
            throw new IllegalArgumentException("a segment needs at least 1 byte, not " + nbytes);
        }
        if (nbytes > setting) {
            throw new GexException("a segment of %d bytes is over the limit of %d set by %s"
                    .formatted(nbytes, setting, settings.origin(Setting.MAX_SEGMENT_SIZE)));
        }
    }

    /** Throws unless the machine can back a new segment. Small ones are checked a batch at a time. */
    public void requireMemory(long nbytes) {
        long batch = HostMemory.TOO_SMALL_TO_CHECK;
        if (nbytes <= batch && unchecked.addAndGet(nbytes) <= batch) {
            return;
        }
        // Each rank on the machine may take a batch, and the segment that completes it, before it looks again.
        requireBesidesUntouched(nbytes > batch ? nbytes : (batch + nbytes) * machineMates.cardinality());
        if (memory instanceof JvmMemory) {
            for (ResourceLimit limit : List.of(ResourceLimit.ADDRESS_SPACE, ResourceLimit.DATA)) {
                Reclaimer.require("allocate " + nbytes + " bytes", () -> limit.obstacleTo(nbytes));
            }
        }
        unchecked.set(0);
    }

    /** Throws unless the machine can back what those of a group's members that are on it ask for. */
    public void requireTogether(String what, Group group, long[] sizes) {
        long total = 0;
        int ranks = 0;
        for (int member = 0; member < sizes.length; member++) {
            if (machineMates.get(group.jobRankOf(member))) {
                total += Math.min(sizes[member], Long.MAX_VALUE - total);
                ranks++;
            }
        }
        try {
            requireBesidesUntouched(total);
        } catch (GexException e) {
            throw new GexException("for the %s of the %d ranks on its host, %s".formatted(what, ranks, e.getMessage()));
        }
    }

    /** Returns the first word of a host's name, which is the same in all namespaces of one kernel. */
    private static String machineOf(String host) {
        return host.split(" ", 2)[0];
    }

    private void requireBesidesUntouched(long nbytes) {
        HostMemory.require(nbytes + Math.min(untouched(), Long.MAX_VALUE - nbytes));
    }

    private long untouched() {
        return unbacked.stream().mapToLong(Region::untouched).sum();
    }

    private void include(SetupMessage.Reader limits) {
        addressSpace = Math.min(addressSpace, limits.number());
        data = Math.min(data, limits.number());
        fileSize = Math.min(fileSize, limits.number());
        cgroup = Math.min(cgroup, limits.number());
        leastSetting = Math.min(leastSetting, limits.number() / (limits.number() == 1 ? hostMates : 1));
    }
}
