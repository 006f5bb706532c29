package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Client;
import dev.gex.Event;
import dev.gex.Gex;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.ReduceOp;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.runtime.Aggregator;
import dev.gex.runtime.Codec;
import dev.gex.runtime.Messenger;
import dev.gex.runtime.RemoteCalls;
import dev.gex.runtime.RemoteFunction;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One rank goes in good order, and the others carry on. */
class LeaveTest {
    private static final int LARGE = 1 << 20;

    @OnEveryTransport
    void allThatTheLeaverHasSentArrivesAndTheOthersCarryOn(Transport transport) {
        transport.run(3, LeaveTest::sendAndLeave);
    }

    private static void sendAndLeave(Client client) {
        Team world = client.world();
        AtomicLong handled = new AtomicLong();
        int count = client.endpoint().register(message -> handled.incrementAndGet());
        Aggregator aggregator = Aggregator.create(world, 1, batch -> handled.addAndGet(batch.size()));
        RemoteFunction<byte[], Long> note = RemoteCalls.create(world)
                .register(
                        "note",
                        Codec.of(byte[].class),
                        Codec.of(Long.class),
                        (caller, bytes) -> handled.incrementAndGet());
        Segment segment = world.attach(2 * LARGE);
        if (world.rank() == 0) {
            Memory ones = Memory.allocate(LARGE);
            ones.fill(0, LARGE, (byte) 1);
            for (int other = 1; other < 3; other++) {
                long address = world.segmentOf(other).address();
                world.rma().putNbi(other, address, ones, 0, LARGE);
                for (int i = 0; i < 200; i++) {
                    world.am().requestMedium(other, count, ones, 0, 1000);
                    aggregator.push(other, new long[] {i});
                    note.send(other, new byte[i == 0 ? 200_000 : 10]);
                }
                world.am().requestLong(other, count, ones, 0, LARGE, address + LARGE);
            }
            client.leave();
            assertThatThrownBy(client::poll).isInstanceOf(IllegalStateException.class);
            return;
        }
        // Polling seldom leaves frames unread when the news comes.
        while (client.failedRanks().isEmpty()) {
            client.poll();
            LockSupport.parkNanos(world.rank() == 1 ? 1000 : 20_000_000);
        }
        assertThatThrownBy(world::barrier)
                .isInstanceOf(PeerFailedException.class)
                .hasMessageEndingWith("rank 0 has left the job");
        Team rest = world.shrink();
        client.pollUntil(() -> handled.get() == 601);
        for (int at = 0; at < 2 * LARGE; at += 1000) {
            assertThat(segment.memory().getByte(at)).isOne();
        }
        assertThat(rest.collectives().allReduce(1, ReduceOp.ADD)).isEqualTo(2);
    }

    /**
     * The leaver has more to send than the queues hold, and the other has a get and more calls than credit under way.
     */
    @Tag("ci")
    @ParameterizedTest
    @ValueSource(strings = {"threads", "smp", "udp"})
    void aRankThatDoesNotPollHoldsUpNoDepartureAndHandlesAllAfterwards(String transport) {
        Transport.named(transport)
                .with("rma.mapped", "no")
                .with("peer.timeout", "600s")
                .run(2, client -> {
                    Team world = client.world();
                    AtomicLong handled = new AtomicLong();
                    int count = client.endpoint().register(message -> handled.incrementAndGet());
                    Aggregator aggregator = Aggregator.create(world, 1, batch -> handled.addAndGet(batch.size()));
                    RemoteFunction<byte[], Long> note = RemoteCalls.create(world)
                            .register(
                                    "note",
                                    Codec.of(byte[].class),
                                    Codec.of(Long.class),
                                    (from, bytes) -> handled.incrementAndGet());
                    Messenger messenger = Messenger.create(
                            world, (source, tag, payload) -> handled.addAndGet(payload.size() / LARGE));
                    AtomicBoolean isIdle = new AtomicBoolean();
                    int idles = client.endpoint().register(message -> isIdle.set(true));
                    Memory landed = world.attach(8 * LARGE).memory();
                    Memory ones = Memory.allocate(8 * LARGE);
                    long address = world.segmentOf(1 - world.rank()).address();
                    if (world.rank() == 0) {
                        client.pollUntil(isIdle::get);
                        ones.fill(0, ones.size(), (byte) 1);
                        world.am().requestShort(1, count);
                        for (int i = 0; i < 40_000; i++) {
                            aggregator.push(1, i);
                        }
                        for (int i = 0; i < 20; i++) {
                            note.send(1, new byte[100_000]);
                        }
                        messenger.sendNb(1, 0, ones, 0, LARGE);
                        world.rma().putNbi(1, address, ones, 0, ones.size());
                        client.leave();
                        assertThat(handled).hasValue(20);
                        return;
                    }
                    Event get = world.rma().getNb(0, address, ones, 0, 8);
                    for (int i = 0; i < 20; i++) {
                        note.send(0, new byte[100_000]);
                    }
                    world.am().requestShort(0, idles);
                    long early = handled.get();
                    while (client.failedRanks().isEmpty()) {
                        Thread.sleep(10);
                    }
                    assertThat(handled).hasValue(early);
                    get.await();
                    assertThat(landed.getByte(landed.size() - 1)).isOne();
                    while (handled.get() < 40_022) {
                        client.poll();
                    }
                });
    }

