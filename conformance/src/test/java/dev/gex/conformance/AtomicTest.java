package dev.gex.conformance;

import static dev.gex.AtomicOp.ADD;
import static dev.gex.AtomicOp.FETCH_ADD;
import static dev.gex.AtomicOp.FETCH_CAS;
import static dev.gex.AtomicOp.GET;
import static dev.gex.AtomicOp.SET;
import static dev.gex.AtomicOp.SWAP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.sun.management.ThreadMXBean;
import dev.gex.AtomicDomain;
import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.Endpoint;
import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.Peers;
import dev.gex.Segment;
import dev.gex.Team;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class AtomicTest {
    @OnEveryTransport
    void ticketsDrawnFromOneWordByEveryRankAreAllDifferent(Transport transport) {
        for (int ranks : new int[] {1, 2, 3, 5, 8}) {
            transport.run(ranks, client -> {
                int each = 300;
                Team world = client.world();
                Segment mine = world.attach(8 + 8L * each * ranks);
                long counter = world.segmentOf(0).address();
                AtomicDomain domain = world.atomicDomain(DataType.I64, Set.of(FETCH_ADD));
                Memory tickets = Memory.of(new long[each]);
                for (int i = 0; i < each; i++) {
                    if (i % 10 == 0) {
                        tickets.putLong(8L * i, domain.fetchAdd(0, counter, 1));
                    } else {
                        domain.applyNbi(0, counter, FETCH_ADD, 1, 0, tickets, 8L * i);
                    }
                }
                client.awaitNbi(EventCategory.ATOMIC);
                world.rma().put(0, counter + 8 + 8L * each * world.rank(), tickets, 0, 8L * each);
                world.barrier();
                if (world.rank() == 0) {
                    long[] drawn = new long[each * ranks];
                    mine.memory().copyTo(8, Memory.of(drawn), 0, 8L * drawn.length);
                    assertThat(LongStream.of(drawn).sorted().toArray())
                            .isEqualTo(LongStream.range(0, drawn.length).toArray());
                }
            });
        }
    }

    /** No other rank maps user memory, so the owner's threads use the processor while the others' frames arrive. */
    @OnEveryTransport
    void theOwnersThreadsAndOtherRanksMessagesStayAtomicTogether(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            Segment mine = client.createSegment(Memory.allocate(64));
            client.endpoint().bind(mine);
            world.publish(client.endpoint());
            long words = world.segmentOf(0).address();
            AtomicDomain integers = world.atomicDomain(DataType.U32, Set.of(ADD));
            AtomicDomain doubles = world.atomicDomain(DataType.DOUBLE, Set.of(ADD));
            Runnable work = () -> {
                for (int i = 0; i < 2000; i++) {
                    integers.applyNbi(0, words, ADD, 3, 0, null, 0);
                    doubles.applyNbi(0, words + 8, ADD, 0.5, 0, null, 0);
                }
                client.awaitNbi();
            };
            CompletableFuture<?> other = CompletableFuture.runAsync(work, task -> new Thread(task).start());
            work.run();
            client.pollUntil(other::isDone);
            other.join();
            world.barrier();
            if (world.rank() == 0) {
                assertThat(mine.memory().getInt(0)).isEqualTo(3 * 6 * 2000);
                assertThat(mine.memory().getDouble(8)).isEqualTo(0.5 * 6 * 2000);
            }
        });
    }

    @OnEveryTransport
    void aLockMadeOfAtomicsOrdersThePutsAndGetsInsideIt(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            Segment mine = world.attach(4096);
            long lock = world.segmentOf(0).address();
            long total = world.segmentOf(1).address();
            AtomicDomain domain = world.atomicDomain(DataType.I32, Set.of(FETCH_CAS, SWAP));
            for (int i = 0; i < 30; i++) {
                client.pollUntil(() -> domain.compareAndSwap(0, lock, 0, -1 - world.rank()) == 0);
                world.rma().putValue(1, total, world.rma().getValue(1, total, 8) + 1, 8);
                assertThat(domain.swap(0, lock, 0)).isEqualTo(-1 - world.rank());
            }
            world.barrier();
            assertThat(mine.memory().getLong(0)).isEqualTo(world.rank() == 1 ? 90 : 0);
        });
    }

    @OnEveryTransport
    void aDomainOfAPairReachesTheOtherEndpointsSegment(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            Segment first = world.attach(64);
            Endpoint extra = client.createEndpoint();
            Segment second = client.createSegment(64);
            extra.bind(second);
            world.publish(extra);
            Peers pair = client.endpoint().pair(extra.index());
            int other = 1 - world.rank();
            AtomicDomain domain = pair.atomicDomain(DataType.FLOAT, Set.of(FETCH_ADD));
            assertThat(domain.fetchAdd(other, pair.segmentOf(other).address(), 1.5))
                    .isZero();
            world.barrier();
            assertThat(second.memory().getFloat(0)).isEqualTo(1.5f);
            assertThat(first.memory().getLong(0)).isZero();
        });
    }

    @OnEveryTransport
    void theConduitsAtomicsAreNeverMixedWithTheProcessors(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            world.attach(64);
            AtomicDomain domain = world.atomicDomain(DataType.I64, Set.of(FETCH_ADD));
            for (int rank = 0; rank < 3; rank++) {
                domain.fetchAdd(rank, world.segmentOf(rank).address(), 1);
            }
            assertThat(client.counters().get("atomic.native"))
                    .isIn(client.neighbourhood().count() == 3 ? List.of(0L, 3L) : List.of(0L));
        });
    }

    @Test
    void aConduitWithAtomicsDoesThemForEveryTargetThisRankIncluded() {
        Transport.named("ofi-native").run(2, client -> {
            Team world = client.world();
            Segment mine = world.attach(64);
            AtomicDomain domain = world.atomicDomain(DataType.I64, Set.of(FETCH_ADD));
            domain.fetchAdd(0, world.segmentOf(0).address(), 1);
            domain.fetchAdd(1, world.segmentOf(1).address(), 1);
            world.barrier();
            assertThat(mine.memory().getLong(0)).isEqualTo(2);
            assertThat(client.counters()).containsEntry("atomic.native", 2L).containsEntry("atomic.sent", 0L);
        });
    }

    @OnEveryTransport
    void badInputIsNamedAndChangesNothing(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            Segment mine = world.attach(64);
            int other = 1 - world.rank();
            long word = world.segmentOf(other).address();
            AtomicDomain longs = world.atomicDomain(DataType.I64, Set.of(FETCH_ADD, GET));
            AtomicDomain ints = world.atomicDomain(DataType.I32, Set.of(SET, GET));
            AtomicDomain doubles = world.atomicDomain(DataType.DOUBLE, Set.of(FETCH_ADD));
            assertThat(longs.get(other, word)).isZero();

            assertThatIllegalArgumentException()
                    .isThrownBy(() -> longs.set(other, word, 1))
                    .withMessageContainingAll("rank " + world.rank(), "SET is not among", "FETCH_ADD");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> ints.fetchAdd(other, word, 1))
                    .withMessageContaining("FETCH_ADD is not among");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> longs.fetchAdd(other, word + 4, 1))
                    .withMessageContaining("not aligned to 8");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> ints.set(other, word + 2, 1))
                    .withMessageContaining("not aligned to 4");
            for (long outside : new long[] {word - 8, word + 64, Long.MIN_VALUE, Long.MAX_VALUE - 7}) {
                assertThatIndexOutOfBoundsException()
                        .isThrownBy(() -> longs.fetchAdd(other, outside, 1))
                        .withMessageContaining("segment of 64 bytes");
            }
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> longs.fetchAdd(2, word, 1))
                    .withMessageContaining("no rank 2");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> longs.fetchAdd(other, word, 1.0))
                    .withMessageContaining("takes long operands");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> doubles.fetchAdd(other, word, 1))
                    .withMessageContaining("takes double operands");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> ints.set(other, word, (1L << 32) + 1))
                    .withMessageContaining("4294967297 does not fit");
            assertThat(ints.apply(other, word, GET, Long.MAX_VALUE, Long.MIN_VALUE))
                    .isZero();
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> longs.applyNbi(other, word, FETCH_ADD, 1, 0, null, 0))
                    .withMessageContaining("result is null");
            assertThatIndexOutOfBoundsException()
                    .isThrownBy(() -> longs.applyNbi(other, word, FETCH_ADD, 1, 0, Memory.of(new int[1]), 0));
            Memory readOnly = Memory.of(ByteBuffer.allocate(8).asReadOnlyBuffer());
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> longs.applyNbi(other, word, FETCH_ADD, 1, 0, readOnly, 0))
                    .withMessageContaining("read-only");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> world.atomicDomain(DataType.FLOAT, Set.of(ADD, AtomicOp.XOR)))
                    .withMessageContaining("XOR is for integers");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> world.atomicDomain(DataType.I32, Set.of()))
                    .withMessageContaining("empty");

            client.awaitNbi();
            world.barrier();
            assertThat(mine.memory().getLong(0) | mine.memory().getLong(8)).isZero();
        });
    }

    @OnEveryTransport
    void aDomainAnswersQueriesAndEndsWithItselfItsTeamOrItsClient(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            long word = world.attach(64).address();
            int me = world.rank();
            Set<AtomicOp> ops = EnumSet.of(FETCH_ADD, GET);
            AtomicDomain domain = world.atomicDomain(DataType.U64, ops);
            Team team = world.split(0, me).orElseThrow();
            AtomicDomain ofTeam = team.atomicDomain(DataType.U64, ops);
            AtomicDomain last = world.atomicDomain(DataType.U64, ops);
            ops.clear();
            assertThat(domain.peers()).isSameAs(world);
            assertThat(domain.type()).isEqualTo(DataType.U64);
            assertThat(domain.ops()).containsExactly(FETCH_ADD, GET);
            assertThat(domain.clientData()).isNull();
            domain.setClientData("mine");
            assertThat(domain.clientData()).isEqualTo("mine");
            for (AtomicDomain each : List.of(domain, ofTeam, last)) {
                each.fetchAdd(me, word, 1);
            }

            AtomicReference<Throwable> inHandler = new AtomicReference<>(new AssertionError("not run"));
            int handler =
                    client.endpoint().register(m -> inHandler.set(catchThrowable(() -> last.fetchAdd(me, word, 1))));
            world.am().requestShort(me, handler);
            client.pollUntil(() -> !(inHandler.get() instanceof AssertionError));
            assertThat(inHandler.get()).hasMessageContaining("not allowed in a handler");

            domain.destroy();
            team.destroy();
            assertThatIllegalStateException()
                    .isThrownBy(() -> domain.fetchAdd(me, word, 1))
                    .withMessageContaining("domain has been destroyed");
            assertThatIllegalStateException().isThrownBy(() -> domain.get(me, word));
            assertThatIllegalStateException().isThrownBy(domain::destroy);
            assertThatIllegalStateException()
                    .isThrownBy(() -> ofTeam.fetchAdd(me, word, 1))
                    .withMessageContaining("team has been destroyed");
            assertThat(last.get(me, word)).isEqualTo(3);
            client.close();
            assertThatIllegalStateException()
                    .isThrownBy(() -> last.fetchAdd(me, word, 1))
                    .withMessageContaining("closed");
        });
    }

    /** The target waits on a latch, without polling, so nothing completes until the origin lets it. */
    @Test
    void implicitOperationsCountInTheirOwnCategoryAndTryFormsGiveUpOnAFullQueue() {
        CountDownLatch asleep = new CountDownLatch(1);
        CountDownLatch release = new CountDownLatch(1);
        Gex.builder().set("rma.mapped", "no").set("queue.size", "1").run(2, client -> {
            Team world = client.world();
            Segment mine = world.attach(64);
            long word = world.segmentOf(1).address();
            if (world.rank() == 1) {
                asleep.countDown();
                release.await();
            } else {
                client.pollUntil(() -> asleep.getCount() == 0);
                AtomicDomain domain = world.atomicDomain(DataType.I64, Set.of(SET, GET, ADD));
                List<EventCategory> order = List.of(EventCategory.PUT, EventCategory.GET, EventCategory.ATOMIC);
                List<AtomicOp> ops = List.of(SET, GET, ADD);
                for (int i = 0; i < 3; i++) {
                    assertThat(client.testNbi(order.get(i))).isTrue();
                    domain.applyNbi(1, word + 8, ops.get(i), 1, 0, Memory.allocate(8), 0);
                    assertThat(client.testNbi(order.get(i))).isFalse();
                }
                int started = 0;
                while (started < 100_000 && domain.tryApplyNbi(1, word, ADD, 1, 0, null, 0)) {
                    started++;
                }
                assertThat(domain.tryApplyNb(1, word, ADD, 1, 0, null, 0)).isNull();
                release.countDown();
                client.awaitNbi();
                assertThat(domain.get(1, word)).isEqualTo(started);
                assertThat(mine.memory().getLong(0)).isZero();
            }
        });
    }

    @Test
    void aTargetRefusesAWordOfASegmentThatItHasDestroyed() {
        CountDownLatch ready = new CountDownLatch(1);
        CountDownLatch destroyed = new CountDownLatch(1);
        Gex.builder().set("rma.mapped", "no").run(2, client -> {
            Team world = client.world();
            Memory memory = Memory.allocate(64);
            Segment mine = client.createSegment(memory);
            client.endpoint().bind(mine);
            world.publish(client.endpoint());
            if (world.rank() == 1) {
                client.pollUntil(() -> ready.getCount() == 0);
                mine.destroy();
                destroyed.countDown();
            } else {
                long word = world.segmentOf(1).address();
                ready.countDown();
                destroyed.await();
                Event late = world.atomicDomain(DataType.I64, Set.of(SET)).applyNb(1, word, SET, 1, 0, null, 0);
                assertThatThrownBy(late::await).isInstanceOf(GexException.class).hasMessageContaining("rank 1 refused");
            }
            world.barrier();
            assertThat(memory.getLong(0)).isZero();
        });
    }

    @Test
    void aWarmMappedAtomicAllocatesNothing() {
        Transport.named("threads").run(2, client -> {
            Team world = client.world();
            world.attach(64);
            int other = 1 - world.rank();
            long word = world.segmentOf(other).address();
            AtomicDomain longs = world.atomicDomain(DataType.I64, EnumSet.allOf(AtomicOp.class));
            AtomicDomain floats = world.atomicDomain(DataType.FLOAT, Set.of(FETCH_ADD));
            Memory result = Memory.allocate(8);
            ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            long least = Long.MAX_VALUE;
            for (int round = 0; round < 5; round++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < 1000; i++) {
                    longs.fetchAdd(other, word, 1);
                    longs.compareAndSwap(other, word, i, 0);
                    longs.applyNb(other, word, AtomicOp.FETCH_MAX, i, 0, result, 0)
                            .await();
                    floats.applyNbi(other, word + 8, FETCH_ADD, 1.0, 0, result, 0);
                }
                least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
            }
            assertThat(least).isZero();
        });
    }
}
