package dev.gex;

import java.util.Optional;

/** Where messages and RMA arrive: a table of handlers, and at most one segment. Corresponds to {@code gex_EP_t}. */
public interface Endpoint extends ClientData {
    /** The most endpoints that a client can have at once. */
    int MAX_ENDPOINTS = 65_536;

    /**
     * Registers a handler at the highest free index, from 255 down to 128, and returns that index. Ranks that register
     * in the same order get the same indices. This is not collective: use a barrier or {@link Team#attach} to make sure
     * that no message arrives before its handler is registered.
     *
     * @throws IllegalStateException if all 128 indices are taken
     */
    int register(Handler handler);

    /**
     * Registers a handler as {@code spec} describes it, and returns its index.
     *
     * @throws IllegalStateException if the index is taken
     */
    int register(HandlerSpec spec, Handler handler);

    /** Returns this endpoint's number within its client. The first is 0. */
    int index();

    /** Returns the client that owns this endpoint. */
    Client client();

    /**
     * Makes {@code segment} the target of RMA and Longs sent to this endpoint. Other ranks can use it once it has been
     * {@linkplain Team#publish published}. One segment may be bound to many endpoints. Corresponds to
     * {@code gex_EP_BindSegment}.
     *
     * @throws IllegalStateException if this endpoint has a segment already
     */
    void bind(Segment segment);

    /** Returns the bound segment, if there is one. */
    Optional<Segment> segment();

    /**
     * Returns a pair, through which this endpoint addresses the endpoint with index {@code remoteIndex} in every
     * process, by job rank. It does not communicate, so a handler may call it, and equal arguments give the same
     * object. Corresponds to {@code gex_TM_Pair}.
     */
    Peers pair(int remoteIndex);

    /**
     * Destroys the endpoint and frees its index for reuse. No message for it may still be in flight.
     *
     * @throws IllegalStateException if it is in a team or has a segment; destroy those first
     */
    void destroy();
}
