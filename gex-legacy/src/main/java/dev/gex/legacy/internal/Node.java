package dev.gex.legacy.internal;

import dev.gex.ActiveMessages;
import dev.gex.Client;
import dev.gex.Rma;
import dev.gex.Team;

/** The core's objects that serve this process. It is a record because the JIT treats a record's fields as constants. */
public record Node(
        Client client,
        Team world,
        int rank,
        Rma rma,
        ActiveMessages am,
        Consensus consensus,
        Termination termination,
        long maxLocalSegment,
        long maxGlobalSegment) {
    /** Holds the node as a constant. The class is loaded only after init has created the node. */
    private static final class Constant {
        static final Node NODE = Initialisation.initialised("gasnet_attach");

        private Constant() {}
    }

    /** Creates the node. Collective. */
    static Node of(Client client) {
        Team world = client.world();
        Consensus consensus = new Consensus(world);
        long maxSegment = client.maxSegmentSize();
        return new Node(
                client,
                world,
                world.rank(),
                world.rma(),
                world.am(),
                consensus,
                new Termination(client),
                maxSegment,
                consensus.least(maxSegment));
    }

    /** Returns the node, for a call that needs neither a segment nor communication. */
    public static Node initialised(String call) {
        return CallGuard.isOpen() ? Constant.NODE : Initialisation.initialised(call);
    }

    /**
     * Like {@link #initialised}, for a call that may wait. It is allowed before the attach, when nothing can be
     * pending.
     */
    public static Node waiting(String call) {
        if (!CallGuard.isOpen()) {
            HeldLocks.requireNone(Initialisation.initialised(call), call);
        }
        return Constant.NODE;
    }

    /** Returns the node, or throws if {@code gasnet_attach} has not been called yet. */
    public static Node attached(String call) {
        if (!CallGuard.isOpen()) {
            Initialisation.requireAttached(call);
        }
        return Constant.NODE;
    }

    /** Like {@link #attached}, for a call that sends or polls. Also throws if this thread holds a handler-safe lock. */
    public static Node communicating(String call) {
        if (!CallGuard.isOpen()) {
            Initialisation.requireAttached(call);
            HeldLocks.requireNone(Constant.NODE, call);
        }
        return Constant.NODE;
    }

    /**
     * Polls before a request to another node. As in GASNet, the request's own reply is then never handled before the
     * call returns, unless another thread polls.
     */
    public void beforeRequest(String call, int dest) {
        if (dest != rank) {
            try {
                client.poll();
            } catch (IllegalStateException e) {
                throw new IllegalStateException(message(call, "a request polls, which failed: " + e.getMessage()), e);
            }
        }
    }

    /** Polls after a request to this node, since GASNet runs the handler of such a request before it returns. */
    public void afterRequest(int dest) {
        if (dest == rank) {
            client.poll();
        }
    }

    /** Formats an error message in the same way as the core. */
    public String message(String call, String problem) {
        return "rank " + rank + ": " + call + ": " + problem;
    }
}
