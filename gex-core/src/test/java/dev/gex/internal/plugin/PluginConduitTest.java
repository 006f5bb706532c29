package dev.gex.internal.plugin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.plugin.FrameTransport;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

class PluginConduitTest {
    private final SilentTransport transport = new SilentTransport();
    private final Conduit conduit = new PluginConduit(transport);

    /** Its room returns with no poll that reports work, as a socket's does when its buffer drains. */
    private static final class SilentTransport implements FrameTransport {
        int room;

        @Override
        public boolean hasRoom(int rank, int lane, int length) {
            return length <= room;
        }

        @Override
        public boolean poll(Receiver receiver) {
            return false;
        }

        @Override
        public byte[] address() {
            return new byte[0];
        }

        @Override
        public boolean isFlushed() {
            return true;
        }

        @Override
        public void connect(List<byte[]> addresses) {}

        @Override
        public void send(int rank, int lane, ByteBuffer frame) {}

        @Override
        public void await(long nanos) {}

        @Override
        public void wake() {}

        @Override
        public void forget(int rank) {}

        @Override
        public void close() {}
    }

    @Test
    void roomThatReturnsUnannouncedIsLookedForAndReportedOnceAsWork() {
        long idleWait = conduit.prepareToWait();
        assertThat(conduit.claim(1, Lane.REQUEST, 1000)).isEqualTo(Conduit.FULL);
        assertThat(conduit.prepareToWait()).isPositive().isLessThan(idleWait);

        transport.room = 999;
        assertThat(conduit.receive()).isZero();
        transport.room = 1000;
        assertThat(conduit.receive()).isPositive();

        assertThat(conduit.receive()).isZero();
        assertThat(conduit.prepareToWait()).isEqualTo(idleWait);
    }

    @Test
    void roomAtAFailedRankIsNoLongerLookedFor() {
        long idleWait = conduit.prepareToWait();
        assertThat(conduit.claim(1, Lane.REPLY, 1000)).isEqualTo(Conduit.FULL);
        conduit.forget(1);
        assertThat(conduit.prepareToWait()).isEqualTo(idleWait);
    }
}
