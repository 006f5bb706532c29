package dev.gex.conduit.ofi;

import dev.gex.Memory;
import dev.gex.conduit.ofi.libfabric.Abi;
import dev.gex.conduit.ofi.libfabric.CompletionQueue;
import dev.gex.conduit.ofi.libfabric.CompletionQueue.CompletionError;
import dev.gex.conduit.ofi.libfabric.OfiEndpoint;
import dev.gex.conduit.ofi.libfabric.ProviderMode;
import dev.gex.internal.memory.Raw;
import dev.gex.spi.Counters;
import dev.gex.spi.Counters.Counter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes an endpoint's slots, keeps them allocated for as long as it lives, and hands each its completions. */
final class Slots implements CompletionQueue.CompletionListener {
    /** A slot is its context, which only the provider may touch, then its index here, and then its buffer. */
    private static final int INDEX = Abi.SIZEOF__FI_CONTEXT2;

    private static final int BUFFER = INDEX + 64;

    /** Small slots are made many at a time, since a registration is slow and an adapter holds only so many. */
    private static final int SLAB = 128 << 10;

    private final OfiEndpoint endpoint;
    private final Counter errors;
    private final List<Slot> all = new ArrayList<>();

    Slots(OfiEndpoint endpoint, Counters counters) {
        this.endpoint = endpoint;
        this.errors = counters.counter("ofi.errors");
    }

    /** Makes a pool that grows on demand until {@code limit} slots are out. {@code capacity} is a multiple of 64. */
    <T extends Slot> SlotPool<T> pool(int capacity, int limit, Function<Slot.SlotLocation, T> maker) {
        return new SlotPool<>(capacity, limit, maker);
    }

    @Override
    public void completed(long context, long address, long nbytes, boolean released) {
        // Some providers report an injected message although they should not.
        if (context != 0) {
            slotOf(context).completed(address, nbytes, released);
        }
    }

    @Override
    public void failed(long context, CompletionError error, boolean released) {
        errors.increment();
        // Without a context it was an injected message. Its peer will never confirm it, which the watch notices.
        if (context != 0) {
            slotOf(context).failed(error, released);
        }
    }

    private Slot slotOf(long context) {
        return all.get(Raw.getInt(context + INDEX));
    }

    /** Slots of one size and purpose. */
    final class SlotPool<T extends Slot> {
        private final ArrayDeque<T> free = new ArrayDeque<>();
        private final int capacity;
        private final Function<Slot.SlotLocation, T> factory;
        private int room;

        private SlotPool(int capacity, int limit, Function<Slot.SlotLocation, T> maker) {
            this.capacity = capacity;
            this.room = limit;
            this.factory = maker;
        }

        /** Returns the slot that was used last, whose lines are likeliest to be cached, or null at the limit. */
        @Nullable
        T take() {
            if (room <= 0) {
                return null;
            }
            if (free.isEmpty()) {
                grow();
            }
            room--;
            return free.pop();
        }

        void release(T slot) {
            room++;
            free.push(slot);
        }

        /** Moves the limit, so that slots which a dead peer may hold for ever do not count. */
        void adjustLimit(int more) {
            room += more;
        }

        private void grow() {
            int stride = BUFFER + capacity;
            int count = Math.max(1, SLAB / stride);
            Memory slab = Memory.allocate((long) count * stride);
            long descriptor = endpoint.traits().modes().contains(ProviderMode.LOCAL)
                    ? endpoint.registerLocal(slab.address(), slab.size(), true).descriptor()
                    : 0;
            for (long start = slab.address(); count-- > 0; start += stride) {
                Raw.putInt(start + INDEX, all.size());
                T slot = factory.apply(new Slot.SlotLocation(start, start + BUFFER, descriptor, slab));
                all.add(slot);
                free.add(slot);
            }
        }
    }
}
