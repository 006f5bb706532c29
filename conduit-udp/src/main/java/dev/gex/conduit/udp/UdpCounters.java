package dev.gex.conduit.udp;

import dev.gex.spi.Counters;
import dev.gex.spi.Counters.Counter;

/** The conduit's counters, which the manual explains. One thread at a time writes them. */
final class UdpCounters {
    final Counter sent;
    final Counter received;
    final Counter retransmits;
    final Counter probes;
    final Counter stalls;
    final Counter offloadRefusals;
    final Counter foreign;
    final Counter otherVersion;
    final Counter truncated;
    final Counter malformed;
    final Counter stale;
    final Counter duplicate;
    final Counter overrun;
    final Counter unsent;
    final Counter injected;
    final Counter forged;
    final Counter replayed;

    UdpCounters(Counters counters) {
        sent = counters.counter("udp.sent");
        received = counters.counter("udp.received");
        retransmits = counters.counter("udp.retransmits");
        probes = counters.counter("udp.probes");
        stalls = counters.counter("udp.stalls");
        offloadRefusals = counters.counter("udp.offload.refused");
        foreign = counters.counter("udp.dropped.foreign");
        otherVersion = counters.counter("udp.dropped.version");
        truncated = counters.counter("udp.dropped.truncated");
        malformed = counters.counter("udp.dropped.malformed");
        stale = counters.counter("udp.dropped.stale");
        duplicate = counters.counter("udp.dropped.duplicate");
        overrun = counters.counter("udp.dropped.overrun");
        unsent = counters.counter("udp.dropped.unsent");
        injected = counters.counter("udp.dropped.injected");
        forged = counters.counter("udp.dropped.forged");
        replayed = counters.counter("udp.dropped.replayed");
    }

    Counter of(DatagramHeader.Validity verdict) {
        return switch (verdict) {
            case VALID -> received;
            case FOREIGN -> foreign;
            case OTHER_VERSION -> otherVersion;
            case TRUNCATED -> truncated;
            case MALFORMED -> malformed;
        };
    }
}
