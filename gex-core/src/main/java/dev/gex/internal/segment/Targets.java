package dev.gex.internal.segment;

import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The segments of a team's members, and the checks that every operation on them makes before it writes anything. */
public final class Targets {
    private final Group group;
    private final SegmentDirectory directory;

    /** A cache of the directory. Racy on purpose: a view's bounds are final, and a stale one has been withdrawn. */
    private final SegmentView[] views;

    private volatile WindowFinder windows = (operation, member, address, nbytes, updated) -> null;

    /** The memory that a team has beside its members' own segments, which is that of its windows. */
    public interface WindowFinder {
        /**
         * Returns the segment that holds a range, or null if its first byte is in no window.
         *
         * @param updated whether the range is a word that an atomic or a signal is to change
         * @throws IndexOutOfBoundsException if it begins in a window and ends outside
         */
        @Nullable
        SegmentView find(String operation, int member, long address, long nbytes, boolean updated);
    }

    public Targets(Group group, SegmentDirectory directory) {
        this(group, directory, group.size());
    }

    private Targets(Group group, SegmentDirectory directory, int cacheSize) {
        this.group = group;
        this.directory = directory;
        this.views = new SegmentView[cacheSize];
        clear();
    }

    /** Returns the same targets with a cache that stays empty, which sends every operation to its slow path. */
    public Targets uncached() {
        return new Targets(group, directory, 0);
    }

    /** For fast paths: returns a member's view if it is cached, else {@link SegmentView#NONE}. Never throws. */
    public SegmentView cached(int member) {
        return cached(views, member);
    }

    /** Returns the cache itself, for a fast path that would save a load by keeping it. */
    public SegmentView[] cache() {
        return views;
    }

    /** Does {@link #cached(int)} on what {@link #cache} returned. */
    public static SegmentView cached(SegmentView[] cache, int member) {
        return member >= 0 && member < cache.length ? cache[member] : SegmentView.NONE;
    }

    /** Returns the segment of a member that has been checked, or {@link SegmentView#NONE}. */
    public SegmentView find(int member) {
        return directory.find(group.jobRankOf(member), group.endpointOf(member));
    }

    /** Returns a member's segment, or throws if there is no such member or it has no known segment. */
    public SegmentView require(String operation, int member) {
        return directory.require(operation, group.check(operation, member), group.endpointOf(member));
    }

    /** Returns a member's segment, and caches it, or throws if the range is not wholly inside it. */
    public SegmentView require(String operation, int member, long remoteAddress, long nbytes, boolean write) {
        SegmentView view = cached(member);
        if (!view.holdsDirectly(remoteAddress, nbytes, write)) {
            int rank = group.check(operation, member);
            view = directory.require(operation, rank, group.endpointOf(member), remoteAddress, nbytes, write);
            if (view.isDirect() && member < views.length) {
                views[member] = view;
            }
        }
        return view;
    }

    public void setWindows(WindowFinder finder) {
        windows = finder;
    }

    /** Returns the segment of a range in one of the team's windows, or null if it is in the member's segment or nowhere. */
    public @Nullable SegmentView inWindow(String operation, int member, long address, long nbytes, boolean updated) {
        return directory
                        .find(group.check(operation, member), group.endpointOf(member))
                        .holds(address, nbytes, false)
                ? null
                : windows.find(operation, member, address, nbytes, updated);
    }

    /** Returns the segment of one of this rank's own endpoints, or {@link SegmentView#NONE}. */
    public SegmentView own(int endpoint) {
        return directory.own(endpoint);
    }

    /** Sends every later operation to the slow path, as when the team is destroyed. */
    public void clear() {
        Arrays.fill(views, SegmentView.NONE);
    }

    /** Throws unless the range is inside {@code local}, and can be written if it is to be. */
    public static void checkLocal(
            ClientState clientState, String operation, Span local, long offset, long nbytes, boolean written) {
        if (!local.holds(offset, nbytes)) {
            throw new IndexOutOfBoundsException(clientState.message(operation, local.describeMiss(offset, nbytes)));
        }
        if (written && local.isReadOnly()) {
            throw new IllegalArgumentException(clientState.message(operation, "the Memory is read-only"));
        }
    }

    /** Throws if a transfer's two ranges overlap. */
    public static void checkApart(
            ClientState clientState,
            String operation,
            SegmentView view,
            long remoteAddress,
            Span local,
            long offset,
            long n) {
        if (view.overlaps(remoteAddress, local, offset, n)) {
            throw new IllegalArgumentException(clientState.message(
                    operation,
                    "source and destination overlap: %d bytes at 0x%x and at 0x%x"
                            .formatted(n, local.start() + offset, view.localAddress(remoteAddress))));
        }
    }
}
