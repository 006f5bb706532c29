package dev.gex.internal.collective.transport;

/** Something that another rank must do before this one can continue. */
public interface Awaited {
    /** Returns the team rank that is waited for. */
    int from();

    boolean hasArrived();
}
