package dev.gex;

import java.util.Optional;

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
}
