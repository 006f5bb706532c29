package dev.gex.spi;

/**
 * What a network conduit knows of its job.
 *
 * @param singleHost whether every rank is on this host, so that loopback will do
 * @param key a random number that all ranks of this job share
 * @param failures where to report, from any thread, a rank that cannot be reached
 */
public record ConduitContext(
        int rank, int size, boolean singleHost, long key, Settings settings, Counters counters, Failures failures) {}
