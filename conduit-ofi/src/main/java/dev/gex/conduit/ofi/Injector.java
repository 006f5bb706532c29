package dev.gex.conduit.ofi;

import dev.gex.conduit.ofi.libfabric.CompletionQueue.Fault;
import dev.gex.conduit.ofi.libfabric.OfiEndpoint;
import dev.gex.conduit.ofi.libfabric.Transmitter;
import dev.gex.internal.memory.Raw;
import java.util.Objects;

/** Sends a packet that is only a header, and leaves its bytes free, also where that is more than can be injected. */
final class Injector {
    private static final int CAPACITY = 64;

    private final Transmitter transmitter;
    private final boolean injects;
    private final Slots.Pool<Copy> copies;

    private final class Copy extends Slot {
        Copy(Place place) {
            super(place);
        }

        @Override
        void completed(long message, long nbytes, boolean released) {
            copies.give(this);
        }

        @Override
        void failed(Fault fault, boolean released) {
            // As with an injection, the watch on the peer notices whether anything has been lost.
            copies.give(this);
        }
    }

    Injector(OfiEndpoint port, Transmitter transmitter, Slots slots) {
        this.transmitter = transmitter;
        this.injects = port.traits().injectSize() >= PacketHeader.HEADER;
        // The provider's queue is the limit, as it is for injections.
        this.copies = slots.pool(CAPACITY, Integer.MAX_VALUE, Copy::new);
    }

    /** Returns what {@link Transmitter#inject} does. */
    int sendHeader(long peer, long header) {
        if (injects) {
            return transmitter.inject(peer, header, PacketHeader.HEADER);
        }
        Copy copy = Objects.requireNonNull(copies.take());
        Raw.copy(null, header, null, copy.address, PacketHeader.HEADER);
        int status = transmitter
                .with(copy.address, PacketHeader.HEADER, copy.descriptor)
                .send(peer, copy.context);
        if (status != 0) {
            copies.give(copy);
        }
        return status;
    }
}
