package dev.gex.internal.segment;

import dev.gex.internal.progress.Health;
import dev.gex.spi.SharedMemory.Region;
import org.jspecify.annotations.Nullable;

/** The segments that this rank knows of, its own included, by job rank and endpoint. Takes no lock. */
public final class Directory {
    private final Health health;
    private final EndpointMap<Entry> entries;

    private record Entry(
            long serial, SegmentView view, @Nullable Region mapping) {
        void drop() {
            view.retire();
            if (mapping != null) {
                mapping.release();
            }
        }
    }

    public Directory(Health health, int ranks) {
        this.entries = new EndpointMap<>(ranks);
        this.health = health;
        health.watch(this::withdrawUnusable);
    }

    /** Returns an endpoint's segment, or {@link SegmentView#NONE}. */
    public SegmentView find(int rank, int endpoint) {
        Entry entry = entries.get(rank, endpoint);
        return entry == null ? SegmentView.NONE : entry.view();
    }

    /** Returns an endpoint's segment, or throws if it has none or the range is not wholly inside it. */
    public SegmentView require(String operation, int rank, int endpoint, long remoteAddress, long nbytes) {
        SegmentView view = require(operation, rank, endpoint);
        if (!view.holds(remoteAddress, nbytes)) {
            throw new IndexOutOfBoundsException(health.message(operation, view.describeMiss(remoteAddress, nbytes)));
        }
        return view;
    }

    /** Returns an endpoint's segment, or throws if it has none. */
    public SegmentView require(String operation, int rank, int endpoint) {
        SegmentView view = find(rank, endpoint);
        if (view == SegmentView.NONE) {
            throw new IllegalStateException(health.message(
                    operation,
                    "endpoint %d of rank %d has no segment, or has not published it to this rank"
                            .formatted(endpoint, rank)));
        }
        return view;
    }

    /** Returns the segment of one of this rank's endpoints, or {@link SegmentView#NONE}. */
    public SegmentView own(int endpoint) {
        return find(health.rank(), endpoint);
    }

    /** Records a segment, with the mapping that was opened for it, if any, which the directory now owns. */
    public void add(int endpoint, long serial, SegmentView view, @Nullable Region mapping) {
        Entry former = entries.put(view.rank(), endpoint, new Entry(serial, view, mapping));
        if (former != null) {
            former.drop();
        }
        if (health.isTroubled()) {
            withdrawUnusable();
        }
    }

    /** Says whether the endpoint's segment is known, and is the one with this serial. */
    public boolean knows(int rank, int endpoint, long serial) {
        Entry entry = entries.get(rank, endpoint);
        return entry != null && entry.serial() == serial;
    }

    /** Forgets a segment, unless the endpoint has been given another since. */
    public void remove(int rank, int endpoint, long serial) {
        Entry former = entries.get(rank, endpoint);
        if (former != null && former.serial() == serial && entries.remove(rank, endpoint, former)) {
            former.drop();
        }
    }

    public void close() {
        entries.values().forEach(Entry::drop);
        entries.clear();
    }

    private void withdrawUnusable() {
        boolean all = health.isClosing() || health.hasJobFailed();
        for (Entry entry : entries.values()) {
            if (all || health.hasFailed(entry.view().rank())) {
                entry.view().withdraw();
            }
        }
    }
}
