package dev.gex.internal.segment;

import dev.gex.internal.progress.ClientState;
import dev.gex.spi.SharedMemory.Region;
import org.jspecify.annotations.Nullable;

/** The segments that this rank knows of, its own included, by job rank and endpoint. Only changes need the lock. */
public final class SegmentDirectory {
    private final ClientState clientState;
    private final EndpointMap<Entry> entries;

    /** A segment's endpoints share one. It leaves any of them only when the segment ends, so the first to go drops it. */
    private record Entry(
            long serial, SegmentView view, @Nullable Region mapping) {
        void drop() {
            if (view.retire() && mapping != null) {
                mapping.release();
            }
        }
    }

    public SegmentDirectory(ClientState clientState, int ranks) {
        this.entries = new EndpointMap<>(ranks);
        this.clientState = clientState;
        clientState.watch(this::withdrawUnusable);
    }

    /** Returns an endpoint's segment, or {@link SegmentView#NONE}. */
    public SegmentView find(int rank, int endpoint) {
        Entry entry = entries.get(rank, endpoint);
        return entry == null ? SegmentView.NONE : entry.view();
    }

    /** Does {@link #find(int, int)} for one segment, and not a later one at the same endpoint. */
    public SegmentView find(int rank, int endpoint, long serial) {
        Entry entry = entries.get(rank, endpoint);
        return entry == null || entry.serial() != serial ? SegmentView.NONE : entry.view();
    }

    /** Returns an endpoint's segment, or throws if it has none or the range is not wholly inside it, or cannot be written. */
    public SegmentView require(
            String operation, int rank, int endpoint, long remoteAddress, long nbytes, boolean write) {
        SegmentView view = require(operation, rank, endpoint);
        if (write) {
            view.requireWritable(clientState, operation);
        }
        if (!view.holds(remoteAddress, nbytes, write)) {
            throw new IndexOutOfBoundsException(
                    clientState.message(operation, view.describeMiss(remoteAddress, nbytes)));
        }
        return view;
    }

    /** Returns an endpoint's segment, or throws if it has none. */
    public SegmentView require(String operation, int rank, int endpoint) {
        SegmentView view = find(rank, endpoint);
        if (view == SegmentView.NONE) {
            throw new IllegalStateException(clientState.message(
                    operation,
                    "endpoint %d of rank %d has no segment, or has not published it to this rank"
                            .formatted(endpoint, rank)));
        }
        return view;
    }

    /** Returns the segment of one of this rank's endpoints, or {@link SegmentView#NONE}. */
    public SegmentView own(int endpoint) {
        return find(clientState.rank(), endpoint);
    }

    /** Records a segment, with the mapping that was opened for it, if any, which the directory now owns. */
    public void add(int endpoint, long serial, SegmentView view, @Nullable Region mapping) {
        put(endpoint, new Entry(serial, view, mapping));
        if (clientState.isAbnormal()) {
            withdrawUnusable();
        }
    }

    /** If a segment is known at any of these endpoints, records it for all of them and returns true. */
    public boolean extend(int rank, int[] endpoints, long serial) {
        for (int known : endpoints) {
            Entry entry = entries.get(rank, known);
            if (entry != null && entry.serial() == serial) {
                for (int endpoint : endpoints) {
                    put(endpoint, entry);
                }
                return true;
            }
        }
        return false;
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

    private void put(int endpoint, Entry entry) {
        Entry former = entries.put(entry.view().rank(), endpoint, entry);
        if (former != null && former.serial() != entry.serial()) {
            former.drop();
        }
    }

    private void withdrawUnusable() {
        boolean all = clientState.isClosing() || clientState.hasJobFailed();
        for (Entry entry : entries.values()) {
            if (all || clientState.hasFailed(entry.view().rank())) {
                entry.view().withdraw();
            }
        }
    }
}
