package dev.gex.conformance;

import static dev.gex.conformance.WindowLifeTest.refuses;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.runtime.LocalHeap;
import dev.gex.runtime.OutOfSpaceException;
import dev.gex.runtime.SymmetricHeap;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class HeapsTest {
    private static final int SIZE = 1 << 18;

    @Test
    void blocksOfManyThreadsAreAlignedAndApartAndAllComeBack() {
        Gex.run(1, client -> {
            Segment segment = client.world().attach(SIZE + 8192);
            LocalHeap heap = LocalHeap.create(client.endpoint(), 4096, SIZE);
            List<FutureTask<Void>> threads = new ArrayList<>();
            for (int i = 0; i < 4; i++) {
                int seed = i;
                threads.add(new FutureTask<>(() -> churn(heap, segment.address() + 4096, seed), null));
                new Thread(threads.get(i)).start();
            }
            for (FutureTask<Void> thread : threads) {
                thread.get();
            }
            assertThat(heap.available()).isEqualTo(SIZE);
            assertThat(heap.allocate(SIZE)).isEqualTo(segment.address() + 4096);
        });
    }

    @Test
    void aFullHeapSaysWhatIsLeftAndABadFreeChangesNothing() {
        Gex.run(1, client -> {
            refuses(IllegalStateException.class, "no segment", () -> LocalHeap.create(client.endpoint(), 0, 1));
            client.world().attach(4096);
            refuses(IndexOutOfBoundsException.class, "outside", () -> LocalHeap.create(client.endpoint(), 1, 4096));
            LocalHeap heap = LocalHeap.create(client.endpoint(), 0, 4096);
            long first = heap.allocate(1024);
            long second = heap.allocate(1024);
            heap.free(first);
            refuses(
                    OutOfSpaceException.class,
                    "rank 0: LocalHeap.allocate: no room for 3000 bytes aligned to 16: 3072 of the heap's 4096 bytes"
                            + " are free, at most 2048 in one piece",
                    () -> heap.allocate(3000));
            refuses(OutOfSpaceException.class, "no room", () -> heap.allocate(Long.MAX_VALUE));
            refuses(OutOfSpaceException.class, "no room", () -> heap.allocate(1, 1L << 62));
            refuses(IllegalArgumentException.class, "has been freed", () -> heap.free(first));
            refuses(IllegalArgumentException.class, "no block", () -> heap.free(second + 16));
            refuses(IllegalArgumentException.class, "power of two", () -> heap.allocate(8, 24));
            refuses(IllegalArgumentException.class, "at least 1 byte", () -> heap.allocate(0));
            assertThat(heap.available()).isEqualTo(3072);
        });
    }

    @OnEveryTransport
    void aSymmetricBlockHasOneOffsetAndIsReachedOnEveryRank(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            world.attach(SIZE + 4096L * world.rank());
            SymmetricHeap heap = SymmetricHeap.create(world, 104, SIZE - 104);
            int next = (world.rank() + 1) % 3;
            Random random = new Random(5);
            List<Long> live = new ArrayList<>();
            for (int i = 0; i < 20; i++) {
                long alignment = 1L << random.nextInt(13);
                long block = heap.allocate(8 + random.nextInt(3_000), alignment);
                assertThat(heap.addressOf(next, block) % alignment).isZero();
                world.rma().putValue(next, heap.addressOf(next, block), block * 10 + next, 8);
                live.add(block);
                if (i % 3 == 2) {
                    heap.free(live.remove(random.nextInt(live.size())));
                }
            }
            world.barrier();
            for (long block : live) {
                assertThat(heap.memory(block).getLong(0)).isEqualTo(block * 10 + world.rank());
                heap.free(block);
            }
            assertThat(heap.available()).isEqualTo(SIZE - 104);
        });
    }

    @OnEveryTransport
    void aSymmetricCallThatIsWrongOnOneRankFailsOnAll(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            int rank = world.rank();
            Class<IllegalArgumentException> bad = IllegalArgumentException.class;
            refuses(IllegalStateException.class, "no segment", () -> SymmetricHeap.create(world, 0, 64));
            world.attach(8192 - 4096L * rank);
            refuses(bad, "on rank 1: 8192 bytes", () -> SymmetricHeap.create(world, 0, 8192));
            SymmetricHeap heap = SymmetricHeap.create(world, 0, 4096);
            long block = heap.allocate(64);
            refuses(bad, "size is 8 on rank 0 but 9 on rank 1", () -> heap.allocate(8 + rank));
            refuses(bad, "over the segments' own", () -> heap.allocate(8, 8192));
            refuses(OutOfSpaceException.class, "no room for 4096", () -> heap.allocate(4096));
            refuses(bad, "on rank 1: no block", () -> heap.free(block + rank));
            refuses(IllegalStateException.class, "different collective calls", () -> {
                if (rank == 0) {
                    heap.free(block);
                } else {
                    heap.allocate(8);
                }
            });
            refuses(IndexOutOfBoundsException.class, "outside the heap", () -> heap.addressOf(0, 4096));
            assertThat(heap.available()).isEqualTo(4096 - 64);
            heap.free(block);
            refuses(bad, "has been freed", () -> heap.free(block));
        });
    }

    /** Fills each block with the thread's own mark, which another block on top of it would spoil. */
    private static void churn(LocalHeap heap, long start, int seed) {
        Random random = new Random(seed);
        List<Long> live = new ArrayList<>();
        for (int i = 0; i < 5_000 || !live.isEmpty(); i++) {
            if (i < 5_000 && live.size() < 30 && random.nextInt(3) > 0) {
                int nbytes = 1 + random.nextInt(300);
                long alignment = 1L << random.nextInt(10);
                long address = heap.allocate(nbytes, alignment);
                assertThat(address % Math.max(16, alignment)).isZero();
                assertThat(address).isBetween(start, start + SIZE - nbytes);
                heap.memory(address).fill(0, nbytes, (byte) (seed * 64 + (address >> 4) % 64));
                live.add(address);
            } else if (!live.isEmpty()) {
                long address = live.remove(random.nextInt(live.size()));
                byte[] contents = new byte[(int) heap.memory(address).size()];
                heap.memory(address).copyTo(0, Memory.of(contents), 0, contents.length);
                assertThat(contents).containsOnly((byte) (seed * 64 + (address >> 4) % 64));
                heap.free(address);
            }
        }
    }
}
