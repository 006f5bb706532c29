package dev.gex.internal.collective.schedule;

import dev.gex.internal.memory.Raw;
import dev.gex.internal.shm.InboxLayout;

/**
 * How a process divides its shared memory for collectives: the world's slot, a slot for each of its other teams, and large
 * buffers, which any of those teams borrows for one collective. Each piece begins with the count of those who may still
 * read it, and is free at 0. Only its owner takes one, under the dispatch lock.
 *
 * <p>A collective that is aborted gives no large buffer back. So each names its team's slot, and is free once that is. A
 * slot's owner leaves it for a rank that has failed, but only once that rank's process has ended, since an
 * evicted rank may still be running.
 *
 * @param size the bytes in the area
 * @param neighbours the job's largest neighbourhood, from which all ranks derive the same sizes
 */
record CollectiveArea(long address, int size, int neighbours) {
    /** The bytes of a piece before its first buffer. Processors fetch cache lines in pairs. */
    static final int PREFIX = 128;

    /** A large buffer, like each of the world's own, is this many times the size of a team's. */
    static final int LARGE = 8;

    /** Stands for the offset of a piece when all are in use. */
    static final int NONE = -1;

    /** Where a large buffer has the offset of its team's slot. The world's is 0, and is never free. */
    private static final int BORROWER = Integer.BYTES;

    private static final int TEAMS = 64;

    /** The area has room for this many slots of two buffers. */
    private static final int SLOTS = 113;

    /** Returns the bytes for a flag and its contribution in a team's slot. */
    int bufferSize() {
        return (InboxLayout.collectiveAreaSize(neighbours) / SLOTS - PREFIX) / 2 & -PREFIX;
    }

    /** Returns the bytes in a team's slot. Where a team can be large enough for a tree, there is room for a node too. */
    int slotSize() {
        return PREFIX + (neighbours > CombiningTree.FAN_IN ? 3 : 2) * bufferSize();
    }

    /** Takes a slot, clears its counts and flags, and returns its offset. */
    int takeSlot(int users) {
        reclaimBuffers();
        int slot = take(LARGE * slotSize(), firstBuffer(), slotSize(), users);
        if (slot != NONE) {
            Raw.fill(null, address + slot + Integer.BYTES, PREFIX - Integer.BYTES, (byte) 0);
            for (int flag = PREFIX; flag < slotSize(); flag += bufferSize()) {
                Raw.putLong(address + slot + flag, 0);
            }
        }
        return slot;
    }

    /** Takes a large buffer for the team whose slot is at an address, and returns its offset. */
    int takeBuffer(long slot, int users) {
        int buffer = take(firstBuffer(), size, bufferStride(), users);
        if (buffer == NONE) {
            reclaimBuffers();
            buffer = take(firstBuffer(), size, bufferStride(), users);
        }
        if (buffer != NONE) {
            Raw.putInt(address + buffer + BORROWER, (int) (slot - address));
        }
        return buffer;
    }

    /** Subtracts some users from the count of the piece at an address, which may be in any process's area. */
    static void release(long piece, int users) {
        Raw.getAndAddInt(piece, -users);
    }

    private int firstBuffer() {
        return (LARGE + TEAMS) * slotSize();
    }

    private int bufferStride() {
        return PREFIX + LARGE * bufferSize();
    }

    /** Frees the large buffers of the teams that all members have left. */
    private void reclaimBuffers() {
        for (int buffer = firstBuffer(); buffer + bufferStride() <= size; buffer += bufferStride()) {
            int slot = Raw.getInt(address + buffer + BORROWER);
            if (slot != 0 && Raw.getIntAcquire(address + slot) == 0) {
                Raw.putInt(address + buffer, 0);
            }
        }
    }

    private int take(int from, int to, int stride, int users) {
        for (int piece = from; piece + stride <= Math.min(to, size); piece += stride) {
            if (Raw.getIntAcquire(address + piece) == 0) {
                Raw.putInt(address + piece, users);
                return piece;
            }
        }
        return NONE;
    }
}
