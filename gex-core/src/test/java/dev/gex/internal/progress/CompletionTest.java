package dev.gex.internal.progress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Client;
import dev.gex.Event;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.Rma;
import dev.gex.scripted.ScriptedNetwork;
import dev.gex.scripted.TestThreads;
import dev.gex.spi.Lane;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Callbacks and futures of operations that are still pending when they are given. */
class CompletionTest {
    private final ScriptedNetwork network = new ScriptedNetwork(2, 1);

    @Test
    void aCallbackStartsOperationsThatAreQueuedWithCopiesOfTheirSources() {
        OneSidedJob.run(network, Gex.builder(), (client, address) -> {
            Rma rma = client.world().rma();
            List<Event> puts = new ArrayList<>();
            Event get = heldGet(client, address);
            get.onCompletion(failure -> {
                network.link(0, 1).refuse(Lane.ONE_SIDED);
                Memory reused = Memory.allocate(100_000);
                for (int i = 0; i < 10; i++) {
                    reused.fill(0, reused.size(), (byte) (i + 1));
                    puts.add(rma.putNb(1, address + i * reused.size(), reused, 0, reused.size()));
                }
                assertThatThrownBy(puts.get(0)::await).hasMessageContaining("may only start operations");
                assertThatThrownBy(() -> rma.getValue(1, address, 8)).isInstanceOf(IllegalStateException.class);
            });
            network.link(1, 0).resume();
            get.await();
            assertThat(puts).hasSize(10).noneMatch(Event::test);

            network.link(0, 1).resume();
            puts.forEach(Event::await);
            for (int i = 0; i < 10; i++) {
                assertThat(rma.getValue(1, address + i * 100_000L + 99_999, 1)).isEqualTo(i + 1);
            }
        });
    }

    /** A collective's event or a window's can end in another thread's call, where no poll makes progress. */
    @Test
    void awaitSomeIsWokenByAnEventThatEndsOutsideAnyPoll() {
        OneSidedJob.run(network, Gex.builder(), (client, address) -> {
            Event get = heldGet(client, address);
            ProgressEngine engine = ((Completion) get).engine();
            network.link(1, 0).resume();
            get.await();
            Completion event = new Completion(engine, "test");
            event.expect();
            TestThreads.Running waiting =
                    TestThreads.start(() -> Event.awaitSome(event)).awaitAsleep();
            // This outlasts the second look, after which the thread sleeps with no timer.
            assertThatThrownBy(() -> waiting.outcome().get(200, TimeUnit.MILLISECONDS))
                    .isInstanceOf(TimeoutException.class);
            event.arrive(null);
            waiting.join();
        });
    }

    @Test
    void aChainOfStagesRunsOnThePollerUnderRandomRefusals() {
        network.links().forEach(link -> link.refuseAtRandom(0.5));
        OneSidedJob.run(network, Gex.builder(), (client, address) -> {
            Rma rma = client.world().rma();
            Set<Thread> threads = ConcurrentHashMap.newKeySet();
            CompletableFuture<Void> chain = heldGet(client, address).toFuture();
            for (long i = 1; i <= 50; i++) {
                long value = i;
                chain = chain.thenCompose(unused -> {
                    threads.add(Thread.currentThread());
                    return rma.putValueNb(1, address, value, 8).toFuture();
                });
            }
            network.link(1, 0).resume();
            client.pollUntil(chain::isDone);
            chain.join();
            assertThat(rma.getValue(1, address, 8)).isEqualTo(50);
            assertThat(threads).containsExactly(Thread.currentThread());
        });
    }

    @Test
    void aStageOnAnExecutorMayBlockAndARefusalFailsTheFuture() {
        OneSidedJob.run(network, Gex.builder(), (client, address) -> {
            Event get = heldGet(client, address);
            RuntimeException refusal = new RejectedExecutionException("shut down");
            CompletableFuture<Void> refused = get.toFuture(task -> {
                throw refusal;
            });
            CompletableFuture<Long> value = get.toFuture(task -> TestThreads.start(task::run))
                    .thenApply(unused -> client.world().rma().getValue(1, address + 7, 1));
            network.link(1, 0).resume();
            get.await();
            assertThat(value.get()).isEqualTo(7);
            assertThatThrownBy(refused::get).hasCause(refusal);
        });
    }

    @Test
    void aPeersFailureReachesCallbacksAndFutures() {
        OneSidedJob.run(network, Gex.builder(), (client, address) -> {
            Event get = heldGet(client, address);
            List<CompletableFuture<Void>> futures = List.of(get.toFuture(), get.toFuture(Runnable::run));
            network.fail(1);
            assertThatThrownBy(get::await).isInstanceOf(PeerFailedException.class);
            futures.forEach(future ->
                    assertThatThrownBy(() -> future.getNow(null)).hasCauseInstanceOf(PeerFailedException.class));
        });
    }

    @Test
    void closeWaitsForAChainThatNobodyElseDoes() {
        AtomicInteger links = new AtomicInteger();
        OneSidedJob.run(network, Gex.builder(), (client, address) -> {
            heldGet(client, address).onCompletion(new Consumer<>() {
                @Override
                public void accept(GexException failure) {
                    if (failure == null && links.incrementAndGet() < 20) {
                        client.world().rma().putValueNb(1, address, 1, 8).onCompletion(this);
                    }
                }
            });
            network.link(1, 0).resume();
        });
        assertThat(links).hasValue(20);
    }

    private Event heldGet(Client client, long address) {
        network.link(1, 0).hold(Lane.REPLY);
        return client.world().rma().getNb(1, address, Memory.allocate(8), 0, 8);
    }
}
