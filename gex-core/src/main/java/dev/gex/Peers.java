package dev.gex;

import java.util.Optional;
import java.util.Set;

/**
 * A set of endpoints, numbered from 0, that a local endpoint can address with point-to-point operations. Every
 * {@link Team} is such a set, and {@link Endpoint#pair} makes one without any communication.
 */
public interface Peers {
    /** Returns the number of members. */
    int size();

    /** Returns the local endpoint, at which replies arrive. */
    Endpoint endpoint();

    /**
     * Returns the location of a member's segment, without communicating.
     *
     * @throws IllegalStateException if that member has no segment that has been published to this rank
     */
    RemoteSegment segmentOf(int rank);

    /** Like {@link #segmentOf}, but returns an empty result if no segment is known. */
    Optional<RemoteSegment> findSegment(int rank);

    /** Returns put and get, addressed by these ranks. */
    Rma rma();

    /** Returns Active Messages, addressed by these ranks. */
    ActiveMessages am();

    /** Returns vector, indexed and strided put and get, addressed by these ranks. */
    Vis vis();

    /**
     * Makes an atomic domain, without communicating. Ranks that work on the same words at the same time must give the
     * same arguments, since those decide the mechanism. Corresponds to {@code gex_AD_Create}.
     *
     * @param ops the operations needed: the fewer there are, the more likely it is that the network supports them
     *     natively
     * @throws IllegalArgumentException if there are none, or a bitwise one is requested for a floating-point type
     */
    AtomicDomain atomicDomain(DataType type, Set<AtomicOp> ops);
}
