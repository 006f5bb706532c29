package dev.gex.internal.collective;

import dev.gex.internal.group.Group;
import dev.gex.internal.group.Topology;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import org.agrona.collections.Int2IntHashMap;

/** A team's members in a row, divided into runs that each lie within one neighbourhood. */
final class RankOrder {
    private final int[] members;
    private final int[] positions;

    /** The first position of each run, and then the team's size. */
    private final int[] starts;

    private final boolean inRankOrder;

    private RankOrder(int[] members, IntUnaryOperator neighbourhoodOf) {
        this.members = members;
        this.positions = new int[members.length];
        int[] found = new int[members.length + 1];
        int runs = 0;
        boolean ordered = true;
        for (int at = 0; at < members.length; at++) {
            positions[members[at]] = at;
            ordered &= members[at] == at;
            if (at == 0 || neighbourhoodOf.applyAsInt(members[at]) != neighbourhoodOf.applyAsInt(members[at - 1])) {
                found[runs++] = at;
            }
        }
        found[runs] = members.length;
        this.starts = Arrays.copyOf(found, runs + 1);
        this.inRankOrder = ordered;
    }

    /** Lines the members up with one run for each neighbourhood, as near to rank order as that allows. */
    static RankOrder byNeighbourhood(Group group, Topology topology) {
        IntUnaryOperator neighbourhoodOf = member -> topology.neighbourhoodOf(group.jobRankOf(member));
        Int2IntHashMap firstMembers = new Int2IntHashMap(-1);
        long[] keys = new long[group.size()];
        for (int member = 0; member < keys.length; member++) {
            int neighbourhood = neighbourhoodOf.applyAsInt(member);
            firstMembers.putIfAbsent(neighbourhood, member);
            keys[member] = (long) firstMembers.get(neighbourhood) << Integer.SIZE | member;
        }
        Arrays.sort(keys);
        int[] members = new int[keys.length];
        for (int at = 0; at < keys.length; at++) {
            members[at] = (int) keys[at];
        }
        return new RankOrder(members, neighbourhoodOf);
    }

    /** Lines the members up in rank order, in which a neighbourhood may have several runs. */
    static RankOrder byRank(Group group, Topology topology) {
        int[] members = new int[group.size()];
        Arrays.setAll(members, member -> member);
        return new RankOrder(members, member -> topology.neighbourhoodOf(group.jobRankOf(member)));
    }

    int size() {
        return members.length;
    }

    boolean isInRankOrder() {
        return inRankOrder;
    }

    int memberAt(int position) {
        return members[position];
    }

    int positionOf(int member) {
        return positions[member];
    }

    int runs() {
        return starts.length - 1;
    }

    /** Returns the first position of a run, or the team's size for the run after the last. */
    int startOf(int run) {
        return starts[run];
    }

    int runAt(int position) {
        int found = Arrays.binarySearch(starts, position);
        return found >= 0 ? found : -found - 2;
    }
}
