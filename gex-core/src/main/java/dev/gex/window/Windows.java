package dev.gex.window;

import dev.gex.Client;
import dev.gex.Team;
import dev.gex.internal.client.TeamInternals;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ProgressLock;
import dev.gex.internal.rpc.Checks;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import java.lang.invoke.VarHandle;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The live windows of one team: fences that cover all of them, and lookup of a window by address. Thread-safe. */
public final class Windows {
    private final Team team;
    private final Client client;
    private final Targets targets;

    /** Guards what follows. A completion callback may look for an address, so it is no monitor. */
    private final ProgressLock lock = new ProgressLock();

    private final Set<TeamWindow> live = new LinkedHashSet<>();

    /**
     * For each rank that {@link #locate} has been called for, the windows in which it has a non-empty part, by address.
     */
    private final Map<Integer, NavigableMap<Long, TeamWindow>> byAddress = new HashMap<>();

    /** The live window of the last look-up, so that a run of atomics on it takes no lock. Written under the lock. */
    private volatile @Nullable TeamWindow recent;

    /**
     * A location in some member's part of a window.
     *
     * @param window the window
     * @param offset the offset in bytes from the start of the part
     */
    public record Location(Window window, long offset) {}

    private Windows(Team team) {
        this.team = team;
        this.client = team.endpoint().client();
        this.targets = TeamInternals.of(team).targets();
        targets.setWindows(this::find);
    }

    /** Returns a team's windows. It does not communicate, and gives the same object each time. */
    public static Windows of(Team team) {
        return team.attachment(Windows.class, Windows::new);
    }

    /** Returns the windows that have been allocated and not freed, oldest first. */
    public List<Window> live() {
        return List.copyOf(snapshot());
    }

    /** Calls {@link Window#fence(int)} on every window. Corresponds to {@code comex_fence_proc}. */
    public void fence(int rank) {
        Checks.rank(client, "Windows.fence", rank, team.size());
        snapshot().forEach(window -> window.service().fence(rank));
        VarHandle.fullFence();
    }

    /** Calls {@link Window#fence()} on every window. Corresponds to {@code comex_fence_all}. */
    public void fence() {
        snapshot().forEach(window -> window.service().fence());
        VarHandle.fullFence();
    }

    /**
     * Calls {@link #fence()} and then runs a barrier, after which every member sees what all have written. Collective.
     * Corresponds to {@code comex_barrier}.
     */
    public void sync() {
        fence();
        team.barrier();
    }

    /**
     * Finds the window that holds {@code nbytes} at {@code address} in a member's process, in time logarithmic in the
     * number of windows. {@link Window#addressOf} is the inverse.
     *
     * @throws IndexOutOfBoundsException unless one live window holds the whole range
     */
    public Location locate(int rank, long address, long nbytes) {
        String operation = "Windows.locate";
        Checks.rank(client, operation, rank, team.size());
        Location location = locate(operation, rank, address, nbytes);
        if (location == null) {
            throw outside(operation, rank, address, nbytes, "is in no live window of the team");
        }
        return location;
    }

    private @Nullable SegmentView find(String operation, int rank, long address, long nbytes, boolean updated) {
        TeamWindow window = recent;
        if (window == null
                || !Span.fits(
                        address - window.parts().base(rank),
                        nbytes,
                        window.parts().size(rank))) {
            Location location = locate(operation, rank, address, nbytes);
            if (location == null) {
                requireSegment(operation, rank, address);
                return null;
            }
            window = (TeamWindow) location.window();
        }
        if (updated && window.protocol() == Protocol.LOCKED_UPDATES) {
            throw new IllegalArgumentException(Checks.message(
                    client,
                    operation,
                    "0x%x is in %s, whose words only its own calls update".formatted(address, window)));
        }
        return window.parts().of(operation, rank).segment;
    }

    /** The caller's own error would speak only of a segment, which a program that uses windows need not have. */
    private void requireSegment(String operation, int rank, long address) {
        if (targets.find(rank) == SegmentView.NONE) {
            throw new IllegalStateException(Checks.message(
                    client,
                    operation,
                    "0x%x on rank %d is in no live window of the team, and that rank has published no segment"
                            .formatted(address, rank)));
        }
    }

    /** Returns null if the range begins in no window. */
    private @Nullable Location locate(String operation, int rank, long address, long nbytes) {
        Map.Entry<Long, TeamWindow> below = locked(() -> {
            Map.Entry<Long, TeamWindow> found =
                    byAddress.computeIfAbsent(rank, this::index).floorEntry(address);
            recent = found == null ? null : found.getValue();
            return found;
        });
        if (below != null) {
            TeamWindow window = below.getValue();
            long offset = address - below.getKey();
            long size = window.parts().size(rank);
            if (Span.fits(offset, nbytes, size)) {
                return new Location(window, offset);
            }
            if (offset < size) {
                String problem = "starts at offset %d of %s, and does not end within its %d bytes"
                        .formatted(offset, window, size);
                throw outside(operation, rank, address, nbytes, problem);
            }
        }
        return null;
    }

    private IndexOutOfBoundsException outside(String operation, int rank, long address, long nbytes, String problem) {
        return new IndexOutOfBoundsException(Checks.message(
                client,
                operation,
                "the range of %d bytes at 0x%x on rank %d %s".formatted(nbytes, address, rank, problem)));
    }

    void add(TeamWindow window) {
        locked(() -> {
            byAddress.forEach((rank, index) -> addToIndex(index, rank, window));
            return live.add(window);
        });
    }

    void remove(TeamWindow window) {
        locked(() -> {
            byAddress.forEach((rank, index) -> index.remove(window.parts().base(rank), window));
            recent = null;
            return live.remove(window);
        });
    }

    private List<TeamWindow> snapshot() {
        return locked(() -> List.copyOf(live));
    }

    private <T extends @Nullable Object> T locked(Supplier<T> action) {
        lock.lockAwake();
        try {
            return action.get();
        } finally {
            lock.unlock();
        }
    }

    private NavigableMap<Long, TeamWindow> index(int rank) {
        NavigableMap<Long, TeamWindow> index = new TreeMap<>();
        live.forEach(window -> addToIndex(index, rank, window));
        return index;
    }

    private static void addToIndex(NavigableMap<Long, TeamWindow> index, int rank, TeamWindow window) {
        if (window.parts().size(rank) > 0) {
            index.put(window.parts().base(rank), window);
        }
    }
}
