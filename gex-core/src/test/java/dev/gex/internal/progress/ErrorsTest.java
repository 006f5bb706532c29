package dev.gex.internal.progress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.Rma;
import dev.gex.Team;
import dev.gex.scripted.ScriptedNetwork;
import dev.gex.scripted.ScriptedNetwork.Step;
import dev.gex.scripted.TestThreads;
import dev.gex.spi.Lane;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** After an {@link Error} inside a call, another thread can still do everything. */
class ErrorsTest {
    private final ScriptedNetwork network = new ScriptedNetwork(2, 1);

    @ParameterizedTest
    @EnumSource
    void anErrorFromTheConduitLeavesNoLockHeld(Step step) {
        OneSidedJob.run(network, Gex.builder(), (client, address) -> {
            Rma rma = client.world().rma();
            TestThreads.Running victim = TestThreads.start(() -> {
                Thread self = Thread.currentThread();
                network.link(1, 0).hold(Lane.REPLY);
                network.before(0, step, () -> {
                    if (Thread.currentThread() == self) {
                        throw new OutOfMemoryError("the script's");
                    }
                });
                rma.putValue(1, address + 200, 1, 8);
            });
            assertThatThrownBy(victim::join).hasRootCauseMessage("the script's");
            network.link(1, 0).resume();
            assertThat(rma.getValue(1, address + 3, 1)).isEqualTo(3);
        });
    }

    /** Each call is made at every depth near the stack's end, so that it overflows at every point at which it can. */
    @ParameterizedTest
    @ValueSource(strings = {"poll", "counters", "put", "get", "request", "wait"})
    void aStackOverflowLeavesNoLockHeld(String name) {
        AtomicBoolean done = new AtomicBoolean();
        Gex.builder().set("rma.mapped", "no").run(2, client -> {
            Team world = client.world();
            int request = client.endpoint().register(message -> {});
            world.attach(8);
            world.quiesce();
            long address = world.segmentOf(1).address();
            Memory word = Memory.allocate(8);
            Runnable call =
                    switch (name) {
                        case "poll" -> client::poll;
                        case "counters" -> client::counters;
                        case "put" -> () -> world.rma().putNb(1, address, word, 0, 8);
                        case "get" -> () -> world.rma().getNb(1, address, word, 0, 8);
                        case "request" -> () -> world.am().tryRequestShort(1, request, 1);
                        default -> () -> client.pollUntil(() -> false, Duration.ofNanos(200_000));
                    };
            if (world.rank() == 0) {
                // A class whose initialization overflows could never be used again.
                call.run();
                world.rma().getValue(1, address, 8);
                int[] overflows = {0};
                Thread victim = new Thread(null, () -> overflow(call, overflows), "victim", 128 << 10);
                victim.start();
                victim.join();
                assertThat(overflows[0]).isPositive();
                TestThreads.start(() -> world.rma().getValue(1, address, 8)).join();
                done.set(true);
            }
            client.pollUntil(done::get);
        });
    }

    /** Recurses to the stack's end, and tries the call at each depth on the way back until it returns. */
    private static void overflow(Runnable call, int[] overflows) {
        try {
            overflow(call, overflows);
        } catch (StackOverflowError deeper) {
            overflows[0]++;
            call.run();
            overflows[0]--;
        }
    }
}
