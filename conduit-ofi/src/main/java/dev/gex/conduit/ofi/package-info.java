/**
 * The conduit over libfabric: one reliable-datagram endpoint for each rank.
 *
 * <p>Frames go from {@code Sender} to {@code Receiver} in packets, under a window for each peer and lane. Puts and gets
 * go through {@code OneSided}, and atomics through {@code Atomics}. {@code Caretaker} keeps all of that moving while the
 * rank computes, and {@code Links} decides that a peer is dead. One lock, held by {@code OfiConduit}, guards them all.
 */
@NullMarked
package dev.gex.conduit.ofi;

import org.jspecify.annotations.NullMarked;
