/**
 * The conduit over libfabric: one reliable-datagram endpoint for each rank.
 *
 * <p>Frames go from {@code OfiSender} to {@code OfiReceiver} in packets, under a flow-control window for each
 * peer and lane. Puts and gets go through {@code OneSided}, and atomics through {@code OfiAtomics}.
 * {@code OfiLinks} decides that a peer is dead.
 */
@NullMarked
package dev.gex.conduit.ofi;

import org.jspecify.annotations.NullMarked;
