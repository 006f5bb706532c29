package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.gex.Client;
import dev.gex.Event;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.Segment;
import dev.gex.Team;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Segments of the user's own memory, which no other rank can map. */
class SingleCopyTest {
    private static final int LARGE = (5 << 20) + 3;

    @OnEveryTransport
    void transfersOfEverySizeArriveWhicheverWayTheyGo(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            share(client, Memory.allocate(1 << 20));
            int next = (world.rank() + 1) % 3;
            for (int nbytes : new int[] {1, 4095, 65_535, 65_536, 300_001}) {
                roundTrip(world, next, nbytes, Memory.allocate(nbytes + 5));
                roundTrip(world, next, nbytes, Memory.of(new byte[nbytes + 5]));
            }
        });
    }

    @Test
    void onlyLargeTransfersOfNativeMemoryAreOneCopy() throws IOException {
        Path yama = Path.of("/proc/sys/kernel/yama/ptrace_scope");
        assumeTrue(
                Files.notExists(yama) || Files.readAllLines(yama).equals(List.of("0")),
                "Yama keeps sibling processes out of each other's memory");
        Transport.named("smp").with("rma.single.copy", "64k").run(2, client -> {
            Team world = client.world();
            share(client, Memory.allocate(8 << 20));
            int other = 1 - world.rank();
            roundTrip(world, other, 65_535, Memory.allocate(1 << 20));
            roundTrip(world, other, 65_536, Memory.of(new byte[1 << 20]));
            assertThat(client.counters())
                    .containsEntry("rma.single.copy.transfers", 0L)
                    .containsEntry("rma.single.copy.bypassed", 4L);
            roundTrip(world, other, 65_536, Memory.allocate(1 << 20));
            roundTrip(world, other, LARGE, Memory.allocate(8 << 20));
            long[] strides = {200_000};
            long there = world.segmentOf(other).address();
            Memory local = Memory.allocate(1 << 20);
            world.vis()
                    .strided(other, there, strides, local, 0, strides, 100_000, 3)
                    .put();
            assertThat(world.rma().tryPutNb(other, there, local, 0, 70_000, LocalCompletion.NOW))
                    .isSameAs(Event.done());
            assertThat(client.counters())
                    .containsEntry("rma.single.copy.transfers", 8L)
                    .containsEntry("rma.single.copy.bytes", 2L * (65_536 + LARGE) + 370_000)
                    .containsEntry("rma.single.copy.bypassed", 4L)
                    .containsEntry("rma.single.copy.refused", 0L);
        });
    }

    @Test
    void theSettingTurnsItOff() {
        Transport.named("smp").with("rma.single.copy", "0").run(2, client -> {
            share(client, Memory.allocate(1 << 20));
            roundTrip(client.world(), 1 - client.world().rank(), 500_000, Memory.allocate(1 << 20));
            assertThat(client.counters()).containsEntry("rma.single.copy.transfers", 0L);
        });
    }

    /** The writer never polls, so it never hears that the segment has gone, and is in a copy most of the time. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void aRankThatHasNotHeardOfADestroyCannotWriteAfterIt(int copiesFirst) {
        AtomicInteger copies = new AtomicInteger();
        CountDownLatch stopped = new CountDownLatch(1);
        Gex.builder().conduit("smp").run(2, client -> {
            Team world = client.world();
            Memory memory = Memory.allocate(LARGE);
            Segment mine = share(client, memory);
            if (world.rank() == 0) {
                long there = world.segmentOf(1).address();
                memory.fill(0, LARGE, (byte) 1);
                // A try form does not poll, and is done on return only while the kernel does the copying.
                Event put;
                while ((put = world.rma().tryPutNb(1, there, memory, 0, LARGE, LocalCompletion.DEFER))
                        == Event.done()) {
                    copies.incrementAndGet();
                }
                stopped.countDown();
                assertThatThrownBy(Objects.requireNonNull(put)::await)
                        .isInstanceOf(GexException.class)
                        .hasMessageContaining("rank 1 refused");
            } else {
                client.pollUntil(() -> copies.get() >= copiesFirst);
                mine.destroy();
                // Backwards, so as to cross the path of a copy that is still going.
                for (long page = LARGE; page > 0; page -= 4096) {
                    memory.fill(Math.max(0, page - 4096), Math.min(page, 4096), (byte) 0);
                }
                stopped.await();
            }
            world.barrier();
            if (world.rank() == 1) {
                assertThat(Arrays.mismatch(bytesOf(memory, 0, LARGE), new byte[LARGE]))
                        .isEqualTo(-1);
            }
        });
    }

    @Test
    void publishingAndDestroyingLeavesNoDescriptorOpen() {
        Transport.named("smp").run(2, client -> {
            share(client, Memory.allocate(64)).destroy();
            int before = descriptors();
            for (int i = 0; i < 100; i++) {
                Segment segment = share(client, Memory.allocate(64));
                client.world().barrier();
                segment.destroy();
            }
            assertThat(descriptors()).isLessThan(before + 10);
        });
    }

    private static int descriptors() {
        return Objects.requireNonNull(new File("/proc/self/fd").list()).length;
    }

    private static Segment share(Client client, Memory memory) {
        Segment segment = client.createSegment(memory);
        client.endpoint().bind(segment);
        client.world().publish(client.endpoint());
        return segment;
    }

    /** One put and one get, at odd offsets. */
    private static void roundTrip(Team world, int rank, int nbytes, Memory local) {
        byte[] data = new byte[nbytes];
        new Random(nbytes + (local.isNative() ? 1 : 0)).nextBytes(data);
        long there = world.segmentOf(rank).address() + 7;
        Memory.of(data).copyTo(0, local, 3, nbytes);
        world.rma().put(rank, there, local, 3, nbytes);
        local.fill(0, local.size(), (byte) 0);
        world.rma().get(rank, there, local, 1, nbytes);
        assertThat(Arrays.mismatch(bytesOf(local, 1, nbytes), data)).isEqualTo(-1);
        assertThat(local.getByte(0) | local.getByte(1L + nbytes)).isZero();
    }

    private static byte[] bytesOf(Memory memory, long offset, int nbytes) {
        byte[] bytes = new byte[nbytes];
        memory.copyTo(offset, Memory.of(bytes), 0, nbytes);
        return bytes;
    }
}
