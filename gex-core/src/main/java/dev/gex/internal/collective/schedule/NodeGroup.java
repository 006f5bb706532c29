package dev.gex.internal.collective.schedule;

import dev.gex.internal.collective.transport.ReceiveRequest;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.shm.Doorbell;
import dev.gex.internal.shm.ShmConduit;
import dev.gex.internal.wire.ClientContext;
import dev.gex.spi.Setting;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Ranks of a team that share memory, and combine their headers before their leader, the first of them, talks to other
 * groups. A group uses {@link SharedSlots} if each of its ranks has a free slot, and otherwise messages.
 */
public final class NodeGroup {
    /** A leader reads every slot of its group, which is faster than messages only up to about this many ranks. */
    private static final int MAX_LED_SIZE = 64;

    /** A team on one host is one group if the two levels of a {@link CombiningTree} can hold it. */
    private static final int MAX_SIZE = CombiningTree.FAN_IN * CombiningTree.FAN_IN;

    private static final int SLOT_TAG = -2;

    private final ShmConduit shm;
    private final Group group;
    private final int[] leaders;
    private final int[] ranks;
    private final int number;
    private final int index;
    private final CollectiveArea area;
    private final int buffer;
    private final boolean shared;
    private boolean setUp;
    private @Nullable SharedSlots sharedSlots;

    public NodeGroup(ClientContext context, Group group, RankOrder order) {
        this.shm = context.router().shm();
        this.group = group;
        boolean mapped = context.settings().get(Setting.RMA_MAPPED);
        this.area = new CollectiveArea(
                shm.collectiveAreaOf(context.state().rank()),
                shm.collectiveAreaSize(),
                context.topology().largestNeighbourhood());
        // Without shared slots or a network, groups of one take the fewest steps.
        int largest = order.runs() == 1 && order.size() <= MAX_SIZE ? MAX_SIZE : MAX_LED_SIZE;
        int most = mapped ? largest : order.runs() == 1 ? 1 : order.size();
        int position = order.positionOf(group.rank());
        int run = order.runAt(position);
        this.index = (position - order.startOf(run)) % most;
        this.ranks = new int[Math.min(most, order.startOf(run + 1) - (position - index))];
        for (int i = 0; i < ranks.length; i++) {
            ranks[i] = order.rankAt(position - index + i);
        }
        IntArrayList found = new IntArrayList();
        for (int other = 0; other < order.runs(); other++) {
            for (int at = order.startOf(other); at < order.startOf(other + 1); at += most) {
                found.addInt(order.rankAt(at));
            }
        }
        this.leaders = found.toIntArray();
        this.number = found.indexOf(ranks[0]);
        this.shared = mapped && leaders.length == 1;
        this.buffer = (shared && group.id() == Group.WORLD ? CollectiveArea.LARGE : 1) * area.bufferSize();
        this.setUp = !mapped || ranks.length == 1;
        if (!setUp && group.id() == Group.WORLD) {
            // The world has the first slot on every rank, so it needs no announcing.
            finishSetUp(new int[ranks.length]);
        }
    }

    /** Returns the number of node groups in the team. */
    public int count() {
        return leaders.length;
    }

    /** Returns the most bytes that can travel with a header, to be combined or not. It is the same on every rank of the team. */
    public int maxPayload(boolean combined) {
        // A tree's nodes have no more room than a slot.
        boolean borrows = shared && !(combined && Math.min(ranks.length, area.neighbours()) > CombiningTree.FAN_IN);
        return (borrows ? CollectiveArea.LARGE * area.bufferSize() : buffer) - SharedSlots.PAYLOAD;
    }

    /** Says whether this is the team's only node group, and may use slots. No slot then holds more than one rank's data. */
    public boolean isWholeTeam() {
        return shared;
    }

    /** Returns this node group's number. */
    int number() {
        return number;
    }

    int leaderOf(int node) {
        return leaders[node];
    }

    int size() {
        return ranks.length;
    }

    /** Returns this member's index in the node group, which is 0 if it leads. */
    int index() {
        return index;
    }

    int rankAt(int at) {
        return ranks[at];
    }

    /** Says whether the ranks have agreed on using shared slots or messages. */
    boolean isSetUp() {
        return setUp;
    }

    public @Nullable SharedSlots sharedSlots() {
        return sharedSlots;
    }

    /** Tries {@link SharedSlots#leaveOwn}, and says whether this member is rid of its slot. */
    public boolean leaveOwnSlot(ClientState clientState) {
        return sharedSlots == null
                || sharedSlots.leaveOwn(
                        member -> clientState.hasFailed(group.jobRankOf(ranks[member])),
                        member -> clientState.hasEnded(group.jobRankOf(ranks[member])));
    }

    /** Adds the steps in which the members tell each other their slots. */
    void scheduleSetUp(Schedule schedule) {
        int[] slots = new int[ranks.length];
        slots[index] = area.takeSlot(ranks.length);
        Span mine = Scratch.of(Integer.BYTES);
        mine.putInt(0, slots[index]);
        for (int i = 0; i < ranks.length; i++) {
            int other = i;
            if (other != index) {
                schedule.sendNow(ranks[other], SLOT_TAG, mine);
                ReceiveRequest theirs = schedule.receive(ranks[other], SLOT_TAG);
                schedule.then(() -> slots[other] = theirs.bytes().getInt(0));
            }
        }
        schedule.then(() -> finishSetUp(slots));
    }

    private void finishSetUp(int[] slots) {
        setUp = true;
        long[] addresses = new long[slots.length];
        Doorbell[] doorbells = new Doorbell[slots.length];
        for (int i = 0; i < slots.length; i++) {
            if (slots[i] == CollectiveArea.NONE) {
                if (slots[index] != CollectiveArea.NONE) {
                    CollectiveArea.release(area.address() + slots[index], slots.length);
                }
                return;
            }
            addresses[i] = shm.collectiveAreaOf(group.jobRankOf(ranks[i])) + slots[i];
            doorbells[i] = shm.doorbellOf(group.jobRankOf(ranks[i]));
        }
        sharedSlots = new SharedSlots(area, addresses, buffer, doorbells, index, leaders.length > 1);
    }
}
