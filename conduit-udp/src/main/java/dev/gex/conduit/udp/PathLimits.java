package dev.gex.conduit.udp;

/**
 * What the way to one peer can carry.
 *
 * @param stride the longest body of a datagram, a multiple of 8
 * @param capacity the most bytes worth having in flight, which the sockets' buffers set
 */
record PathLimits(int stride, int capacity) {}
