package dev.gex.internal.limits;

import dev.gex.GexException;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.HostMemory;
import dev.gex.internal.memory.HostMemory.Room;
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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * What bounds one client's segments. The machine's memory is shared with every rank on it, whatever its namespaces, and
 * a cgroup's limit only with the ranks in that cgroup. Other ranks map this one's segments, so for each per-process
 * limit the lowest among them applies.
 */
public final class SegmentLimits {
    private final Settings settings;
    private final SharedMemory memory;
    private final int hostMates;
    private final long setting;
    private final List<String> pools = HostMemory.pools();

    /** The job ranks that draw on each of the machine's pools of memory. */
    private final Map<String, BitSet> members = new HashMap<>();

    /** Whether a rank that may map this one's segments is under other cgroups' limits. */
    private boolean sharesWithOtherCgroups;

    private final long mappedAtStart = ResourceLimit.ADDRESS_SPACE.used();
    private final AtomicLong unchecked = new AtomicLong();

    /** The live regions that take their pages as they are touched. The kernel counts the rest of them as free. */
    private final Set<Region> unbacked = ConcurrentHashMap.newKeySet();

    // The least among the machine's ranks, as they were at start-up.
    private long addressSpace = Long.MAX_VALUE;
    private long data = Long.MAX_VALUE;
    private long fileSize = Long.MAX_VALUE;
    private long leastSetting = Long.MAX_VALUE;

    /** Reads what {@link #describe} wrote on each rank. */
    public SegmentLimits(
            List<SetupMessage.Reader> entries, List<String> hosts, int rank, Settings settings, SharedMemory memory) {
        this.settings = settings;
        this.memory = memory;
        this.hostMates = Collections.frequency(hosts, hosts.get(rank));
        this.setting = settings.get(Setting.MAX_SEGMENT_SIZE).perRank(HostMemory.physical(), hostMates);
        for (int other = 0; other < hosts.size(); other++) {
            if (machineOf(hosts.get(other)).equals(machineOf(hosts.get(rank)))) {
                include(
                        other,
                        hosts.get(other).equals(hosts.get(rank)),
                        SetupMessage.reader(entries.get(other).bytes()));
            }
        }
    }

    /** Returns this rank's limits, for the first exchange of start-up. */
    public static byte[] describe(Settings settings) {
        MemoryLimit limit = settings.get(Setting.MAX_SEGMENT_SIZE);
        return new SetupMessage()
                .add(ResourceLimit.ADDRESS_SPACE.free())
                .add(ResourceLimit.DATA.free())
                .add(ResourceLimit.FILE_SIZE.value())
                .add(limit.perRank(HostMemory.physical(), 1))
                .add(limit.perHost() ? 1 : 0)
                .add(HostMemory.pools(), SetupMessage::add)
                .toBytes();
    }

    /** Returns the largest segment that this rank and all that share its memory or its cgroups could each allocate now. */
    public long maxSize() {
        long grown = Math.max(0, ResourceLimit.ADDRESS_SPACE.used() - mappedAtStart);
        long addresses = Math.min(ResourceLimit.ADDRESS_SPACE.free(), addressSpace - grown) - ResourceLimit.SPARE;
        long pages = memory.freeSpace() / hostMates;
        for (Room room : HostMemory.rooms()) {
            pages = Math.min(pages, room.bytes() / membersOf(room).cardinality());
        }
        long share = Math.min(pages - untouched(), addresses / hostMates);
        if (memory instanceof JvmMemory) {
            share = Math.min(share, (Math.min(ResourceLimit.DATA.free(), data) - ResourceLimit.SPARE) / hostMates);
        }
        long fixed = memory instanceof JvmMemory ? leastSetting : Math.min(leastSetting, fileSize);
        return Math.max(0, Math.min(fixed, share - share / 4)) & -SharedMemory.PAGE;
    }

    /**
     * Says whether a new segment's owner must touch all its pages at once, because a page is charged to the
     * process that touches it first.
     */
    public boolean mustBack() {
        return sharesWithOtherCgroups;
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
        // Each rank in a pool may take a batch, and the segment that completes it, before it looks again.
        long untouched = untouched();
        for (Room room : HostMemory.rooms()) {
            room.require(sum(
                    nbytes > batch ? nbytes : (batch + nbytes) * membersOf(room).cardinality(), untouched));
        }
        if (memory instanceof JvmMemory) {
            for (ResourceLimit limit : List.of(ResourceLimit.ADDRESS_SPACE, ResourceLimit.DATA)) {
                Reclaimer.require("allocate " + nbytes + " bytes", () -> limit.obstacleTo(nbytes));
            }
        }
        unchecked.set(0);
    }

    /** Throws unless each of this rank's pools can back what those of a group's members that draw on it ask for. */
    public void requireTogether(String what, Group group, long[] sizes) {
        long untouched = untouched();
        if (LongStream.of(sizes).reduce(untouched, SegmentLimits::sum) <= HostMemory.TOO_SMALL_TO_CHECK) {
            return;
        }
        for (Room room : HostMemory.rooms()) {
            BitSet ranks = membersOf(room);
            long[] asked = IntStream.range(0, sizes.length)
                    .filter(member -> ranks.get(group.jobRankOf(member)))
                    .mapToLong(member -> sizes[member])
                    .toArray();
            try {
                room.require(LongStream.of(asked).reduce(untouched, SegmentLimits::sum));
            } catch (GexException e) {
                String place = room.pool().equals(HostMemory.HOST) ? "on its host" : "in its cgroup";
                throw new GexException(
                        "for the %s of the %d ranks %s, %s".formatted(what, asked.length, place, e.getMessage()));
            }
        }
    }

    /** Returns the first word of a host's name, which is the same in all namespaces of one kernel. */
    private static String machineOf(String host) {
        return host.split(" ", 2)[0];
    }

    /** A limit that has been set since start-up counts as one for the whole machine. */
    private BitSet membersOf(Room room) {
        return members.getOrDefault(room.pool(), Objects.requireNonNull(members.get(HostMemory.HOST)));
    }

    private static long sum(long a, long b) {
        return a + Math.min(b, Long.MAX_VALUE - a);
    }

    private long untouched() {
        return unbacked.stream().mapToLong(Region::untouched).sum();
    }

    private void include(int rank, boolean isHostMate, SetupMessage.Reader limits) {
        addressSpace = Math.min(addressSpace, limits.number());
        data = Math.min(data, limits.number());
        fileSize = Math.min(fileSize, limits.number());
        leastSetting = Math.min(leastSetting, limits.number() / (limits.number() == 1 ? hostMates : 1));
        List<String> theirs = limits.list(SetupMessage.Reader::text);
        theirs.forEach(
                pool -> members.computeIfAbsent(pool, unused -> new BitSet()).set(rank));
        sharesWithOtherCgroups |= isHostMate && !theirs.equals(pools);
    }
}
