package dev.gex.conduit.ofi;

import dev.gex.Memory;
import dev.gex.conduit.ofi.libfabric.CompletionQueue.CompletionError;

/** What one operation needs until it completes: the context that it lends to the provider, and a buffer. */
abstract class Slot {
    final long context;
    final long address;
    final long descriptor;
    final Memory owner;

    /** Where a new slot lies. {@code owner} keeps it allocated. */
    record SlotLocation(long context, long address, long descriptor, Memory owner) {}

    Slot(SlotLocation location) {
        this.context = location.context();
        this.address = location.address();
        this.descriptor = location.descriptor();
        this.owner = location.owner();
    }

    /** The operation has completed. The arguments mean something only for a receive. */
    abstract void completed(long message, long nbytes, boolean released);

    abstract void failed(CompletionError error, boolean released);
}
