package dev.gex;

import java.util.List;

/**
 * The ranks that are near this one in some sense, and how many such sets the job has. Answers to
 * {@code gex_System_QueryNbrhdInfo}, {@code gex_System_QueryHostInfo} and {@code gex_System_QueryMyPosition}.
 */
public interface Locality {
    /** Returns the job ranks in this rank's set, itself included, in rising order. */
    List<Integer> ranks();

    /** Returns this rank's place in {@link #ranks}. */
    int position();

    /** Returns the number of sets in the job. */
    int count();

    /** Returns the number, from 0, of this rank's set. */
    int index();

    /** Returns the number of the set that holds a job rank. Every rank numbers the sets alike. */
    int indexOf(int jobRank);
}
