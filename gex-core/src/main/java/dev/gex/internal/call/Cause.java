package dev.gex.internal.call;

import dev.gex.internal.wire.DepthLedger;

/** A call whose function is running, or whose result is being delivered. Calls made meanwhile are one deeper. */
sealed interface Cause permits IncomingCall, OutgoingCall {
    long depth();

    /** Returns the ledger that those calls count in while they wait for credit. */
    DepthLedger account();

    /** Says whether a starved executor waits for this call, which so passes every limit, as do those that it waits for. */
    boolean isUrgent();
}
