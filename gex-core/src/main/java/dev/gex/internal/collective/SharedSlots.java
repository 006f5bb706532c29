package dev.gex.internal.collective;

import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.shm.Doorbell;
import dev.gex.internal.shm.InboxLayout;

/**
 * Shared memory in which the members of a cell show each other their entries, with no message. Each has a slot in its
 * own annex:
 *
 * <pre>
 *     0  users   the members that may still read the slot; it is free at 0
 *   128  stamp and entry of the last collective with an even sequence number
 *   640  the same for an odd one
 * </pre>
 *
 * <p>Two places are enough: a member gets past one meeting only when all have entered it, and so have finished reading
 * for the one before. A stamp is the sequence number plus one, stored last with release and loaded first with acquire.
 * It shares a cache line with the entry's header and first 32 bytes.
 */
final class SharedSlots {
    /** The slot of the world team, which needs no announcing. */
    static final int WORLD_SLOT = 0;

    static final int NO_SLOT = -1;

    /** Where an entry begins, from its stamp. */
    static final int ENTRY = Long.BYTES;

    /** Processors fetch cache lines in pairs. */
    private static final int FIRST_PLACE = 128;

    private static final int PLACE = 512;
    private static final int SLOT = FIRST_PLACE + 2 * PLACE;
    private static final int SLOTS = InboxLayout.ANNEX_SIZE / SLOT;

    private final long[] slots;
    private final Doorbell[] doorbells;
    private final int me;

    /** Makes a board from the {@linkplain #address addresses} of the cell's slots, of which number {@code me} is ours. */
    SharedSlots(long[] slots, Doorbell[] doorbells, int me) {
        this.doorbells = doorbells;
        this.slots = slots;
        this.me = me;
    }

    static long address(long annex, int slot) {
        return annex + (long) slot * SLOT;
    }

    /** Takes a slot of this process's annex for a cell of {@code users}, or returns {@link #NO_SLOT}. */
    static int take(long annex, int users) {
        for (int slot = WORLD_SLOT + 1; slot < SLOTS; slot++) {
            long address = address(annex, slot);
            if (Raw.getIntAcquire(address) == 0) {
                Raw.putInt(address, users);
                Raw.putLong(address + FIRST_PLACE, 0);
                Raw.putLong(address + FIRST_PLACE + PLACE, 0);
                return slot;
            }
        }
        return NO_SLOT;
    }

    /** Frees a slot that no other member will look at. */
    static void giveBack(long annex, int slot) {
        Raw.putIntRelease(address(annex, slot), 0);
    }

    int size() {
        return slots.length;
    }

    /** Returns this member's index in the cell. */
    int me() {
        return me;
    }

    /** Returns the address of a member's stamp for a collective. */
    long place(int index, long sequence) {
        return slots[index] + FIRST_PLACE + (sequence & 1) * PLACE;
    }

    static boolean isStamped(long place, long sequence) {
        return Raw.getLongAcquire(place) == sequence + 1;
    }

    /** Publishes this member's entry at its place, and wakes the members that sleep. */
    void stamp(long place, long sequence) {
        Raw.putLongRelease(place, sequence + 1);
        for (int i = 0; i < doorbells.length; i++) {
            if (i != me) {
                doorbells[i].ringIfArmed();
            }
        }
    }

    void show(long sequence, Span entry) {
        long place = place(me, sequence);
        entry.copyToAddress(0, place + ENTRY, entry.size());
        stamp(place, sequence);
    }

    /** Copies an entry that has been stamped. */
    Span read(int index, long sequence) {
        long address = place(index, sequence) + ENTRY;
        Span entry = Scratch.of(Contribution.length(Raw.getLong(address)));
        entry.copyFromAddress(0, address, entry.size());
        return entry;
    }

    /** Promises to read no more. */
    void leave() {
        for (long slot : slots) {
            Raw.getAndAddInt(slot, -1);
        }
    }
}
