package dev.gex.conduit.udp;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.gex.spi.ConduitContext;
import dev.gex.spi.Counters;
import dev.gex.spi.Lane;
import dev.gex.spi.NetworkConduit;
import dev.gex.spi.PairKeys;
import dev.gex.spi.Settings;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;

/** One rank's share of setting up an encrypted job, among peers that exist only as addresses. */
class LargeJobTest {
    private static final int RANKS = 10_000;

    /** Any agreement with a key of zeros throws, so a call that returns has made none with those peers. */
    @Test
    void setUpAgreesOnNoKeyAndCostsAFewBytesForEachPeer() {
        NetworkConduit conduit = open();
        try {
            PeerAddress self = PeerAddress.decode(0, conduit.address());
            byte[] unusable =
                    new PeerAddress(self.socket(), self.mtu(), self.bufferSize(), new byte[PairKeys.LENGTH]).encode();
            List<byte[]> addresses = new ArrayList<>(Collections.nCopies(RANKS, unusable));
            addresses.set(0, conduit.address());
            addresses.set(
                    1,
                    new PeerAddress(self.socket(), self.mtu(), self.bufferSize(), new PairKeys().publicKey()).encode());
            assertThat(conduit.address()).as("what a rank adds to the exchange").hasSizeLessThanOrEqualTo(64);

            ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            long before = threads.getCurrentThreadAllocatedBytes();
            conduit.connect(addresses);
            assertThat((threads.getCurrentThreadAllocatedBytes() - before) / RANKS)
                    .as("bytes allocated for each peer")
                    .isLessThan(1500);

            send(conduit, 1);
            conduit.flush(true);
            assertThatThrownBy(() -> send(conduit, RANKS - 1)).hasMessageContaining("a public key cannot be used");
        } finally {
            conduit.close();
        }
    }

    private static void send(NetworkConduit conduit, int rank) {
        Frames.write(conduit.claim(rank, Lane.REQUEST, Long.BYTES), Long.BYTES, 0);
        conduit.commit(Long.BYTES);
    }

    private static NetworkConduit open() {
        Settings settings = new Settings(Map.of(), new Properties(), Map.of());
        return new UdpProvider()
                .open(new ConduitContext(
                        0,
                        RANKS,
                        true,
                        42,
                        settings,
                        new Counters(),
                        new RecordedFailures(),
                        rank -> rank == 0,
                        List.of(""),
                        true));
    }
}
