package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Client;
import dev.gex.Event;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Team;
import dev.gex.WaitMode;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.io.File;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Rank 0 has time to fall asleep before each thing that it waits for, and the last rank provides that thing. Those
 * waits have no timer, so a wake-up that is lost makes the job miss its deadline.
 */
class WakeUpTest {
    private static final long PAUSE_MILLIS = 5;
    private static final int ROUNDS = 100;
    private static final Duration DEADLINE = Duration.ofSeconds(60);

    @OnEveryTransport
    void aWaitingThreadAndRunProgressAreWoken(Transport transport, @TempDir File directory) {
        Cues cues = new Cues(directory);
        transport.run(ranksFor(transport), client -> {
            Script script = new Script(client, cues);
            script.playInEachMode(false);
            Thread progress = new Thread(client::runProgress);
            progress.setDaemon(true);
            if (client.world().rank() == 0) {
                progress.start();
            }
            script.playInEachMode(true);
            progress.interrupt();
            progress.join();
        });
    }

    /**
     * A collective that waits for long polls twice unasked, to learn whether the others will come. This outwaits that.
     */
    @Tag("ci")
    @OnEveryTransport
    void aLongWaitInACollectiveIsWoken(Transport transport) {
        transport.run(ranksFor(transport), client -> {
            Team world = client.world();
            world.barrier();
            for (int late = 1; late < world.size(); late++) {
                Thread.sleep(world.rank() == late ? 300 : 0);
                assertThat(world.collectives().allReduce(1L, ReduceOp.ADD)).isEqualTo(world.size());
            }
        });
    }

    @OnEveryTransport
    void theProgressThreadIsWoken(Transport transport, @TempDir File directory) {
        Cues cues = new Cues(directory);
        transport.with("progress.thread", "yes").run(ranksFor(transport), client -> new Script(client, cues)
                .playInEachMode(true));
    }

    /** The second barrier completes in the call that ends the first, and not in any poll. */
    @Test
    void awaitSomeIsWokenByACollectiveThatAnotherThreadsCallCompletes() {
        CyclicBarrier turn = new CyclicBarrier(2);
        Gex.run(2, client -> {
            Team world = client.world();
            Team other = world.split(0, 0).orElseThrow();
            world.barrier();
            if (world.rank() == 1) {
                for (int round = 0; round < ROUNDS; round++) {
                    turn.await();
                    Event.awaitAll(world.barrierNb(), world.barrierNb());
                }
                turn.await();
                other.barrier();
                return;
            }
            client.setWaitMode(WaitMode.BLOCK);
            // These sleep throughout, so that one of them is the watcher.
            Event last = other.barrierNb();
            List<Future<Boolean>> sleepers = Stream.generate(() -> Threads.inBackground(unused -> last.await()))
                    .limit(4)
                    .toList();
            for (int round = 0; round < ROUNDS; round++) {
                Future<Boolean> first = Threads.inBackground(unused -> world.barrier());
                Thread.sleep(PAUSE_MILLIS);
                Future<Boolean> second = Threads.inBackground(unused -> Event.awaitSome(world.barrierNb()));
                Thread.sleep(PAUSE_MILLIS);
                turn.await();
                assertThat(List.of(first, second))
                        .allSatisfy(thread -> assertThat(thread).succeedsWithin(DEADLINE));
            }
            turn.await();
            assertThat(sleepers).allSatisfy(thread -> assertThat(thread).succeedsWithin(DEADLINE));
        });
    }

    /** Where ranks share memory in pairs, it takes a third to reach the network. */
    private static int ranksFor(Transport transport) {
        return transport.settings().containsKey("neighbourhood.size") ? 3 : 2;
    }

    private static final class Script {
        private final Client client;
        private final Team world;
        private final Cues cues;
        private final Echoes echoes;
        private final Tally tally;
        private int turn;
        private int waker;
        private long due;

        /** Whether rank 0's main thread leaves the polling to another. */
        private boolean served;

        Script(Client client, Cues cues) {
            this.client = client;
            this.world = client.world();
            this.cues = cues;
            this.echoes = new Echoes(client, 1);
            this.tally = new Tally(client);
            world.quiesce();
        }

        void playInEachMode(boolean byAnother) throws Exception {
            served = byAnother && world.rank() == 0;
            for (WaitMode mode : WaitMode.values()) {
                waker = 1 + turn++ % (world.size() - 1);
                if (world.rank() == 0) {
                    client.setWaitMode(mode);
                }
                byAMessageAndThenABarrier();
                byACompletion();
                byADeferredTask();
                byRoom();
            }
        }

        private void byAMessageAndThenABarrier() throws Exception {
            if (world.rank() == waker) {
                Thread.sleep(PAUSE_MILLIS);
                echoes.roundTrip(0, 0, turn, 100);
                Thread.sleep(PAUSE_MILLIS);
            }
            barrier();
        }

        private void byACompletion() throws Exception {
            Memory data = Noise.of(world.rank() == waker ? turn : -1, 100);
            if (world.rank() == waker) {
                Thread.sleep(PAUSE_MILLIS);
            }
            await(world.collectives().broadcastNb(waker, data));
            Noise.check(turn, data, 0, 100);
        }

        /** The waker enters the barrier only once the task has sent to it. */
        private void byADeferredTask() throws Exception {
            if (world.rank() == 0) {
                int target = waker;
                Future<Boolean> deferrer = Threads.inBackground(unused -> {
                    Thread.sleep(PAUSE_MILLIS);
                    client.defer(() -> tally.send(target, 0, 8));
                });
                barrier();
                deferrer.get();
            } else {
                awaitMessages(1);
                barrier();
            }
        }

        private void byRoom() throws Exception {
            if (world.rank() == 0) {
                cues.poll(client, "away" + turn);
                // With a progress thread the waker is never away, and its queue never stays full.
                int sent = client.hasProgressThread() ? 0 : tally.fillQueueTo(waker);
                cues.give("full" + turn, sent + 1);
                tally.send(waker, turn, world.am().maxMedium());
            } else if (world.rank() == waker) {
                cues.give("away" + turn);
                long sent = cues.await("full" + turn);
                Thread.sleep(PAUSE_MILLIS);
                awaitMessages(sent);
            }
            barrier();
        }

        private void awaitMessages(long more) {
            if (world.rank() == waker) {
                due += more;
                client.pollUntil(() -> tally.count() >= due);
                assertThat(tally.count()).isEqualTo(due);
            }
        }

        private void barrier() throws Exception {
            if (served) {
                await(world.barrierNb());
            } else {
                world.barrier();
            }
        }

        private void await(Event event) throws Exception {
            if (served) {
                event.toFuture().get();
            } else {
                event.await();
            }
        }
    }
}
