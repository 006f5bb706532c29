package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.AtomicDomain;
import dev.gex.AtomicOp;
import dev.gex.Client;
import dev.gex.DataType;
import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.MessageKind;
import dev.gex.PreparedMessage;
import dev.gex.Rma;
import dev.gex.Team;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.io.File;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Threads of one rank do not hold each other up, however many there are and however briefly they live. */
class ManyThreadsTest {
    private static final int CROWD = 200;
    private static final int PLOT = 2048;

    @OnEveryTransport
    void hundredsOfThreadsSendPutAndWait(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            Echoes echoes = new Echoes(client, CROWD);
            Memory mine = world.attach(8 + (long) PLOT * CROWD).memory();
            AtomicDomain counter = world.atomicDomain(DataType.I64, EnumSet.of(AtomicOp.FETCH_ADD));
            int round = 0;
            for (ThreadFactory kind : Threads.kinds()) {
                int firstSeed = CROWD * round++;
                CyclicBarrier gate = new CyclicBarrier(CROWD);
                Set<Long> tickets = ConcurrentHashMap.newKeySet();
                // Rank 0 has the crowd. Half of it talks to each of the others, who answer with a few threads.
                if (world.rank() == 0) {
                    Threads.inParallel(kind, CROWD, thread -> {
                        int rank = 1 + thread % 2;
                        gate.await();
                        echoes.roundTrip(rank, thread, thread, 17 * thread);
                        putAndReadBack(client, rank, thread, firstSeed + thread);
                        tickets.add(counter.fetchAdd(2, world.segmentOf(2).address(), 1L));
                    });
                    assertThat(tickets).hasSize(CROWD).allMatch(ticket -> ticket / CROWD == firstSeed / CROWD);
                } else {
                    Threads.inParallel(kind, 10, thread -> echoes.roundTrip(0, thread, thread, 400 * thread));
                }
                // One event ends the wait of them all.
                Event barrier = world.barrierNb();
                Threads.inParallel(kind, world.rank() == 1 ? CROWD : 1, thread -> barrier.await());
                for (int thread = world.rank() - 1; world.rank() > 0 && thread < CROWD; thread += 2) {
                    Noise.check(firstSeed + thread, mine, 8 + (long) PLOT * thread, PLOT);
                }
                world.barrier();
            }
        });
    }

    private static void putAndReadBack(Client client, int rank, int thread, int seed) {
        Rma rma = client.world().rma();
        long address = client.world().segmentOf(rank).address() + 8 + (long) PLOT * thread;
        Memory source = Noise.of(seed, PLOT);
        switch (thread % 3) {
            case 0 -> rma.put(rank, address, source, 0, PLOT);
            case 1 -> rma.putNb(rank, address, source, 0, PLOT).await();
            default -> {
                rma.putNbi(rank, address, source, 0, PLOT);
                client.awaitNbi();
            }
        }
        Memory found = Memory.of(new byte[PLOT]);
        rma.get(rank, address, found, 0, PLOT);
        Noise.check(seed, found, 0, PLOT);
    }

    @OnEveryTransport
    void hundredsOfThreadsThatOnlySendLeaveRoomForTheReplies(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            int nbytes = 4096;
            int each = 5;
            Tally replies = new Tally(client);
            int ping = client.endpoint()
                    .register(m -> m.replyMedium(replies.handler(), m.payload(), 0, nbytes, m.arg(0), nbytes));
            world.barrier();
            int due = 0;
            for (ThreadFactory kind : Threads.kinds()) {
                if (world.rank() == 0) {
                    CyclicBarrier gate = new CyclicBarrier(CROWD);
                    Threads.inParallel(kind, CROWD, thread -> {
                        Memory source = Noise.of(thread, nbytes);
                        gate.await();
                        for (int i = 0; i < each; i++) {
                            world.am().requestMedium(1, ping, source, 0, nbytes, thread);
                        }
                    });
                    due += CROWD * each;
                }
                world.quiesce();
                assertThat(replies.count()).isEqualTo(due);
            }
        });
    }

    /** As many threads spin as there are carriers, and they wait for one more. */
    @Test
    void spinningThreadsLetAnotherThreadRun() {
        Transport.named("threads").with("wait.mode", "spin").run(1, client -> {
            for (ThreadFactory kind : Threads.kinds()) {
                AtomicBoolean done = new AtomicBoolean();
                Threads.inParallel(kind, 1 + Runtime.getRuntime().availableProcessors(), thread -> {
                    if (thread == 0) {
                        for (int i = 0; i < 50; i++) {
                            Thread.sleep(1);
                        }
                        done.set(true);
                    }
                    assertThat(client.pollUntil(done::get, Duration.ofSeconds(60)))
                            .isTrue();
                });
            }
        });
    }

    @OnEveryTransport
    void whatThreadsSentArrivesAfterTheyHaveEnded(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            int other = 1 - world.rank();
            int width = 3;
            Tally tally = new Tally(client);
            int total = 30 * width * Threads.kinds().size();
            Memory mine = world.attach((long) PLOT * total).memory();
            // Neither rank stays out of Gex for good while its threads wait for room at the other.
            Future<Boolean> waves = Threads.inBackground(unused -> {
                List<ThreadFactory> kinds = Threads.kinds();
                for (int wave = 0; wave < total / width; wave++) {
                    int first = wave * width;
                    Threads.inParallel(kinds.get(wave % kinds.size()), width, thread -> {
                        int seed = first + thread;
                        long address = world.segmentOf(other).address() + (long) PLOT * seed;
                        tally.send(other, seed, 11 * seed);
                        world.rma().putNbi(other, address, Noise.of(seed, PLOT), 0, PLOT);
                    });
                }
            });
            client.pollUntil(waves::isDone);
            waves.get();
            world.quiesce();
            assertThat(tally.count()).isEqualTo(total);
            for (int seed = 0; seed < total; seed++) {
                Noise.check(seed, mine, (long) PLOT * seed, PLOT);
            }
        });
    }

    @OnEveryTransport
    void aBlockedHandlerOrAPreparedMessageStopsNoOtherThread(Transport transport, @TempDir File directory) {
        Cues cues = new Cues(directory);
        transport.run(2, client -> {
            client.world().attach(2 * PLOT);
            sendBesideABlockedHandler(client, cues);
            sendBesidePreparedMessages(client);
        });
    }

    private static void sendBesideABlockedHandler(Client client, Cues cues) throws Exception {
        Team world = client.world();
        Tally tally = new Tally(client);
        CompletableFuture<Boolean> entered = new CompletableFuture<>();
        CompletableFuture<Boolean> released = new CompletableFuture<>();
        int block = client.endpoint().register(m -> {
            entered.complete(true);
            released.join();
        });
        world.quiesce();
        long address = world.segmentOf(1).address();
        if (world.rank() == 0) {
            Future<Boolean> poller = Threads.inBackground(unused -> client.pollUntil(released::isDone));
            cues.give("polling");
            entered.get();
            try {
                world.am().requestShort(1, tally.handler(), 0, 0);
                tally.send(1, 1, 500);
                world.am().requestLong(1, tally.handler(), Noise.of(2, 500), 0, 500, address + PLOT, 2, 500);
                Event put = world.rma().putNb(1, address, Noise.of(3, PLOT), 0, PLOT);
                cues.await("arrived");
                released.complete(true);
                put.await();
            } finally {
                released.complete(true);
            }
            poller.get();
        } else {
            cues.poll(client, "polling");
            world.am().requestShort(0, block);
            client.pollUntil(() -> tally.count() == 3);
            cues.give("arrived");
        }
        world.barrier();
        Memory found = Memory.of(new byte[PLOT]);
        world.rma().get(1, address, found, 0, PLOT);
        Noise.check(3, found, 0, PLOT);
    }

    /** More threads hold a message open than have rings of their own. */
    private static void sendBesidePreparedMessages(Client client) throws Exception {
        Team world = client.world();
        int holders = 12;
        int nbytes = 200;
        Tally tally = new Tally(client);
        Echoes echoes = new Echoes(client, 1);
        world.quiesce();
        if (world.rank() == 0) {
            CountDownLatch open = new CountDownLatch(holders);
            CountDownLatch released = new CountDownLatch(1);
            Future<Boolean> held = Threads.inBackground(unused -> Threads.inParallel(holders, thread -> {
                try (PreparedMessage message = world.am().prepare(MessageKind.MEDIUM, 1, null, nbytes, nbytes, 2)) {
                    Noise.write(thread, message.buffer(), 0, nbytes);
                    open.countDown();
                    released.await();
                    message.commitMedium(tally.handler(), nbytes, thread, nbytes);
                }
            }));
            open.await();
            for (int i = 0; i < 10; i++) {
                echoes.roundTrip(1, 0, i, 3000);
            }
            world.rma().putValue(1, world.segmentOf(1).address(), 77, 8);
            assertThat(world.rma().getValue(1, world.segmentOf(1).address(), 8)).isEqualTo(77);
            released.countDown();
            held.get();
        }
        world.quiesce();
        assertThat(tally.count()).isEqualTo(world.rank() == 1 ? holders : 0);
    }
}
