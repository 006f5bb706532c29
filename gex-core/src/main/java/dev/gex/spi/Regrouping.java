package dev.gex.spi;

import dev.gex.Generation;
import java.time.Duration;
import java.util.List;

/** The part of a {@link Bootstrap} that takes a job with no launcher from one generation to the next. */
public interface Regrouping {
    Generation generation();

    /** Returns the join ranks of the processes that the next generation would admit. */
    List<Integer> waitingRanks();

    /** Says whether any member has called {@link #announce}. */
    boolean isWanted();

    /**
     * Tells the others that this rank is about to close its client, and keeps its place in the job when it does. The job ends
     * if they have not all closed theirs within {@code timeout}, unless that is zero.
     */
    void announce(Duration timeout);

    /** Blocks until every living member has closed its client, and returns this rank's place in the next generation. */
    Bootstrap awaitNext();

    /** Gives the newcomers their votes on a split in the network. It is the last exchange of a client's start. */
    void admitNewcomers();

    /** Notes that this generation's client has started. Until then, a survivor keeps its place if the start fails. */
    void settle();

    /** Gives up this rank's place in the job. */
    void abandon();
}
