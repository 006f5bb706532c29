package dev.gex.internal.collective.schedule;

import dev.gex.internal.group.Group;
import dev.gex.internal.group.Topology;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import org.agrona.collections.Int2IntHashMap;

/** An order of a team's ranks, divided into runs of consecutive positions that each lie within one neighbourhood. */
public final class RankOrder {
    private final int[] ranks;
    private final int[] positions;

    /** The first position of each run, and then the team's size. */
    private final int[] starts;

    private final boolean inRankOrder;

    private RankOrder(int[] ranks, IntUnaryOperator neighbourhoodOf) {
        this.ranks = ranks;
        this.positions = new int[ranks.length];
        int[] found = new int[ranks.length + 1];
        int runs = 0;
        boolean ordered = true;
        for (int at = 0; at < ranks.length; at++) {
            positions[ranks[at]] = at;
            ordered &= ranks[at] == at;
            if (at == 0 || neighbourhoodOf.applyAsInt(ranks[at]) != neighbourhoodOf.applyAsInt(ranks[at - 1])) {
                found[runs++] = at;
            }
        }
        found[runs] = ranks.length;
        this.starts = Arrays.copyOf(found, runs + 1);
        this.inRankOrder = ordered;
    }

    /** Returns the order with one run for each neighbourhood that is closest to rank order. */
    public static RankOrder byNeighbourhood(Group group, Topology topology) {
        IntUnaryOperator neighbourhoodOf = rank -> topology.neighbourhoodOf(group.jobRankOf(rank));
        Int2IntHashMap firstMembers = new Int2IntHashMap(-1);
        long[] keys = new long[group.size()];
        for (int rank = 0; rank < keys.length; rank++) {
            int neighbourhood = neighbourhoodOf.applyAsInt(rank);
            firstMembers.putIfAbsent(neighbourhood, rank);
            keys[rank] = (long) firstMembers.get(neighbourhood) << Integer.SIZE | rank;
        }
        Arrays.sort(keys);
        int[] ranks = new int[keys.length];
        for (int at = 0; at < keys.length; at++) {
            ranks[at] = (int) keys[at];
        }
        return new RankOrder(ranks, neighbourhoodOf);
    }

    /** Returns rank order, in which a neighbourhood may have several runs. */
    public static RankOrder byRank(Group group, Topology topology) {
        int[] ranks = new int[group.size()];
        Arrays.setAll(ranks, rank -> rank);
        return new RankOrder(ranks, rank -> topology.neighbourhoodOf(group.jobRankOf(rank)));
    }

    public int size() {
        return ranks.length;
    }

    public boolean isInRankOrder() {
        return inRankOrder;
    }

    public int rankAt(int position) {
        return ranks[position];
    }

    public int positionOf(int rank) {
        return positions[rank];
    }

    public int runs() {
        return starts.length - 1;
    }

    /** Returns the first position of a run, or the team's size for the run after the last. */
    public int startOf(int run) {
        return starts[run];
    }

    public int runAt(int position) {
        int found = Arrays.binarySearch(starts, position);
        return found >= 0 ? found : -found - 2;
    }
}
