package dev.gex.internal.membership;

import java.util.BitSet;
import java.util.function.Supplier;

/**
 * Decides whether the ranks that a coordinator can still hear may go on without the others. No event on a connection shows that
 * a rank has ended, since a firewall or a proxy can cause any of them. So a rank that is lost is only <em>missing</em> until a
 * majority of the voters has answered a roll call. A tie goes to the side with the lowest rank.
 *
 * <p>A rank that answers has heard who is missing, and tells that to every later coordinator. Any two majorities share such a
 * rank, so two sides never both drop the other. A rank stops being a voter when it has been dropped, or by its own word.
 *
 * <p>A rank whose process has {@linkplain ControlKind#DIED died} may have voted just before, and so counts like any other that
 * is missing. Only if all the other voters have died is no majority needed. They might have left successors, so the
 * join channel admits none while a dropped rank could still take that way, and reports no death to one that was stopped.
 */
public final class Quorum {
    /** Whose majority counts while a generation starts. No rank is two stages ahead of another. */
    public enum Stage {
        /** That of the elders, the ranks from the generation before, of which some may still be in that one. */
        ELDERS,
        BOTH,
        ALL
    }

    private final BitSet voters = new BitSet();
    private final BitSet died = new BitSet();
    private final BitSet answered = new BitSet();
    private final BitSet elders;
    private final Supplier<Stage> stage;
    private int rollCalls;

    public Quorum(int size, BitSet elders, Supplier<Stage> stage) {
        this.elders = elders;
        this.stage = stage;
        voters.set(0, size);
    }

    /** Stops counting a rank for either side, and says whether it did count. */
    boolean dismiss(int rank) {
        boolean counted = voters.get(rank);
        voters.clear(rank);
        return counted;
    }

    /** Notes a rank that is missing. Answers that were given before do not cover it. */
    void miss(int rank, boolean hasDied) {
        died.set(rank, hasDied);
        answered.clear();
        rollCalls++;
    }

    /** Returns a ping that all ranks answer. Its number tells their answers from those to an earlier one. */
    ControlPacket rollCall() {
        return ControlPacket.of(ControlKind.PING, ControlPacket.ALL, -rollCalls);
    }

    void onPong(int rank, int number) {
        if (number == -rollCalls) {
            answered.set(rank);
        }
    }

    /** Says whether enough ranks have answered the last roll call. */
    boolean isReached() {
        return wouldWin(answered);
    }

    boolean wouldWin(BitSet side) {
        BitSet votingElders = both(voters, elders);
        if (stage.get() == Stage.ALL || votingElders.isEmpty()) {
            return wins(side, voters);
        }
        return wins(side, votingElders) && (stage.get() == Stage.ELDERS || wins(side, voters));
    }

    private boolean wins(BitSet side, BitSet electorate) {
        int inFavour = both(side, electorate).cardinality();
        int lead = 2 * inFavour - electorate.cardinality();
        return inFavour + both(died, electorate).cardinality() == electorate.cardinality()
                || lead > 0
                || (lead == 0 && side.get(electorate.nextSetBit(0)));
    }

    private static BitSet both(BitSet one, BitSet other) {
        BitSet common = (BitSet) one.clone();
        common.and(other);
        return common;
    }
}
