package dev.gex.internal.collective.schedule;

import static dev.gex.internal.collective.schedule.CollectiveArea.PREFIX;

import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.shm.Doorbell;
import java.lang.invoke.VarHandle;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Shared memory in which the members of a node group show each other their contributions, with no message. Each has a slot in its
 * own {@link CollectiveArea}:
 *
 * <pre>
 *     0  users   the members that may still read the slot
 *     8  a bit for each member that has left
 *    64  arrivals at the node below
 *   128  flag and contribution of the last collective with an even sequence number
 *     …  the same for an odd one
 *     …  in a large neighbourhood, the same for a node of the {@link CombiningTree}
 * </pre>
 *
 * <p>Two places are enough: a member gets past one header phase only when all have entered it, and so have finished reading
 * for the one before. A flag is the sequence number plus one, stored last with release and loaded first with acquire.
 * It shares a cache line with the contribution's header and first 32 bytes.
 *
 * <p>A payload that is too long for its place lies in a large buffer, and the place holds the distance to it. If no buffer
 * was free, the distance is 0 and the contribution comes by message.
 */
public final class SharedSlots {
    /** Where a contribution begins, from its flag. */
    public static final int CONTRIBUTION = Long.BYTES;

    /** Where its payload does. */
    public static final int PAYLOAD = CONTRIBUTION + Contribution.PAYLOAD;

    /** What {@link #placePayload} returns if no large buffer is free. */
    public static final long NOWHERE = 0;

    /** Where a slot has a bit for each member that has left. */
    private static final int LEFT = 8;

    /** Where a slot counts the arrivals at the node of a {@link CombiningTree}. */
    private static final int ARRIVALS = 64;

    private final CollectiveArea area;
    private final long[] slots;
    private final Doorbell[] doorbells;
    private final int me;
    private final int buffer;

    /** Whether member 0 leads the group among others. It then publishes the result, and the rest read only that. */
    private final boolean led;

    private final @Nullable CombiningTree tree;

    /** The last collective that this member has published. */
    private long published = -1;

    /** Makes the slots from the addresses of the node group's slots, of which number {@code me} is ours. */
    SharedSlots(CollectiveArea area, long[] slots, int buffer, Doorbell[] doorbells, int me, boolean led) {
        this.area = area;
        this.buffer = buffer;
        this.doorbells = doorbells;
        this.slots = slots;
        this.me = me;
        this.led = led;
        // A team with several endpoints of each process can be larger than any neighbourhood.
        this.tree = !led && Math.min(slots.length, area.neighbours()) > CombiningTree.FAN_IN
                ? new CombiningTree(this)
                : null;
    }

    public int size() {
        return slots.length;
    }

    /** Returns this member's index in the node group. */
    public int me() {
        return me;
    }

    /** Returns the address of a member's flag for a collective. */
    public long flagAddress(int index, long sequence) {
        return slots[index] + PREFIX + (sequence & 1) * buffer;
    }

    public static boolean isPublished(long flag, long sequence) {
        return Raw.getLongAcquire(flag) == sequence + 1;
    }

    /** Returns how many contributions a member must read in order to have the combination of all. */
    public int parts() {
        return tree == null ? slots.length : 1;
    }

    /** Returns the address of the flag of one of those. */
    public long partAddress(int part, long sequence) {
        return tree == null ? flagAddress(part, sequence) : tree.resultFlag();
    }

    /** Says whether one of those is this member's own. */
    public boolean isOwn(int part) {
        return part == me && tree == null;
    }

    /** Publishes this member's contribution at its place. Only the last to arrive wakes the members that sleep. */
    public void setFlag(long flag, long sequence) {
        published = sequence;
        Raw.putLongRelease(flag, sequence + 1);
        if (tree != null ? tree.arrive(sequence) : (led && me == 0) || isLastForSleeper(sequence)) {
            for (int i = 0; i < (led && me != 0 ? 1 : doorbells.length); i++) {
                if (i != me) {
                    doorbells[i].ringIfArmed();
                }
            }
        }
    }

    /** Returns the most bytes of a payload that need no large buffer. */
    public int room() {
        return buffer - PAYLOAD;
    }

    /** Returns where this member is to write a payload, or {@link #NOWHERE}. Needs the dispatch lock. */
    public long placePayload(long sequence, long nbytes) {
        long place = flagAddress(me, sequence) + PAYLOAD;
        if (nbytes <= room()) {
            return place;
        }
        int large = area.takeBuffer(slots[me], slots.length);
        long payload = large == CollectiveArea.NONE ? NOWHERE : area.address() + large + PREFIX;
        Raw.putLong(place, payload == NOWHERE ? 0 : payload - place);
        return payload;
    }

