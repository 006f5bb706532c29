package dev.gex.conformance;

import static dev.gex.conformance.AggregatorTest.inThreads;
import static dev.gex.conformance.WindowLifeTest.refuses;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.gex.AtomicDomain;
import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.runtime.Signals;
import dev.gex.window.Mutexes;
import dev.gex.window.Protocol;
import dev.gex.window.Window;
import dev.gex.window.Windows;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Windows together with atomic domains and signals, and the calls that arrays are built on. */
class WindowCompositionTest {
    @OnEveryTransport
    void aDomainsAtomicsOnAWindowAreAtomicWithTheWindowsOwn(Transport transport) {
        transport.run(3, client -> {
            Team team = client.world().split(0, -client.world().rank()).orElseThrow();
            Window window = Window.allocate(team, 20);
            AtomicDomain domain = team.atomicDomain(DataType.I64, EnumSet.of(AtomicOp.ADD, AtomicOp.FETCH_ADD));
            for (int i = 0; i < 100; i++) {
                domain.applyNbi(1, window.addressOf(1, 8), AtomicOp.ADD, 1L, 0L, null, 0);
                window.accumulate(1, 8, new long[] {1}, 1_000);
                window.apply(1, 8, DataType.I64, AtomicOp.SUB, 10, 0);
            }
            window.apply(2, 16, DataType.U32, AtomicOp.MAX, 0xffff_fff0L + team.rank(), 0);
            client.awaitNbi();
            team.barrier();
            assertThat(domain.fetchAdd(1, window.addressOf(1, 8), 0)).isEqualTo(300 * 991);
            assertThat(window.apply(2, 16, DataType.U32, AtomicOp.GET, 0, 0)).isEqualTo(0xffff_fff2L);
            assertThat(window.apply(team.rank(), 0, DataType.I32, AtomicOp.CAS, 0, -5))
                    .isZero();
            assertThat(window.local().getInt(0)).isEqualTo(-5);
            refuses(
                    IndexOutOfBoundsException.class,
                    "does not end within its 20 bytes",
                    () -> domain.fetchAdd(0, window.addressOf(0, 16), 1));
            refuses(
                    IllegalArgumentException.class,
                    "XOR is for integers",
                    () -> window.apply(0, 0, DataType.FLOAT, AtomicOp.XOR, 0, 0));
            long stale = window.addressOf(0, 0);
            window.free();
            refuses(IllegalStateException.class, "in no live window", () -> domain.fetchAdd(0, stale, 1));
        });
    }

    @Test
    void aRunOfAtomicsOnAWindowAllocatesNothing() {
        Transport.named("threads").run(2, client -> {
            Team world = client.world();
            int other = 1 - world.rank();
            AtomicDomain domain = world.atomicDomain(DataType.I64, EnumSet.of(AtomicOp.ADD));
            ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            for (Window window : new Window[] {Window.allocate(world, 8), Window.allocate(world, 8)}) {
                long word = window.addressOf(other, 0);
                long least = Long.MAX_VALUE;
                for (int round = 0; round < 5; round++) {
                    long before = threads.getCurrentThreadAllocatedBytes();
                    for (int i = 0; i < 1_000; i++) {
                        domain.addNbi(other, word, 1);
                    }
                    least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
                }
                world.barrier();
                assertThat(window.local().getLong(0)).isEqualTo(5_000);
                assertThat(least).isZero();
            }
        });
    }

