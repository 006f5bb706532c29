package dev.gex.internal.startup;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.internal.startup.PathProbe.Path;
import dev.gex.spi.PortRange;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Probes between ports of the loopback interface. */
class PathProbeTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final PortRange ANY_PORT = new PortRange(0, 0);
    private static final Duration DEADLINE = Duration.ofSeconds(60);

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPathToAHostThatListensWorks(boolean datagrams) throws IOException {
        try (PathProbe here = new PathProbe(datagrams, 7, Thread::new);
                PathProbe there = new PathProbe(datagrams, 7, Thread::new)) {
            Path path = new Path(here.listen(LOOPBACK, ANY_PORT), there.listen(LOOPBACK, ANY_PORT));

            here.probe(Set.of(path), DEADLINE.toNanos());

            assertThat(here.works(path)).isTrue();
        }
    }

    /** A firewall that admits only answers would take the other host's probes of that port for answers. */
    @Test
    void aProbeDoesNotLeaveFromThePortThatOthersProbe() throws IOException {
        try (PathProbe probe = new PathProbe(true, 7, Thread::new)) {
            InetSocketAddress listener = probe.listen(LOOPBACK, ANY_PORT);

            assertThat(sourceOfAProbe(probe, listener)).isNotEqualTo(listener);
        }
    }

    private static SocketAddress sourceOfAProbe(PathProbe probe, InetSocketAddress from) throws IOException {
        try (DatagramSocket other = new DatagramSocket(0, LOOPBACK)) {
            Path path = new Path(from, (InetSocketAddress) other.getLocalSocketAddress());
            DatagramPacket packet = new DatagramPacket(new byte[64], 64);
            other.setSoTimeout((int) DEADLINE.toMillis());
            probe.probe(Set.of(path), 1);
            other.receive(packet);
            assertThat(probe.works(path)).isFalse();
            return packet.getSocketAddress();
        }
    }
}
