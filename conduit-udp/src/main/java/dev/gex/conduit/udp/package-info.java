/**
 * Delivers frames exactly once over UDP.
 *
 * <p>Frames are packed into <em>batches</em>, and a batch is cut into <em>fragments</em>, one to a datagram. Fragments
 * are numbered, acknowledged and sent again; batches are reassembled, delivered in any order, and paid for with credit.
 *
 * <p>{@code ReliableTransport}, with a {@code UdpLink} for each peer, is a state machine that is handed the time and
 * its datagrams. {@code UdpConduit} gives it a clock and a socket. Only {@code NativeSocket} may use
 * gex-libc, whose native code may fail to load.
 */
@NullMarked
package dev.gex.conduit.udp;

import org.jspecify.annotations.NullMarked;
