package dev.gex.conduit.ofi;

import dev.gex.Memory;
import dev.gex.conduit.ofi.libfabric.CompletionQueue.Fault;

/** What one operation needs until it completes: the context that it lends to the provider, and a buffer. */
abstract class Slot {
    final long context;
    final long address;
    final long descriptor;
    final Memory owner;

    /** Where a new slot lies. {@code owner} keeps it allocated. */
    record Place(long context, long address, long descriptor, Memory owner) {}

    Slot(Place place) {
        this.context = place.context();
        this.address = place.address();
        this.descriptor = place.descriptor();
        this.owner = place.owner();
    }

    /** The operation has completed. The arguments are for receives. */
    abstract void completed(long message, long nbytes, boolean released);

    abstract void failed(Fault fault, boolean released);
}
