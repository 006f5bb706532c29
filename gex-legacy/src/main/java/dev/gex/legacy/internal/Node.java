package dev.gex.legacy.internal;

import dev.gex.ActiveMessages;
import dev.gex.Client;
import dev.gex.Rma;
import dev.gex.Team;

/** The core's objects that serve this process. It is a record because the JIT treats a record's fields as constants. */
public record Node(
        Client client,
        Team world,
        Rma rma,
        ActiveMessages am,
        Consensus consensus,
        long maxLocalSegment,
        long maxGlobalSegment) {
    /** Loaded only once there is a node. */
    private static final class Constant {
        static final Node NODE = Initialisation.initialised("gasnet_attach");

        private Constant() {}
    }

    /** Collective. */
    static Node of(Client client) {
        Team world = client.world();
        Consensus consensus = new Consensus(world);
        long maxSegment = client.maxSegmentSize();
        return new Node(client, world, world.rma(), world.am(), consensus, maxSegment, consensus.least(maxSegment));
    }

    /** Returns the node, or throws if {@code gasnet_attach} is still to come. */
    public static Node attached(String call) {
        if (!Gate.isOpen()) {
            Initialisation.requireAttached(call);
        }
        return Constant.NODE;
    }

    /** Does {@link #attached} for a call that sends, polls or waits, which a no-interrupt section forbids. */
    public static Node communicating(String call) {
        if (!Gate.isOpen()) {
            Initialisation.requireAttached(call);
            Sections.requireOutside(Constant.NODE, call);
        }
        return Constant.NODE;
    }

    /** Words an error as the core does. */
    public String message(String call, String problem) {
        return "rank " + world.rank() + ": " + call + ": " + problem;
    }
}
