package dev.gex;

import java.util.List;

/**
 * The set of ranks that share this rank's neighbourhood or host, and how the job is divided into such sets. Corresponds
 * to {@code gex_System_QueryNbrhdInfo}, {@code gex_System_QueryHostInfo} and {@code gex_System_QueryMyPosition}.
 */
public interface Locality {
    /** Returns the job ranks in this rank's set, itself included, in ascending order. */
    List<Integer> ranks();

    /** Returns this rank's position in {@link #ranks}. */
    int position();

    /** Returns the number of sets in the job. */
    int count();

    /** Returns the number, from 0, of this rank's set. */
    int index();

    /** Returns the number of the set that holds a job rank. Every rank numbers the sets in the same way. */
    int indexOf(int jobRank);
}