    /** Returns the address of the payload that belongs to a flag which has been set. */
    public long payloadAt(long flag) {
        return flag + PAYLOAD + (isLarge(flag) ? Raw.getLong(flag + PAYLOAD) : 0);
    }

    /** Says whether a member that has set its flag sends its contribution by message. */
    public boolean comesByMessage(int index, long sequence) {
        long flag = flagAddress(index, sequence);
        return isLarge(flag) && Raw.getLong(flag + PAYLOAD) == 0;
    }

    /** Gives back the large buffers of a collective. Each member does so once, before it publishes the next. */
    public void releasePayloads(long sequence) {
        for (int i = 0; i < slots.length; i++) {
            long flag = flagAddress(i, sequence);
            long payload = payloadAt(flag);
            if (payload != flag + PAYLOAD) {
                CollectiveArea.release(payload - PREFIX, 1);
            }
        }
    }

    /** Does nothing if the collective began inline, and has been published already. */
    void publish(long sequence, Span contribution) {
        if (published != sequence) {
            long flag = flagAddress(me, sequence);
            Span payload = Contribution.payload(contribution);
            long place = placePayload(sequence, payload.size());
            if (place != NOWHERE) {
                payload.copyToAddress(0, place, payload.size());
            }
            contribution.copyToAddress(0, flag + CONTRIBUTION, Contribution.PAYLOAD);
            setFlag(flag, sequence);
        }
    }

    /** Copies the contribution after a flag that has been set. */
    Span read(long flag) {
        int length = Math.min(CollectiveArea.LARGE * area.bufferSize(), payloadLength(flag));
        Span contribution = Scratch.of((long) Contribution.PAYLOAD + length);
        contribution.copyFromAddress(0, flag + CONTRIBUTION, Contribution.PAYLOAD);
        contribution.copyFromAddress(Contribution.PAYLOAD, payloadAt(flag), length);
        return contribution;
    }

    /** Says, once all have arrived, whether a tree's result stands for their contributions. */
    boolean hasResult() {
        return tree != null && tree.isWhole();
    }

    /** Returns the address of the flag of the tree's node that lives in a member's slot. */
    long nodeAddress(int index) {
        return slots[index] + PREFIX + 2L * buffer;
    }

    long arrivalsAddress(int index) {
        return slots[index] + ARRIVALS;
    }

    /** Promises to read no more. */
    public void leave() {
        leaveOthers();
        CollectiveArea.release(slots[me], 1);
    }

    /** Does {@link #leave}, but keeps this member's own slot from being reused until {@link #leaveOwn}. */
    public void leaveOthers() {
        for (int i = 0; i < slots.length; i++) {
            if (i != me) {
                // The bit comes first, since the slot may be another team's once the count has fallen.
                Raw.getAndAddLong(leftWord(slots[i], me), 1L << me);
                CollectiveArea.release(slots[i], 1);
            }
        }
    }

    /**
     * Leaves this member's slot, also for the failed members that never did. It does nothing, and returns false,
     * while the process of one of those may still run.
     */
    boolean leaveOwn(IntPredicate hasFailed, IntPredicate hasEnded) {
        int users = 1;
        for (int i = 0; i < slots.length; i++) {
            if (hasFailed.test(i)) {
                // A member's bit is final only once its process has ended, so that is tested first.
                boolean ended = hasEnded.test(i);
                if ((Raw.getLongAcquire(leftWord(slots[me], i)) & (1L << i)) == 0) {
                    if (!ended) {
                        return false;
                    }
                    users++;
                }
            }
        }
        CollectiveArea.release(slots[me], users);
        return true;
    }

    private static long leftWord(long slot, int member) {
        return slot + LEFT + (long) (member / Long.SIZE) * Long.BYTES;
    }

    private boolean isLarge(long flag) {
        return payloadLength(flag) > room();
    }

    private static int payloadLength(long flag) {
        return Contribution.payloadLength(Raw.getLong(flag + CONTRIBUTION));
    }

    /**
     * Says whether a member that waits for the flags is asleep, and all of them are set. Of two members that arrive last
     * together and see a sleeper, the fence lets at least one see the other's flag. If one sees no sleeper, the sleeper's
     * second look finds that one's flag.
     */
    private boolean isLastForSleeper(long sequence) {
        boolean asleep = false;
        for (int i = 0; i < (led ? 1 : doorbells.length) && !asleep; i++) {
            asleep = i != me && doorbells[i].isArmed();
        }
        if (asleep) {
            VarHandle.fullFence();
        }
        for (int i = led ? 1 : 0; i < slots.length && asleep; i++) {
            asleep = isPublished(flagAddress(i, sequence), sequence);
        }
        return asleep;
    }
}
