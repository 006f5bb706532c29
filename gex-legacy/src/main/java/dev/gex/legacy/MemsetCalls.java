package dev.gex.legacy;

import static dev.gex.LocalCompletion.DEFER;

import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.RemoteSegment;
import dev.gex.Vis;
import dev.gex.legacy.internal.Node;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Remote memset. It is a put from a block that is filled with the value, or for a longer range a vector put that
 * repeats the block.
 */
@SuppressWarnings("checkstyle:MethodName")
abstract class MemsetCalls extends TransferCalls {
    private static final int BLOCK = 64 * 1024;

    /**
     * A filled block for each byte value. Each is made on first use and never changed, so pending calls can share it.
     */
    private static final AtomicReferenceArray<@Nullable Memory> BLOCKS = new AtomicReferenceArray<>(256);

    MemsetCalls() {}

    /** Sets each byte of a range of a node's segment to the low byte of {@code val}. */
    public static void gasnet_memset(int node, long dest, int val, long nbytes) {
        start("gasnet_memset", node, dest, val, nbytes).await();
    }

    /** Starts a {@code gasnet_memset}. */
    public static Event gasnet_memset_nb(int node, long dest, int val, long nbytes) {
        return start("gasnet_memset_nb", node, dest, val, nbytes);
    }

    /** Starts a {@code gasnet_memset} that is synced as an implicit put. */
    public static void gasnet_memset_nbi(int node, long dest, int val, long nbytes) {
        String call = "gasnet_memset_nbi";
        Node self = Node.communicating(call);
        if (nbytes <= BLOCK) {
            self.rma().putNbi(node, dest, block(self, call, val, nbytes), 0, nbytes, DEFER);
        } else {
            repeated(self, call, node, dest, val, nbytes).putNbi(DEFER);
        }
    }

    private static Event start(String call, int node, long dest, int val, long nbytes) {
        Node self = Node.communicating(call);
        return nbytes <= BLOCK
                ? self.rma().putNb(node, dest, block(self, call, val, nbytes), 0, nbytes, DEFER)
                : repeated(self, call, node, dest, val, nbytes).putNb(DEFER);
    }

    private static Vis.Plan repeated(Node self, String call, int node, long dest, int val, long nbytes) {
        // The core checks the range too, but an absurd size would first allocate a huge list here.
        RemoteSegment segment = self.world().segmentOf(node);
        if (nbytes > segment.size()) {
            throw new IndexOutOfBoundsException(self.message(
                    call, "%d bytes are more than node %d's segment of %d".formatted(nbytes, node, segment.size())));
        }
        long[] lengths = new long[Math.toIntExact((nbytes + BLOCK - 1) / BLOCK)];
        Arrays.setAll(lengths, i -> Math.min(BLOCK, nbytes - (long) i * BLOCK));
        Memory block = block(self, call, val, BLOCK);
        return self.world()
                .vis()
                .vector(node, new long[] {dest}, new long[] {nbytes}, block, new long[lengths.length], lengths);
    }

    private static Memory block(Node self, String call, int val, long nbytes) {
        if (nbytes < 0) {
            throw new IndexOutOfBoundsException(self.message(call, "nbytes is negative: " + nbytes));
        }
        Memory block = BLOCKS.get(val & 0xff);
        if (block == null) {
            block = Memory.of(new byte[BLOCK]);
            block.fill(0, BLOCK, (byte) val);
            BLOCKS.set(val & 0xff, block);
        }
        return block;
    }
}
