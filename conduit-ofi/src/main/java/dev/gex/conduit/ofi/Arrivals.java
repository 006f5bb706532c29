package dev.gex.conduit.ofi;

import dev.gex.Memory;
import dev.gex.conduit.ofi.Link.Flow;
import dev.gex.internal.memory.Raw;
import java.util.ArrayDeque;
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
    static final class Batch {
        Flow flow;
        Block block;
        long address;
        int used;

        private Batch(Flow flow, Block block) {
            this.flow = flow;
            this.block = block;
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
            // Batches leave in about the order in which they came, so the oldest block is the one to empty first.
            boolean reusable = !spills.isEmpty() && spills.getFirst().batches == 0;
            spills.add(reusable ? spills.removeFirst() : new Block(Memory.allocate(SPILL_BLOCK)));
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
}
