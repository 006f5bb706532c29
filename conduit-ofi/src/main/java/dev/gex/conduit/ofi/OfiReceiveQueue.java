package dev.gex.conduit.ofi;

import dev.gex.Memory;
import dev.gex.conduit.ofi.OfiLink.Flow;
import dev.gex.internal.memory.Raw;
import dev.gex.spi.ReceivedBatch;
import java.util.ArrayDeque;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/**
 * One lane's batches that have arrived and have not been handled. They stay where they landed, unless that buffer is
 * wanted back first. The senders' windows bound how many there are.
 */
final class OfiReceiveQueue {
    private static final int SPILL_BLOCK = 256 << 10;

    private final ArrayDeque<ReceivedPacket> queued = new ArrayDeque<>();
    private final ArrayDeque<ReceivedPacket> sparePackets = new ArrayDeque<>();
    private final ArrayDeque<PacketStorage> spills = new ArrayDeque<>();
    private int spillUsed = SPILL_BLOCK;

    /** Memory that batches lie in. */
    static final class PacketStorage {
        final Memory memory;
        int packets;

        PacketStorage(Memory memory) {
            this.memory = memory;
        }
    }

    /** One packet's frames. */
    static final class ReceivedPacket implements ReceivedBatch {
        Flow flow;
        PacketStorage storage;
        long address;
        int used;

        private ReceivedPacket(Flow flow, PacketStorage storage) {
            this.flow = flow;
            this.storage = storage;
        }

        @Override
        public int source() {
            return flow.link.rank;
        }

        @Override
        public long address() {
            return address;
        }

        @Override
        public int length() {
            return used;
        }

        @Override
        public Object owner() {
            return storage.memory;
        }
    }

    /** Adds a batch, and returns it. */
    ReceivedPacket add(Flow flow, PacketStorage storage, long address, int used) {
        ReceivedPacket packet = sparePackets.isEmpty() ? new ReceivedPacket(flow, storage) : sparePackets.pop();
        packet.flow = flow;
        packet.storage = storage;
        packet.address = address;
        packet.used = used;
        storage.packets++;
        queued.add(packet);
        return packet;
    }

    /** Takes the oldest batch, which then stays in place until {@link #release}. */
    @Nullable
    ReceivedPacket poll() {
        return queued.poll();
    }

    void release(ReceivedPacket packet) {
        packet.storage.packets--;
        sparePackets.push(packet);
    }

    /** Moves the waiting batches out of a block, and returns how many there were. */
    int spillFrom(PacketStorage storage) {
        int before = storage.packets;
        for (ReceivedPacket packet : queued) {
            if (packet.storage == storage) {
                spill(packet);
            }
        }
        return before - storage.packets;
    }

    /** Moves a batch to this lane's own memory, on an 8-byte boundary. */
    void spill(ReceivedPacket packet) {
        if (spillUsed + packet.used > SPILL_BLOCK) {
            spills.add(takeEmptyBlock());
            spillUsed = 0;
        }
        PacketStorage storage = spills.getLast();
        long address = storage.memory.address() + spillUsed;
        Raw.copy(null, packet.address, null, address, packet.used);
        spillUsed += packet.used;
        packet.storage.packets--;
        packet.storage = storage;
        packet.address = address;
        storage.packets++;
    }

    /** Takes the oldest block that holds no batch any more, or makes one. */
    private PacketStorage takeEmptyBlock() {
        for (Iterator<PacketStorage> blocks = spills.iterator(); blocks.hasNext(); ) {
            PacketStorage storage = blocks.next();
            if (storage.packets == 0) {
                blocks.remove();
                return storage;
            }
        }
        return new PacketStorage(Memory.allocate(SPILL_BLOCK));
    }
}
