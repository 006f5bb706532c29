package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** Calls that cannot run to their end must not hang, or leave work half done. */
class InterruptedWorkTest {
    @Test
    void aLongThatIsInterruptedPartWayStillArrivesWhole() {
        Transport.named("threads-tight").run(1, client -> {
            Team world = client.world();
            int size = 1 << 20;
            AtomicLong last = new AtomicLong();
            int handler = client.endpoint().register(m -> last.set(m.payload().getByte(size - 1)));
            long address = world.attach(size).address();
            Memory source = Memory.allocate(size);
            source.fill(0, size, (byte) 7);

            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> world.am().requestLong(0, handler, source, 0, size, address))
                    .isInstanceOf(GexException.class);
            assertThat(Thread.interrupted()).isTrue();
            source.fill(0, size, (byte) 0);

            client.pollUntil(() -> last.get() != 0);
            assertThat(last).hasValue(7);
        });
    }

    @OnEveryTransport
    void aDeferredTaskMayNotWaitForAllTasksToEnd(Transport transport) {
        transport.run(1, client -> {
            AtomicBoolean ran = new AtomicBoolean();
            client.defer(() -> {
                assertThatThrownBy(client::close).hasMessageContaining("close: not allowed in a deferred task");
                assertThatThrownBy(client.world()::quiesce)
                        .hasMessageContaining("quiesce: not allowed in a deferred task");
                ran.set(true);
            });
            client.pollUntil(ran::get);
        });
    }
}
