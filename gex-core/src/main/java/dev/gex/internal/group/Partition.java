package dev.gex.internal.group;

import dev.gex.Locality;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** One division of the job's ranks into sets, as one rank sees it. */
final class Partition implements Locality {
    private final int[] sets;
    private final int rank;

    Partition(int[] sets, int rank) {
        this.sets = sets;
        this.rank = rank;
    }

    int[] mates() {
        return IntStream.range(0, sets.length)
                .filter(other -> sets[other] == sets[rank])
                .toArray();
    }

    @Override
    public List<Integer> ranks() {
        return Arrays.stream(mates()).boxed().toList();
    }

    @Override
    public int position() {
        return Arrays.binarySearch(mates(), rank);
    }

    @Override
    public int count() {
        return Arrays.stream(sets).max().orElseThrow() + 1;
    }

    @Override
    public int index() {
        return sets[rank];
    }

    @Override
    public int indexOf(int jobRank) {
        if (jobRank < 0 || jobRank >= sets.length) {
            throw new IllegalArgumentException(
                    "rank %d: indexOf: there is no rank %d in a job of %d".formatted(rank, jobRank, sets.length));
        }
        return sets[jobRank];
    }

    @Override
    public String toString() {
        return "Locality[%d of %d, with ranks %s]".formatted(index(), count(), ranks());
    }
}