    @OnEveryTransport
    void aSignalAndItsDataMayEachBeInAWindowOrTheSegment(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            int next = (world.rank() + 1) % 3;
            Memory segment = world.attach(16).memory();
            Window data = Window.allocate(world, 200_000);
            Window flags = Window.allocate(world, 8);
            Signals signals = Signals.create(world);
            long flag = flags.addressOf(world.rank(), 0);
            long[] values = new long[25_000];
            int round = 0;
            for (int count : new int[] {1, values.length}) {
                Arrays.fill(values, ++round);
                long to = data.addressOf(next, 0);
                signals.put(next, to, Memory.of(values), 0, 8L * count, flags.addressOf(next, 0), AtomicOp.ADD, 1);
                signals.waitUntil(flag, seen -> seen == values[0]);
                assertThat(data.local().getLong(8L * count - 8)).isEqualTo(round);
                world.barrier();
            }
            long there = world.segmentOf(next).address();
            signals.put(next, there, Memory.of(new long[] {7}), 0, 8, flags.addressOf(next, 0), AtomicOp.SET, 9);
            signals.put(next, data.addressOf(next, 0), Memory.of(new long[] {8}), 0, 8, there + 8, AtomicOp.SET, 9);
            signals.waitUntil(flag, seen -> seen == 9);
            signals.waitUntil(segment.address() + 8, seen -> seen == 9);
            assertThat(new long[] {segment.getLong(0), data.local().getLong(0)}).containsExactly(7, 8);
            world.barrier();
        });
    }

    @OnEveryTransport
    void aGatherReadsEachListedElement(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            int other = 1 - world.rank();
            for (Protocol protocol : Protocol.values()) {
                Window window = Window.allocate(world, 4_000, protocol);
                for (int i = 0; i < 1_000; i++) {
                    window.local().putInt(4L * i, 2 * i + world.rank());
                }
                world.barrier();
                long[] offsets = new SplittableRandom(1)
                        .longs(20_001, 0, 1_000)
                        .map(i -> 4 * i)
                        .toArray();
                int[] found = new int[offsets.length];
                window.gatherNb(other, Memory.of(offsets), 4, Memory.of(found)).await();
                assertThat(found)
                        .isEqualTo(Arrays.stream(offsets)
                                .mapToInt(offset -> (int) offset / 2 + other)
                                .toArray());
                window.gatherNb(other, Memory.of(new long[0]), 8, Memory.of(new long[0]))
                        .await();
                Memory one = Memory.of(new long[1]);
                Memory last = Memory.of(new long[] {3_996});
                refuses(IndexOutOfBoundsException.class, "offset 3996", () -> window.gatherNb(other, last, 8, one));
                refuses(IllegalArgumentException.class, "4 or 8", () -> window.gatherNb(other, last, 4, one));
                window.free();
            }
        });
    }

    @OnEveryTransport
    void lockedUpdatesLoseNothingToTheOwnersPlainStores(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            int count = 5_000;
            Window window = Window.allocate(world, 8L * count, Protocol.LOCKED_UPDATES);
            long[] ones = new long[count];
            Arrays.fill(ones, 1);
            Memory mine = window.local();
            inThreads(2, thread -> {
                for (int i = 0; i < 100; i++) {
                    window.accumulate(0, 0, ones, 1);
                    window.updateInPlace(world.rank(), () -> {
                        long before = mine.getLong(0);
                        Thread.yield();
                        mine.putLong(0, before + 1);
                    });
                    window.fetchAddLong(0, 0, 1);
                }
            });
            Windows.of(world).sync();
            window.get(0, 0, ones);
            assertThat(ones[0]).isEqualTo(600 + 200 + 600);
            assertThat(Arrays.copyOfRange(ones, 1, count)).containsOnly(600);
            world.barrier();
        });
    }

    @Test
    void onlyALockedWindowTakesPlainUpdatesAndItTakesNoOthers() {
        Gex.run(1, client -> {
            Team world = client.world();
            Window plain = Window.allocate(world, 8);
            refuses(IllegalStateException.class, "LOCKED_UPDATES", () -> plain.updateInPlace(0, () -> {}));
            Window locked = Window.allocate(world, 8, Protocol.LOCKED_UPDATES);
            AtomicDomain domain = world.atomicDomain(DataType.I64, EnumSet.of(AtomicOp.FETCH_ADD, AtomicOp.GET));
            locked.swapLong(0, 0, 7);
            assertThat(domain.get(0, locked.addressOf(0, 0))).isEqualTo(7);
            refuses(
                    IllegalArgumentException.class,
                    "only its own calls",
                    () -> domain.fetchAdd(0, locked.addressOf(0, 0), 1));
        });
    }

    @OnEveryTransport
    void aContendedMutexCostsAFewMessagesHoweverManyWait(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            Mutexes mutexes = Mutexes.create(world, 1);
            Window counter = Window.allocate(world, 8);
            long before = client.counters().getOrDefault("to.0.messages", 0L);
            inThreads(20, thread -> {
                for (int i = 0; i < 4; i++) {
                    mutexes.lock(0, 0);
                    long value = counter.fetchAddLong(1, 0, 0);
                    counter.swapLong(1, 0, value + 1);
                    mutexes.unlock(0, 0);
                }
            });
            long sent = client.counters().getOrDefault("to.0.messages", 0L) - before;
            world.barrier();
            assertThat(counter.fetchAddLong(1, 0, 0)).isEqualTo(3 * 80);
            if (world.rank() == 2) {
                assertThat(sent).isLessThanOrEqualTo(4 * 80);
            }
            mutexes.free();
        });
    }
}
