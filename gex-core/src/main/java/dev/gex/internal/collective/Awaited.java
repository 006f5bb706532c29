package dev.gex.internal.collective;

/** Something that another member must do before this one can go on. */
interface Awaited {
    /** Returns that member's rank in the team. */
    int from();

    boolean hasArrived();
}