    @Tag("ci")
    @OnEveryTransport
    void allThatWasAcceptedForTheLeaverIsHandledThere(Transport transport) throws IOException {
        for (String way : List.of("message", "item", "call")) {
            Path file = Files.createTempFile("gex-leave", ".txt");
            String name = file.toString();
            try {
                transport.run(
                        2,
                        client -> Files.writeString(
                                Path.of(name + client.world().rank()), Long.toString(floodTheLeaver(client, way))));
                long accepted = Long.parseLong(Files.readString(Path.of(name + 0)));
                // The send that throws may have been taken too.
                assertThat(Long.parseLong(Files.readString(Path.of(name + 1))))
                        .as(way)
                        .isBetween(accepted, accepted + 1);
            } finally {
                for (String suffix : List.of("", "0", "1")) {
                    Files.deleteIfExists(Path.of(name + suffix));
                }
            }
        }
    }

    /** Returns how many sends were accepted on rank 0, and how many were handled on rank 1. */
    private static long floodTheLeaver(Client client, String way) {
        Team world = client.world();
        AtomicLong count = new AtomicLong();
        int handler = client.endpoint().register(message -> count.incrementAndGet());
        Aggregator aggregator = Aggregator.create(world, 1, batch -> count.addAndGet(batch.size()));
        RemoteFunction<Long, Long> note = RemoteCalls.create(world)
                .register("note", Codec.of(Long.class), Codec.of(Long.class), (caller, n) -> count.incrementAndGet());
        world.barrier();
        if (world.rank() == 1) {
            client.pollUntil(() -> count.get() > 500);
            client.leave();
            return count.get();
        }
        Memory payload = Memory.allocate(1000);
        assertThatThrownBy(() -> {
                    while (true) {
                        switch (way) {
                            case "message" -> world.am().requestMedium(1, handler, payload, 0, payload.size());
                            case "item" -> aggregator.push(1, 0L);
                            default -> note.send(1, 0L);
                        }
                        count.incrementAndGet();
                    }
                })
                .isInstanceOf(PeerFailedException.class);
        return count.get();
    }

    @OnEveryTransport
    void aTransferThatAnotherRankHasBegunEndsAndLaterOnesAreRefused(Transport transport) {
        transport.with("rma.mapped", "no").run(2, client -> {
            Team world = client.world();
            Memory landed = world.attach(32 * LARGE).memory();
            if (world.rank() == 1) {
                client.pollUntil(() -> landed.getLongVolatile(0) != 0);
                client.leave();
                return;
            }
            Memory copy = Memory.allocate(32 * LARGE);
            copy.fill(0, copy.size(), (byte) 7);
            long address = world.segmentOf(1).address();
            Event put = world.rma().putNb(1, address, copy, 0, copy.size(), LocalCompletion.DEFER);
            // Over shared memory the put stands still meanwhile, and the leaver finds nothing to do.
            LockSupport.parkNanos(300_000_000);
            put.await();
            assertThatThrownBy(() -> {
                        while (true) {
                            world.rma().getNbi(1, address, copy, 0, 8);
                            client.poll();
                        }
                    })
                    .isInstanceOf(PeerFailedException.class);
        });
    }

    @Test
    void aRankThatWaitsInACollectiveHearsOfADepartureAndARankThatIsAloneJustCloses() {
        Gex.run(1, Client::leave);
        Gex.run(2, client -> {
            if (client.world().rank() == 0) {
                assertThatThrownBy(client.world()::barrier).isInstanceOf(PeerFailedException.class);
            } else {
                client.leave();
            }
        });
    }

    @Tag("ci")
    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aCallThatIsNeverAnsweredHoldsUpNeitherEnd(int leaver) {
        Gex.run(2, client -> {
            Team world = client.world();
            AtomicLong begun = new AtomicLong();
            RemoteFunction<Long, Long> longPoll = RemoteCalls.create(world)
                    .registerAsync("next", Codec.of(Long.class), Codec.of(Long.class), (caller, since) -> {
                        begun.incrementAndGet();
                        return new CompletableFuture<>();
                    });
            world.barrier();
            CompletableFuture<Long> next = world.rank() == 0 ? longPoll.call(1, 0L) : null;
            client.pollUntil(() -> world.rank() == 0 || begun.get() == 1);
            world.barrier();
            if (world.rank() == leaver) {
                client.leave();
            } else {
                assertThatThrownBy(world::barrier).isInstanceOf(PeerFailedException.class);
                client.close();
            }
            if (next != null) {
                assertThat(next).isCompletedExceptionally();
            }
        });
    }

    @Tag("ci")
    @Test
    void underGexrunADepartureIsNoFailure() {
        assertThat(Transport.named("smp").launch(3, LeaveTest.class)).isEqualTo(new Outcome(0, "", ""));
    }

    public static void main(String[] args) {
        Gex.runRank("LEAVE", LeaveTest::sendAndLeave);
    }
}
