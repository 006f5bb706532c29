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
final class Arrivals {
    private static final int SPILL_BLOCK = 256 << 10;

    private final ArrayDeque<Batch> waiting = new ArrayDeque<>();
    private final ArrayDeque<Batch> spareBatches = new ArrayDeque<>();
    private final ArrayDeque<Block> spills = new ArrayDeque<>();
    private int spillUsed = SPILL_BLOCK;

    /** Memory that batches lie in. */
    static final class Block {
        final Memory memory;
        int batches;

        Block(Memory memory) {
            this.memory = memory;
        }
    }

    /** One packet's frames. */
    static final class Batch implements ReceivedBatch {
        Flow flow;
        Block block;
        long address;
        int used;

        private Batch(Flow flow, Block block) {
            this.flow = flow;
            this.block = block;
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
            return block.memory;
        }
    }

    /** Adds a batch, and returns it. */
    Batch add(Flow flow, Block block, long address, int used) {
        Batch batch = spareBatches.isEmpty() ? new Batch(flow, block) : spareBatches.pop();
        batch.flow = flow;
        batch.block = block;
        batch.address = address;
        batch.used = used;
        block.batches++;
        waiting.add(batch);
        return batch;
    }

    /** Takes the oldest batch, which then stays in place until it is {@link #done}. */
    @Nullable
    Batch next() {
        return waiting.poll();
    }

    void done(Batch batch) {
        batch.block.batches--;
        spareBatches.push(batch);
    }

    /** Moves the waiting batches out of a block, and returns how many there were. */
    int vacate(Block block) {
        int before = block.batches;
        for (Batch batch : waiting) {
            if (batch.block == block) {
                spill(batch);
            }
        }
        return before - block.batches;
    }

    /** Moves a batch to this lane's own memory, on an 8-byte boundary. */
    void spill(Batch batch) {
        if (spillUsed + batch.used > SPILL_BLOCK) {
            spills.add(emptyBlock());
            spillUsed = 0;
        }
        Block block = spills.getLast();
        long address = block.memory.address() + spillUsed;
        Raw.copy(null, batch.address, null, address, batch.used);
        spillUsed += batch.used;
        batch.block.batches--;
        batch.block = block;
        batch.address = address;
        block.batches++;
    }

    /** Takes the oldest block that holds no batch any more, or makes one. */
    private Block emptyBlock() {
        for (Iterator<Block> blocks = spills.iterator(); blocks.hasNext(); ) {
            Block block = blocks.next();
            if (block.batches == 0) {
                blocks.remove();
                return block;
            }
        }
        return new Block(Memory.allocate(SPILL_BLOCK));
    }
}
