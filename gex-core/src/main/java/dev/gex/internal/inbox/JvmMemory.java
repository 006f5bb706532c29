package dev.gex.internal.inbox;

import dev.gex.internal.memory.Span;
import dev.gex.internal.memory.Spans;
import dev.gex.spi.SharedMemory;
import dev.gex.spi.SharedMemory.Region;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.agrona.concurrent.Agent;

/** Memory for ranks that are threads of one JVM, which share all of theirs anyway. It needs no native library. */
public final class JvmMemory implements SharedMemory {
    private final Map<Long, Block> unsealed = new ConcurrentHashMap<>();

    private final Map<Long, Runnable> listeners = new ConcurrentHashMap<>();

    @Override
    public Region create(long nbytes, boolean backed) {
        Block block = new Block(Spans.allocate(nbytes, PAGE));
        unsealed.put(block.address(), block);
        return block;
    }

    @Override
    public Region open(byte[] ticket) {
        return new Block(
                Objects.requireNonNull(unsealed.get(ByteBuffer.wrap(ticket).getLong())).span);
    }

    @Override
    public Optional<Agent> listen(long doorbell, Runnable onRing) {
        listeners.put(doorbell, onRing);
        return Optional.empty();
    }

    @Override
    public void ring(long doorbell) {
        Objects.requireNonNull(listeners.get(doorbell)).run();
    }

    /** Freed when the last rank and the last view have let go of it. */
    private final class Block implements Region {
        private final Span span;

        Block(Span span) {
            this.span = span;
        }

        @Override
        public long address() {
            return span.start();
        }

        @Override
        public byte[] ticket() {
            return ByteBuffer.allocate(Long.BYTES).putLong(address()).array();
        }

        @Override
        public void seal() {
            unsealed.remove(address(), this);
        }

        @Override
        public void release() {
            seal();
        }
    }
}
