package dev.gex.internal.collective;

import dev.gex.Reduction;
import dev.gex.internal.memory.Span;
import org.agrona.collections.IntArrayList;

/**
 * An all-reduce of the members' {@linkplain Contribution entries}, in the order of the team's lineup. Each cell's entries go to
 * its leader, the leaders combine theirs by recursive doubling, and the outcome goes back the way they came. If one
 * board holds the whole team, each member reads all entries itself.
 *
 * <p>Who talks to whom depends on the team alone, so members meet even if they were asked for different things.
 */
final class HeaderAllReduce {
    /** No member sends twice to another in one meeting. */
    private static final int TAG = -1;

    private final NodeGroup cell;
    private final Schedule plan;
    private final long sequence;
    private final Reduction.Operator operator;
    private final IntArrayList followers = new IntArrayList();

    /** Speaks for ever more members, and in the end for all. */
    private Span entry;

    private record Stamp(int from, long place, long sequence) implements Awaited {
        @Override
        public boolean hasArrived() {
            return SharedSlots.isStamped(place, sequence);
        }
    }

    /** Draws up a meeting in an empty plan. The team's previous meeting must be over on this member. */
    HeaderAllReduce(NodeGroup cell, Schedule plan, long sequence, Span entry, Reduction.Operator operator) {
        this.cell = cell;
        this.plan = plan;
        this.sequence = sequence;
        this.entry = entry;
        this.operator = operator;
        if (cell.isSettled()) {
            draw();
        } else {
            cell.planSettling(plan);
            plan.then(this::draw);
        }
    }

    Schedule plan() {
        return plan;
    }

    /** Returns the entry for the whole team, once the plan is done. */
    Span outcome() {
        return entry;
    }

    private void draw() {
        SharedSlots board = cell.board();
        if (board == null) {
            drawByMessage();
        } else if (cell.count() == 1) {
            board.show(sequence, entry);
            readAll(board);
        } else if (cell.index() == 0) {
            readAll(board);
            drawAmongLeaders();
            plan.then(() -> board.show(sequence, entry));
        } else {
            board.show(sequence, entry);
            awaitStamp(board, 0);
            plan.then(() -> entry = board.read(0, sequence));
        }
        if (!followers.isEmpty()) {
            plan.then(() -> {
                for (int i = followers.size() - 1; i >= 0; i--) {
                    plan.sendNow(followers.getInt(i), TAG, entry);
                }
            });
        }
    }

    private void readAll(SharedSlots board) {
        for (int i = 0; i < cell.size(); i++) {
            if (i != cell.index()) {
                awaitStamp(board, i);
            }
        }
        plan.then(() -> entry = fold(board));
    }

    private Span fold(SharedSlots board) {
        Span all = entry;
        for (int i = 0; i < cell.size(); i++) {
            Span next = i == cell.index() ? entry : board.read(i, sequence);
            if (!Contribution.agree(entry, next)) {
                return Contribution.merge(entry, next, operator);
            }
            all = i == 0 ? next : Contribution.merge(all, next, operator);
        }
        return all;
    }

    private void awaitStamp(SharedSlots board, int index) {
        plan.await(new Stamp(cell.memberAt(index), board.place(index, sequence), sequence));
    }

    /** A binomial tree over the cell. */
    private void drawByMessage() {
        int index = cell.index();
        for (int bit = 1; (index & bit) == 0 && index + bit < cell.size(); bit <<= 1) {
            lead(cell.memberAt(index + bit));
        }
        if (index == 0) {
            drawAmongLeaders();
        } else {
            follow(cell.memberAt(index - Integer.lowestOneBit(index)));
        }
    }

    /** The first cells pair up until a power of two are left, and those double. */
    private void drawAmongLeaders() {
        int doubling = Integer.highestOneBit(cell.count());
        int pairs = cell.count() - doubling;
        int number = cell.number();
        if (number < 2 * pairs) {
            if (number % 2 == 1) {
                follow(cell.leaderOf(number - 1));
                return;
            }
            lead(cell.leaderOf(number + 1));
        }
        int seat = number < 2 * pairs ? number / 2 : number - pairs;
        for (int bit = 1; bit < doubling; bit <<= 1) {
            int otherSeat = seat ^ bit;
            int partner = cell.leaderOf(otherSeat < pairs ? 2 * otherSeat : otherSeat + pairs);
            plan.then(() -> plan.sendNow(partner, TAG, entry));
            ReceiveRequest theirs = plan.receive(partner, TAG);
            plan.then(() -> entry = otherSeat < seat
                    ? Contribution.merge(theirs.bytes(), entry, operator)
                    : Contribution.merge(entry, theirs.bytes(), operator));
        }
    }

    /** Speaks for a member that comes next in the lineup, and owes it the outcome. */
    private void lead(int follower) {
        followers.addInt(follower);
        ReceiveRequest theirs = plan.receive(follower, TAG);
        plan.then(() -> entry = Contribution.merge(entry, theirs.bytes(), operator));
    }

    private void follow(int leader) {
        plan.then(() -> plan.sendNow(leader, TAG, entry));
        ReceiveRequest outcome = plan.receive(leader, TAG);
        plan.then(() -> entry = outcome.bytes());
    }
}
