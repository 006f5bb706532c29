package dev.gex;

import java.util.Optional;
import java.util.Set;

/**
 * Endpoints, numbered from 0, that one local endpoint can talk to one at a time. Every {@link Team} is such a set, and
 * {@link Endpoint#pair} makes one without any communication.
 */
public interface Peers {
    /** Returns the number of members. */
    int size();

    /** Returns the local endpoint, at which replies arrive. */
    Endpoint endpoint();

    /**
     * Says where a member's segment is, without communicating.
     *
     * @throws IllegalStateException if that member has no segment that has been published to this rank
     */
    RemoteSegment segmentOf(int rank);

    /** Does {@link #segmentOf}, or returns nothing if no segment is known. */
    Optional<RemoteSegment> findSegment(int rank);

    /** Returns put and get, addressed by these ranks. */
    Rma rma();

    /** Returns Active Messages, addressed by these ranks. */
    ActiveMessages am();

    /** Returns vector, indexed and strided put and get, addressed by these ranks. */
    Vis vis();

    /**
     * Makes an atomic domain, without communicating. Ranks that work on the same words at the same time must give the
     * same arguments, since those decide the mechanism. Answers to {@code gex_AD_Create}.
     *
     * @param ops the operations needed: the fewer, the likelier that the network can do them itself
     * @throws IllegalArgumentException if there are none, or a bitwise one is asked of a floating-point type
     */
    AtomicDomain atomicDomain(DataType type, Set<AtomicOp> ops);
}
