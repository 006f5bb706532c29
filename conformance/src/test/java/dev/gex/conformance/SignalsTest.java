package dev.gex.conformance;

import static dev.gex.AtomicOp.ADD;
import static dev.gex.AtomicOp.SET;
import static dev.gex.conformance.WindowLifeTest.refuses;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.AtomicOp;
import dev.gex.Memory;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.runtime.Signals;
import java.time.Duration;
import java.util.Random;

class SignalsTest {
    private static final int LARGEST = 600_000;

    @OnEveryTransport
    void theDataIsThereWhenItsSignalIs(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            Segment mine = world.attach(8 + LARGEST);
            Signals signals = Signals.create(world);
            int other = 1 - world.rank();
            long there = world.segmentOf(other).address();
            int medium = world.am().maxMedium();
            int[] sizes = {0, 1, 1_000, medium, medium + 1, LARGEST};
            for (int turn = 1; turn <= 4 * sizes.length; turn++) {
                byte[] data = new byte[sizes[turn / 2 % sizes.length]];
                new Random(turn).nextBytes(data);
                long now = turn;
                if (turn % 2 == world.rank()) {
                    signals.putNb(other, there + 8, Memory.of(data), 0, data.length, there, SET, turn);
                } else {
                    assertThat(signals.waitUntil(mine.address(), value -> value >= now))
                            .isEqualTo(now);
                    byte[] arrived = new byte[data.length];
                    mine.memory().copyTo(8, Memory.of(arrived), 0, arrived.length);
                    assertThat(arrived).isEqualTo(data);
                }
            }
            signals.free();
        });
    }

    @OnEveryTransport
    void addedSignalsCountThePutsOfAllRanks(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            Segment mine = world.attach(8 + 3 * 100 * 8);
            Signals signals = Signals.create(world);
            long there = world.segmentOf(0).address();
            for (long slot = world.rank(); slot < 300; slot += 3) {
                Memory data = Memory.of(new long[] {slot + 1});
                if (slot % 10 == 0) {
                    signals.put(0, there + 8 + slot * 8, data, 0, 8, there, ADD, 2);
                } else {
                    signals.putNb(0, there + 8 + slot * 8, data, 0, 8, there, ADD, 2);
                }
            }
            if (world.rank() == 0) {
                signals.waitUntil(there, value -> value == 600);
                for (long slot = 0; slot < 300; slot++) {
                    assertThat(mine.memory().getLong(8 + slot * 8)).isEqualTo(slot + 1);
                }
            }
            signals.free();
        });
    }

    @OnEveryTransport
    void aBadPutWritesNeitherDataNorSignal(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            Segment mine = world.attach(64);
            Signals signals = Signals.create(world);
            int other = 1 - world.rank();
            long at = world.segmentOf(other).address();
            Memory data = Memory.of(new long[] {1, 1});
            Class<IndexOutOfBoundsException> outside = IndexOutOfBoundsException.class;
            Class<IllegalArgumentException> bad = IllegalArgumentException.class;
            refuses(outside, "segment of 64", () -> signals.put(other, at + 8, data, 0, 8, at + 64, SET, 1));
            refuses(outside, "segment of 64", () -> signals.put(other, at + 56, data, 0, 16, at, SET, 1));
            refuses(outside, "Memory of 16", () -> signals.put(other, at + 8, data, 9, 8, at, SET, 1));
            refuses(bad, "not aligned", () -> signals.put(other, at + 16, data, 0, 8, at + 4, SET, 1));
            refuses(bad, "overlaps", () -> signals.put(other, at + 4, data, 0, 8, at, SET, 1));
            refuses(bad, "SET or ADD", () -> signals.put(other, at + 8, data, 0, 8, at, AtomicOp.MAX, 1));
            refuses(outside, "segment of 64", () -> signals.waitUntil(mine.address() - 8, value -> true));
            world.quiesce();
            assertThat(signals.waitUntil(mine.address(), value -> value != 0, Duration.ofMillis(1)))
                    .isEmpty();
            assertThat(signals.waitUntil(mine.address() + 8, value -> true, Duration.ZERO))
                    .hasValue(0);
            signals.free();
            refuses(IllegalStateException.class, "freed", () -> signals.put(other, at + 8, data, 0, 8, at, SET, 1));
        });
    }
}
