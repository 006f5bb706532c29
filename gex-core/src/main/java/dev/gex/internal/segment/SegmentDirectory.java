package dev.gex.internal.segment;

import dev.gex.internal.progress.ClientState;
import dev.gex.spi.SharedMemory.Region;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The segments that this rank knows of, its own included, by job rank and endpoint. Only changes need the lock. */
public final class SegmentDirectory {
    private final ClientState clientState;

    /** By job rank, an array by endpoint. A change replaces that array. */
    private final AtomicReferenceArray<@Nullable Entry @Nullable []> entries;

    /**
     * All endpoints of a segment share one mapping. They are unbound only when the segment ends, so the
     * first to be unbound releases it.
     */
    private record Entry(
            long serial, SegmentView view, @Nullable Region mapping) {
        void drop() {
            if (view.retire() && mapping != null) {
                mapping.release();
            }
        }
    }

    public SegmentDirectory(ClientState clientState, int ranks) {
        this.entries = new AtomicReferenceArray<>(ranks);
        this.clientState = clientState;
        clientState.watch(this::withdrawUnusable);
    }

    /** Returns an endpoint's segment, or {@link SegmentView#NONE}. */
    public SegmentView find(int rank, int endpoint) {
        Entry entry = entryAt(rank, endpoint);
        return entry == null ? SegmentView.NONE : entry.view();
    }

    /** Does {@link #find(int, int)} for one segment, and not a later one at the same endpoint. */
    public SegmentView find(int rank, int endpoint, long serial) {
        Entry entry = entryAt(rank, endpoint);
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
        view.endpoint = view.endpoint < 0 ? endpoint : view.endpoint;
        put(endpoint, new Entry(serial, view, mapping));
        if (clientState.isAbnormal()) {
            withdrawUnusable();
        }
    }

    /** If a segment is known at any of these endpoints, records it for all of them and returns true. */
    public boolean extend(int rank, int[] endpoints, long serial) {
        for (int known : endpoints) {
            Entry entry = entryAt(rank, known);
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
        Entry former = entryAt(rank, endpoint);
        if (former != null && former.serial() == serial) {
            set(rank, endpoint, null);
            former.drop();
        }
    }

    public void close() {
        all().forEach(Entry::drop);
        IntStream.range(0, entries.length()).forEach(rank -> entries.set(rank, null));
    }

    private void put(int endpoint, Entry entry) {
        Entry former = entryAt(entry.view().rank(), endpoint);
        set(entry.view().rank(), endpoint, entry);
        if (former != null && former.serial() != entry.serial()) {
            former.drop();
        }
    }

    private @Nullable Entry entryAt(int rank, int endpoint) {
        @Nullable Entry[] row = entries.get(rank);
        return row != null && endpoint < row.length ? row[endpoint] : null;
    }

    private void set(int rank, int endpoint, @Nullable Entry entry) {
        @Nullable Entry[] row = entries.get(rank);
        row = row == null ? new Entry[endpoint + 1] : Arrays.copyOf(row, Math.max(row.length, endpoint + 1));
        row[endpoint] = entry;
        entries.set(rank, row);
    }

    private List<Entry> all() {
        return IntStream.range(0, entries.length())
                .mapToObj(entries::get)
                .flatMap(row -> row == null ? Stream.empty() : Arrays.stream(row))
                .filter(Objects::nonNull)
                .toList();
    }

    private void withdrawUnusable() {
        boolean all = clientState.isClosing() || clientState.hasJobFailed();
        for (Entry entry : all()) {
            if (all || clientState.hasFailed(entry.view().rank())) {
                entry.view().withdraw();
            }
        }
    }
}
