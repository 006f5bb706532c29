package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.gex.AtomicDomain;
import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Rma;
import dev.gex.Team;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Small puts, gets and atomics, which share frames wherever they go by messages. */
@Tag("rma")
class SmallOperationTest {
    private static final int SLOT = 272;
    private static final int SLOTS = 600;

    /** Each thread has slots of its own on every rank, and all of them add to one counter there. */
    @OnEveryTransport
    void aMixFromSeveralThreadsLeavesAndFetchesTheRightBytes(Transport transport) {
        int threads = 2;
        transport.run(3, client -> {
            Team world = client.world();
            Rma rma = world.rma();
            long block = (long) SLOT * SLOTS;
            world.attach(8 + 3 * threads * block);
            AtomicDomain atomics = world.atomicDomain(DataType.I64, Set.of(AtomicOp.FETCH_ADD));
            long[] tickets = new long[threads * SLOTS];
            Threads.inParallel(threads, thread -> {
                Random random = new Random(31L * world.rank() + thread);
                long start = 8 + (world.rank() * threads + thread) * block;
                byte[] bytes = new byte[SLOT * SLOTS];
                byte[] expected = new byte[bytes.length];
                byte[][] got = new byte[2][bytes.length];
                Memory source = Memory.of(bytes);
                Memory[] into = {Memory.of(got[0]), Memory.of(got[1])};
                int[] sizes = random.ints(SLOTS, 1, SLOT - 8).toArray();
                random.nextBytes(bytes);
                for (int i = 0; i < SLOTS; i++) {
                    int at = i * SLOT + i % 8;
                    System.arraycopy(bytes, at, expected, at, sizes[i]);
                    rma.putNbi(i % 3, world.segmentOf(i % 3).address() + start + at, source, at, sizes[i]);
                    Arrays.fill(bytes, at, at + sizes[i], (byte) 0);
                }
                client.awaitNbi();
                for (int i = 0; i < SLOTS; i++) {
                    long base = world.segmentOf(i % 3).address();
                    long at = (long) i * SLOT;
                    rma.getNbi(i % 3, base + start + at, into[i / 7 % 2], at, sizes[i] + 8L);
                    atomics.fetchAddNbi(
                            1, world.segmentOf(1).address(), 1, Memory.of(tickets), 8L * (thread * SLOTS + i));
                }
                client.awaitNbi();
                for (int at = 0; at < bytes.length; at++) {
                    bytes[at] = got[at / SLOT / 7 % 2][at];
                }
                assertThat(Arrays.mismatch(bytes, expected)).isEqualTo(-1);
            });
            long all = 3L * tickets.length;
            assertThat(LongStream.of(tickets).distinct().count()).isEqualTo(tickets.length);
            assertThat(world.collectives().allReduce(LongStream.of(tickets).sum(), ReduceOp.ADD))
                    .isEqualTo(all * (all - 1) / 2);
        });
    }

    @Tag("ci")
    @ParameterizedTest
    @ValueSource(strings = {"threads-unmapped", "udp", "ofi"})
    void aFloodSharesFramesAndAllocatesNothingForEachOperation(String name) {
        // The pool of batches grows only when the target falls further behind than before, which must stop.
        int rounds = 40;
        int count = 20_000;
        Transport.named(name).run(2, client -> {
            Team world = client.world();
            Memory mine = world.attach(24).memory();
            AtomicDomain atomics = world.atomicDomain(DataType.I64, Set.of(AtomicOp.ADD));
            Rma rma = world.rma();
            long there = world.segmentOf(1).address();
            Memory into = Memory.allocate(8L * count);
            ThreadMXBean bean = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            long allocated = Long.MAX_VALUE;
            for (int round = 0; round < rounds && world.rank() == 0; round++) {
                long before = bean.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < count; i++) {
                    atomics.addNbi(1, there, 1);
                    rma.putValueNbi(1, there + 8, i, 8);
                    rma.getNbi(1, there + 16, into, 8L * i, 8);
                }
                client.awaitNbi();
                allocated = Math.min(allocated, bean.getCurrentThreadAllocatedBytes() - before);
            }
            world.barrier();
            if (world.rank() == 0) {
                // The smallest object has 16 bytes.
                assertThat(allocated).isLessThan(8L * count);
                assertThat(client.counters().get("rma.batches")).isBetween(1L, (long) rounds * count / 4);
            } else {
                assertThat(mine.getLong(0)).isEqualTo((long) rounds * count);
            }
        });
    }

    /** The lone operations leave the pool full of batches that are too small for a flood. */
    @Test
    void aFloodAllocatesNothingAfterABacklogOfLoneOperations() {
        int count = 60_000;
        Absence[] absences = Stream.generate(Absence::new).limit(12).toArray(Absence[]::new);
        Transport.named("threads-unmapped").run(2, client -> {
            Team world = client.world();
            world.attach(8);
            long there = world.segmentOf(1).address();
            ThreadMXBean bean = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            long allocated = Long.MAX_VALUE;
            for (Absence absence : absences) {
                if (world.rank() == 1) {
                    absence.serve(client);
                    continue;
                }
                absence.begin(client);
                long before = bean.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < count; i++) {
                    world.rma().putValueNbi(1, there, i, 8);
                    if (absence == absences[0]) {
                        client.poll();
                    }
                }
                allocated = Math.min(allocated, bean.getCurrentThreadAllocatedBytes() - before);
                absence.end();
                client.awaitNbi();
            }
            if (world.rank() == 0) {
                // A batch that the service thread sends early still costs one more, but no operation costs an object.
                assertThat(allocated).isLessThan(8L * count);
            }
        });
    }

    @OnEveryTransport
    void heldOperationsGoThoughTheirThreadMakesNoMoreCalls(Transport transport) {
        Absence absence = new Absence();
        transport.with("rma.mapped", "no").run(2, client -> {
            Team world = client.world();
            Memory mine = world.attach(8).memory();
            AtomicDomain atomics = world.atomicDomain(DataType.I64, Set.of(AtomicOp.ADD));
            if (world.rank() == 0) {
                for (int i = 0; i < 100; i++) {
                    atomics.addNbi(1, world.segmentOf(1).address(), 1);
                }
                while (!absence.isAsked()) {
                    LockSupport.parkNanos(1_000_000);
                }
            } else {
                client.pollUntil(() -> mine.getLongVolatile(0) == 100);
                absence.end();
            }
        });
    }
}
