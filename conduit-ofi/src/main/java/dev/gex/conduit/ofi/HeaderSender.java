package dev.gex.conduit.ofi;

import dev.gex.conduit.ofi.libfabric.CompletionQueue.CompletionError;
import dev.gex.conduit.ofi.libfabric.OfiEndpoint;
import dev.gex.conduit.ofi.libfabric.Transmitter;
import dev.gex.internal.memory.Raw;
import java.util.Objects;

/** Sends a packet that is only a header. It injects the header, or sends a copy if the provider injects too little. */
final class HeaderSender {
    private static final int CAPACITY = 64;

    private final Transmitter transmitter;
    private final boolean injects;
    private final Slots.SlotPool<HeaderCopy> copies;

    private final class HeaderCopy extends Slot {
        HeaderCopy(SlotLocation location) {
            super(location);
        }

        @Override
        void completed(long message, long nbytes, boolean released) {
            copies.release(this);
        }

        @Override
        void failed(CompletionError error, boolean released) {
            // As with an injection, the watch on the peer notices whether anything has been lost.
            copies.release(this);
        }
    }

    HeaderSender(OfiEndpoint endpoint, Transmitter transmitter, Slots slots) {
        this.transmitter = transmitter;
        this.injects = endpoint.traits().injectSize() >= PacketHeader.SIZE;
        // The provider's queue is the limit, as it is for injections.
        this.copies = slots.pool(CAPACITY, Integer.MAX_VALUE, HeaderCopy::new);
    }

    /** Returns what {@link Transmitter#inject} does. */
    int sendHeader(long peer, long header) {
        if (injects) {
            return transmitter.inject(peer, header, PacketHeader.SIZE);
        }
        HeaderCopy copy = Objects.requireNonNull(copies.take());
        Raw.copy(null, header, null, copy.address, PacketHeader.SIZE);
        int status = transmitter
                .with(copy.address, PacketHeader.SIZE, copy.descriptor)
                .send(peer, copy.context);
        if (status != 0) {
            copies.release(copy);
        }
        return status;
    }
}
