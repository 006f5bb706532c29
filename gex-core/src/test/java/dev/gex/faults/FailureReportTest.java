package dev.gex.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.AtomicOp;
import dev.gex.Client;
import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.Team;
import dev.gex.runtime.Messenger;
import dev.gex.runtime.Signals;
import dev.gex.scripted.ScriptedNetwork;
import dev.gex.scripted.TestThreads;
import dev.gex.window.Window;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** What rank 0 is told, and when, after rank 1 has failed. */
class FailureReportTest {
    /** Too long for one message. */
    private static final int LARGE = 200_000;

    private final ScriptedNetwork network = new ScriptedNetwork(2, 1);

    @Test
    void aFailureThatADeferredTaskLetsThroughIsStillThrownOnce() {
        withTarget(team -> team.segmentOf(1).address(), (client, address) -> {
            network.fail(1);
            runAsTask(client, () -> client.world().rma().getValue(1, address, Long.BYTES));
            assertThrownOnce(client);
        });
    }

    @Test
    void aFailureThatADeferredTaskCatchesHasBeenReported() {
        withTarget(team -> team.segmentOf(1).address(), (client, address) -> {
            network.fail(1);
            runAsTask(
                    client, () -> assertThatThrownBy(() -> client.world().rma().getValue(1, address, Long.BYTES))
                            .isInstanceOf(PeerFailedException.class));
            assertThat(client.pollUntil(() -> false, Duration.ZERO)).isFalse();
        });
    }

    @Test
    void aFailureInAnEventThatNobodyWaitsForIsStillThrownOnce() {
        withTarget(team -> team.segmentOf(1).address(), (client, address) -> {
            client.world().rma().getNb(1, address, Memory.allocate(8), 0, 8);
            client.world().barrierNb();
            network.fail(1);
            client.poll();
            assertThrownOnce(client);
        });
    }

    @Test
    void aFailedWindowTransferNamesTheUsersCall() {
        withTarget(team -> Window.allocate(team, LARGE), (client, window) -> {
            Memory data = Memory.allocate(LARGE);
            assertFailuresName(Map.of(
                    "Window.putNb", window.putNb(1, 0, data, 0, LARGE),
                    "Window.getNb", window.getNb(1, 0, data, 0, LARGE)));
        });
    }

    @Test
    void aFailedSignalNamesTheUsersCall() {
        withTarget(Signals::create, (client, signals) -> {
            long there = client.world().segmentOf(1).address();
            Event put = signals.putNb(1, there, Memory.allocate(LARGE), 0, LARGE, there + LARGE, AtomicOp.SET, 1);
            assertFailuresName(Map.of("Signals.put", put));
        });
    }

    @Test
    void aMessengerLetsGoOfLargeMessagesWhoseTargetHasFailed() {
        withTarget(team -> Messenger.create(team, (source, tag, payload) -> {}), (client, messenger) -> {
            List<Reference<byte[]>> sources = failTwoSends(messenger);
            TestThreads.await(() -> {
                client.poll();
                System.gc();
                return sources.stream().allMatch(source -> source.refersTo(null));
            });
            Reference.reachabilityFence(messenger);
        });
    }

    private List<Reference<byte[]>> failTwoSends(Messenger messenger) {
        List<Reference<byte[]>> sources = new ArrayList<>();
        List<Event> sends = new ArrayList<>();
        for (int tag = 0; tag < 2; tag++) {
            byte[] source = new byte[LARGE];
            sources.add(new WeakReference<>(source));
            sends.add(messenger.sendNb(1, tag, Memory.of(source), 0, LARGE));
        }
        network.fail(1);
        sends.forEach(send -> assertThatThrownBy(send::await).isInstanceOf(PeerFailedException.class));
        return sources;
    }

    private void assertFailuresName(Map<String, Event> pending) {
        network.fail(1);
        pending.forEach((call, event) -> assertThatThrownBy(event::await)
                .isInstanceOf(PeerFailedException.class)
                .hasMessageStartingWith("rank 0: " + call + ": rank 1"));
    }

    private static void runAsTask(Client client, Runnable task) {
        AtomicBoolean begun = new AtomicBoolean();
        client.defer(() -> {
            begun.set(true);
            task.run();
        });
        client.poll();
        assertThat(begun).isTrue();
    }

    private static void assertThrownOnce(Client client) {
        assertThatThrownBy(() -> client.pollUntil(() -> false, Duration.ZERO)).isInstanceOf(PeerFailedException.class);
        assertThat(client.pollUntil(() -> false, Duration.ZERO)).isFalse();
    }

    /** Runs {@code setUp} on both ranks, and then {@code origin} on rank 0, from which no frame reaches rank 1 any more. */
    private <T> void withTarget(Function<Team, T> setUp, BiConsumer<Client, T> origin) {
        CountDownLatch ready = new CountDownLatch(1);
        CountDownLatch done = new CountDownLatch(1);
        network.run(client -> {
            client.world().attach(2 * LARGE);
            T made = setUp.apply(client.world());
            if (client.world().rank() == 0) {
                client.pollUntil(() -> ready.getCount() == 0);
                network.link(0, 1).drop();
                origin.accept(client, made);
                done.countDown();
            } else {
                ready.countDown();
                done.await();
            }
        });
    }
}
