package dev.gex.internal.collective;

import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.shm.Doorbell;
import dev.gex.internal.shm.ShmTransport;
import dev.gex.internal.wire.ClientContext;
import dev.gex.spi.Setting;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/**
 * The neighbours with which a member meets first. A team is divided into cells, and the first member of each leads it.
 * A cell has a {@link SharedSlots} if each of its members can find a slot, and otherwise uses messages.
 */
final class NodeGroup {
    /** Every member reads every slot of its board, which beats messages only so far. */
    private static final int MOST_ON_A_BOARD = 64;

    private static final int SLOT_TAG = -2;

    private final ShmTransport inbox;
    private final Group group;
    private final int[] leaders;
    private final int[] members;
    private final int number;
    private final int index;
    private boolean settled;
    private @Nullable SharedSlots board;

    NodeGroup(ClientContext context, Group group, RankOrder lineup) {
        this.inbox = context.router().inbox();
        this.group = group;
        boolean mapped = context.settings().get(Setting.RMA_MAPPED);
        // With neither a board nor a network to spare, leaders pairing up directly take the fewest steps.
        int most = mapped ? MOST_ON_A_BOARD : lineup.runs() == 1 ? 1 : lineup.size();
        int position = lineup.positionOf(group.rank());
        int run = lineup.runAt(position);
        this.index = (position - lineup.startOf(run)) % most;
        this.members = new int[Math.min(most, lineup.startOf(run + 1) - (position - index))];
        for (int i = 0; i < members.length; i++) {
            members[i] = lineup.memberAt(position - index + i);
        }
        IntArrayList found = new IntArrayList();
        for (int other = 0; other < lineup.runs(); other++) {
            for (int at = lineup.startOf(other); at < lineup.startOf(other + 1); at += most) {
                found.addInt(lineup.memberAt(at));
            }
        }
        this.leaders = found.toIntArray();
        this.number = found.indexOf(members[0]);
        this.settled = !mapped || members.length == 1;
        if (!settled && group.id() == Group.WORLD) {
            settle(new int[members.length]);
        }
    }

    /** Returns the number of cells in the team. */
    int count() {
        return leaders.length;
    }

    /** Returns this cell's number. */
    int number() {
        return number;
    }

    int leaderOf(int cell) {
        return leaders[cell];
    }

    int size() {
        return members.length;
    }

    /** Returns this member's index in the cell, which is 0 if it leads. */
    int index() {
        return index;
    }

    int memberAt(int at) {
        return members[at];
    }

    /** Says whether it is known yet if there is a board. */
    boolean isSettled() {
        return settled;
    }

    @Nullable
    SharedSlots board() {
        return board;
    }

    /** Adds the steps in which the members tell each other their slots. */
    void planSettling(Schedule plan) {
        int[] slots = new int[members.length];
        slots[index] = SharedSlots.take(annexOf(index), members.length);
        Span mine = Scratch.of(Integer.BYTES);
        mine.putInt(0, slots[index]);
        for (int i = 0; i < members.length; i++) {
            int other = i;
            if (other != index) {
                plan.sendNow(members[other], SLOT_TAG, mine);
                ReceiveRequest theirs = plan.receive(members[other], SLOT_TAG);
                plan.then(() -> slots[other] = theirs.bytes().getInt(0));
            }
        }
        plan.then(() -> settle(slots));
    }

    private void settle(int[] slots) {
        settled = true;
        long[] addresses = new long[slots.length];
        Doorbell[] doorbells = new Doorbell[slots.length];
        for (int i = 0; i < slots.length; i++) {
            if (slots[i] == SharedSlots.NO_SLOT) {
                if (slots[index] != SharedSlots.NO_SLOT) {
                    SharedSlots.giveBack(annexOf(index), slots[index]);
                }
                return;
            }
            addresses[i] = SharedSlots.address(annexOf(i), slots[i]);
            doorbells[i] = inbox.doorbellOf(group.jobRankOf(members[i]));
        }
        board = new SharedSlots(addresses, doorbells, index);
    }

    private long annexOf(int at) {
        return inbox.collectiveAreaOf(group.jobRankOf(members[at]));
    }
}
