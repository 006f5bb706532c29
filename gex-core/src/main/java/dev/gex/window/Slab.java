package dev.gex.window;

import dev.gex.Endpoint;
import dev.gex.Memory;
import dev.gex.Peers;
import dev.gex.Segment;
import dev.gex.internal.client.TeamInternals;
import dev.gex.internal.rpc.Checks;
import dev.gex.internal.rpc.ServiceEndpoint;
import dev.gex.internal.setup.SetupMessage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A published segment on each member of a team, which holds the parts of one window or of several small ones. A range
 * is never reused, so a stale view of a freed window cannot reach a live one. The slab is destroyed when its last
 * window is freed.
 */
final class Slab {
    /** A larger slab takes its pages as they are touched, since taking them all would hold up the team for seconds. */
    private static final long LARGEST_BACKED = 1L << 30;

    private final Endpoint endpoint;
    private final Segment segment;
    private final long[] endpoints;
    private final long[] bases;

    /** The size of the smallest member's segment. */
    private final long capacity;

    private long used;
    private int windows;

    private Slab(Segment segment, Endpoint endpoint, List<SetupMessage.Reader> setups) {
        this.segment = segment;
        this.endpoint = endpoint;
        this.endpoints = Checks.numbers(setups);
        this.bases = Checks.numbers(setups);
        this.capacity = Arrays.stream(Checks.numbers(setups)).min().orElseThrow();
    }

    /** Makes a slab on every member or on none, with {@code nbytes} on this one. Collective. */
    static Slab create(ServiceEndpoint service, String operation, long nbytes) {
        List<Endpoint> endpoint = new ArrayList<>(1);
        List<Segment> segment = new ArrayList<>(1);
        try {
            List<SetupMessage.Reader> setups = service.agree(operation, setup -> {
                endpoint.add(service.client().createEndpoint());
                segment.add(
                        nbytes <= LARGEST_BACKED
                                ? service.client().createSegment(nbytes)
                                : TeamInternals.of(service.team()).createUnbackedSegment(operation, nbytes));
                endpoint.get(0).bind(segment.get(0));
                setup.add(endpoint.get(0).index()).add(segment.get(0).address()).add(nbytes);
            });
            service.team().publish(endpoint.get(0));
            return new Slab(segment.get(0), endpoint.get(0), setups);
        } catch (RuntimeException e) {
            try {
                segment.forEach(Segment::destroy);
                endpoint.forEach(Endpoint::destroy);
            } catch (RuntimeException over) {
                // The client has closed or the job has ended, which frees everything anyway.
                e.addSuppressed(over);
            }
            throw e;
        }
    }

    long capacity() {
        return capacity;
    }

    boolean isLive() {
        return windows > 0;
    }

    /** Returns the number of bytes that have never been given to a window, or 0 if the slab has been destroyed. */
    long freeBytes() {
        return isLive() ? capacity - used : 0;
    }

    /** Gives a window the next {@code nbytes}, and returns their offset. */
    long allocate(long nbytes) {
        windows++;
        used += nbytes;
        return used - nbytes;
    }

    /** Records that one of the slab's windows has been freed, and destroys the slab if that was the last. */
    void releaseWindow(ServiceEndpoint service) {
        if (--windows == 0) {
            segment.destroy();
            service.retire(endpoint);
        }
    }

    Memory local() {
        return segment.memory();
    }

    long base(int rank) {
        return bases[rank];
    }

    /** Returns the pair through which a member's segment is addressed, by that member's job rank. */
    Peers pair(int rank) {
        return endpoint.pair((int) endpoints[rank]);
    }
}
