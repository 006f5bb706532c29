package dev.gex.internal.progress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Event;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.Rma;
import dev.gex.WaitMode;
import dev.gex.scripted.ScriptedNetwork;
import dev.gex.scripted.TestThreads;
import dev.gex.spi.Lane;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Threads that sleep in a client's waits, and what ends each wait. */
class WaitLoopTest {
    private final ScriptedNetwork network = new ScriptedNetwork(2, 1);

    @ParameterizedTest
    @EnumSource(names = {"BLOCK", "SPIN_BLOCK"})
    void aHundredSleepersAreEachWokenByTheirOwnReply(WaitMode mode) {
        onRankZero(mode, (client, address) -> {
            network.link(1, 0).reorder().hold(Lane.REPLY);
            List<TestThreads.Running> sleepers = IntStream.range(0, 100)
                    .mapToObj(i -> TestThreads.start(
                            () -> assertThat(client.world().rma().getValue(1, address + i, 1))
                                    .isEqualTo(i)))
                    .toList();
            TestThreads.await(() -> network.link(1, 0).frames(Lane.REPLY) >= 100);
            network.link(1, 0).resume();
            for (TestThreads.Running sleeper : sleepers) {
                sleeper.join();
            }
        });
    }

    @Test
    void anInterruptOrATimeOutEndsOneWaitAndAFailureTheRest() {
        onRankZero(WaitMode.BLOCK, (client, address) -> {
            network.link(1, 0).hold(Lane.REPLY);
            Event get = client.world().rma().getNb(1, address, Memory.allocate(8), 0, 8);
            TestThreads.Running watcher = TestThreads.start(get::await).awaitAsleep();
            List<TestThreads.Running> others = List.of(
                    TestThreads.start(get::await).awaitAsleep(),
                    TestThreads.start(() -> Event.awaitSome(get)).awaitAsleep(),
                    TestThreads.start(() -> client.pollUntil(() -> false)).awaitAsleep());

            watcher.thread().interrupt();
            assertThatThrownBy(watcher::join).hasRootCauseInstanceOf(InterruptedException.class);
            assertThat(get.await(Duration.ofMillis(5))).isFalse();
            assertThat(others).noneMatch(other -> other.outcome().isDone());

            network.fail(1);
            others.forEach(other -> assertThatThrownBy(other::join).hasCauseInstanceOf(PeerFailedException.class));
        });
    }

    @Test
    void anInterruptedPutReadsItsSourceNoMore() {
        onRankZero(WaitMode.BLOCK, (client, address) -> {
            byte[] source = new byte[300_000];
            Arrays.fill(source, (byte) 7);
            Rma rma = client.world().rma();
            network.link(0, 1).window(1).hold(Lane.ONE_SIDED);
            TestThreads.Running put = TestThreads.start(() -> rma.put(1, address, Memory.of(source), 0, source.length))
                    .awaitAsleep();
            put.thread().interrupt();
            assertThatThrownBy(put::join).hasRootCauseInstanceOf(InterruptedException.class);
            Arrays.fill(source, (byte) 9);

            network.link(0, 1).resume();
            client.pollUntil(() -> rma.getValue(1, address + source.length - 1, 1) != 0);
            rma.get(1, address, Memory.of(source), 0, source.length);
            assertThat(IntStream.range(0, source.length)
                            .filter(at -> source[at] != 7)
                            .count())
                    .isZero();
        });
    }

    @Test
    void anInterruptEndsTheWaitAndNotTheDeferredTaskThatItRuns() {
        onRankZero(WaitMode.BLOCK, (client, address) -> {
            network.link(1, 0).hold(Lane.REPLY);
            CompletableFuture<Long> value = new CompletableFuture<>();
            TestThreads.Running waiter =
                    TestThreads.start(() -> client.pollUntil(() -> false)).awaitAsleep();
            long asked = network.link(0, 1).frames(Lane.ONE_SIDED);
            client.defer(() -> value.complete(client.world().rma().getValue(1, address + 5, 1)));
            TestThreads.await(() -> network.link(0, 1).frames(Lane.ONE_SIDED) > asked);
            waiter.thread().interrupt();
            network.link(1, 0).resume();

            assertThatThrownBy(waiter::join).hasRootCauseInstanceOf(InterruptedException.class);
            assertThat(value).isCompletedWithValue(5L);
        });
    }

    private void onRankZero(WaitMode mode, OneSidedJob.Origin origin) {
        OneSidedJob.run(network, Gex.builder().waitMode(mode), origin);
    }
}
