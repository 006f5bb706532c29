/**
 * The conduit over libfabric: one reliable-datagram endpoint for each rank.
 *
 * <p>Frames go from {@code Sender} to {@code Receiver} in packets, under a window for each peer and lane. Puts and gets
 * go through {@code OneSided}, and atomics through {@code Atomics}. {@code Links} decides that a peer is dead.
 */
@NullMarked
package dev.gex.conduit.ofi;

import org.jspecify.annotations.NullMarked;
