package dev.gex.runtime;

import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.agrona.BitUtil;

/**
 * A best-fit allocator over a range of offsets or addresses. Of the smallest gaps that fit it picks the lowest, so the
 * same sequence of calls gives the same results on every rank. Thread-safe.
 */
final class Extents {
    /** The minimum alignment of a block. */
    static final long MIN_ALIGNMENT = 16;

    /**
     * How many gaps may be rejected because of alignment padding before the search skips to one that is sure to fit.
     */
    private static final int MAX_PROBES = 8;

    private final long capacity;
    private final Map<Long, Long> blocks = new HashMap<>();
    private final NavigableMap<Long, Gap> byStart = new TreeMap<>();
    private final NavigableSet<Gap> bySize =
            new TreeSet<>(Comparator.comparingLong(Gap::size).thenComparingLong(Gap::start));
    private long available;

    private record Gap(long start, long size) {
        long end() {
            return start + size;
        }

        long padding(long alignment) {
            return -start & (alignment - 1);
        }
    }

    Extents(long start, long size) {
        this.capacity = size;
        insert(start, size);
    }

    /** Throws unless the size and alignment are valid. The caller adds its own name to the message. */
    static void check(long nbytes, long alignment) {
        if (nbytes <= 0) {
            throw new IllegalArgumentException("a block needs at least 1 byte, not " + nbytes);
        }
        if (!BitUtil.isPowerOfTwo(alignment)) {
            throw new IllegalArgumentException("the alignment " + alignment + " is not a power of two");
        }
    }

    /**
     * Allocates a block and returns its start. {@code caller} is the prefix of the error message if there is no space.
     */
    synchronized long allocate(String caller, long nbytes, long wanted) {
        long alignment = Math.max(wanted, MIN_ALIGNMENT);
        int tried = 0;
        for (Gap gap : bySize.tailSet(new Gap(Long.MIN_VALUE, nbytes))) {
            if (gap.padding(alignment) <= gap.size() - nbytes) {
                return allocateFrom(gap, nbytes, alignment);
            }
            Gap roomy = ++tried == MAX_PROBES ? bySize.ceiling(new Gap(Long.MIN_VALUE, nbytes + alignment)) : null;
            if (roomy != null) {
                return allocateFrom(roomy, nbytes, alignment);
            }
        }
        throw new OutOfSpaceException(
                "%s: no room for %d bytes aligned to %d: %d of the heap's %d bytes are free, at most %d in one piece"
                        .formatted(
                                caller,
                                nbytes,
                                alignment,
                                available,
                                capacity,
                                bySize.isEmpty() ? 0 : bySize.last().size()));
    }

    /** Returns the requested size of the live block at {@code start}, or -1 if none starts there. */
    synchronized long sizeOf(long start) {
        return blocks.getOrDefault(start, -1L);
    }

    /** Frees a block, and returns whether there was one. */
    synchronized boolean release(long start) {
        Long size = blocks.remove(start);
        if (size == null) {
            return false;
        }
        long from = start;
        long to = start + size;
        Map.Entry<Long, Gap> before = byStart.lowerEntry(start);
        if (before != null && before.getValue().end() == from) {
            from = remove(before.getValue()).start();
        }
        Gap after = byStart.get(to);
        if (after != null) {
            to = remove(after).end();
        }
        insert(from, to - from);
        return true;
    }

    synchronized long available() {
        return available;
    }

    private long allocateFrom(Gap gap, long nbytes, long alignment) {
        long start = remove(gap).start() + gap.padding(alignment);
        insert(gap.start(), start - gap.start());
        insert(start + nbytes, gap.end() - start - nbytes);
        blocks.put(start, nbytes);
        return start;
    }

    private void insert(long start, long size) {
        if (size > 0) {
            Gap gap = new Gap(start, size);
            byStart.put(start, gap);
            bySize.add(gap);
            available += size;
        }
    }

    private Gap remove(Gap gap) {
        byStart.remove(gap.start());
        bySize.remove(gap);
        available -= gap.size();
        return gap;
    }
}
