package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Client;
import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.Rma;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

@Tag("rma")
@Tag("wire")
class RmaTest {
    private static final int[] SIZES = {
        0, 1, 2, 3, 7, 8, 9, 63, 64, 65, 300, 1_257, 4_095, 4_097, 16_441, 64_575, 64_576, 64_577, 200_001
    };

    /** Each way to move bytes and then wait for them. */
    private enum Form {
        BLOCKING,
        EVENT,
        IMPLICIT,
        REGION,
        TRY_EVENT,
        TRY_IMPLICIT;

        void put(Client client, int rank, long there, Memory from, long offset, long nbytes) {
            Rma rma = client.world().rma();
            LocalCompletion now = LocalCompletion.NOW;
            switch (this) {
                case BLOCKING -> rma.put(rank, there, from, offset, nbytes);
                case EVENT -> rma.putNb(rank, there, from, offset, nbytes).await();
                case IMPLICIT, REGION -> implicitly(client, () -> rma.putNbi(rank, there, from, offset, nbytes));
                case TRY_EVENT -> retry(client, () -> rma.tryPutNb(rank, there, from, offset, nbytes, now));
                case TRY_IMPLICIT ->
                    implicitly(
                            client,
                            () -> client.pollUntil(() -> rma.tryPutNbi(rank, there, from, offset, nbytes, now)));
            }
        }

        void get(Client client, int rank, long there, Memory to, long offset, long nbytes) {
            Rma rma = client.world().rma();
            switch (this) {
                case BLOCKING -> rma.get(rank, there, to, offset, nbytes);
                case EVENT -> rma.getNb(rank, there, to, offset, nbytes).await();
                case IMPLICIT, REGION -> implicitly(client, () -> rma.getNbi(rank, there, to, offset, nbytes));
                case TRY_EVENT -> retry(client, () -> rma.tryGetNb(rank, there, to, offset, nbytes));
                case TRY_IMPLICIT ->
                    implicitly(client, () -> client.pollUntil(() -> rma.tryGetNbi(rank, there, to, offset, nbytes)));
            }
        }

        private void implicitly(Client client, Runnable start) {
            if (this == REGION) {
                client.beginAccessRegion();
                start.run();
                client.endAccessRegion().await();
            } else {
                start.run();
                client.awaitNbi();
            }
        }

        private static void retry(Client client, Supplier<Event> attempt) {
            Event event;
            while ((event = attempt.get()) == null) {
                client.poll();
            }
            event.await();
        }
    }

    @OnEveryTransport
    void everyFormPutsAnySizeAtAnyAlignmentAndTouchesNothingElse(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            int next = (world.rank() + 1) % 3;
            byte[] model = new byte[Form.values().length * (IntStream.of(SIZES).sum() + 16 * SIZES.length)];
            Segment mine = world.attach(model.length);
            Random random = new Random(2);
            int at = 0;
            for (Form form : Form.values()) {
                for (int size : SIZES) {
                    at += 1 + random.nextInt(15);
                    int offset = random.nextInt(16);
                    Memory source = random.nextBoolean() ? Memory.allocate(size + 16) : Memory.of(new byte[size + 16]);
                    Noise.write(at + next, source, offset, size);
                    form.put(client, next, world.segmentOf(next).address() + at, source, offset, size);
                    Noise.write(at + world.rank(), Memory.of(model), at, size);
                    at += size;
                }
            }
            world.barrier();
            Noise.checkEqual(model, mine.memory());
        });
    }

    @OnEveryTransport
    void everyFormGetsAnySizeAtAnyAlignmentAndTouchesNothingElse(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            int next = (world.rank() + 1) % 3;
            int segmentSize = 250_000;
            Noise.write(world.rank(), world.attach(segmentSize).memory(), 0, segmentSize);
            byte[] theirs = Noise.bytes(next, segmentSize);
            world.barrier();
            Random random = new Random(3);
            for (Form form : Form.values()) {
                for (int size : SIZES) {
                    int at = random.nextInt(4) == 0 ? segmentSize - size : random.nextInt(segmentSize - size);
                    int offset = random.nextInt(16);
                    Memory target = random.nextBoolean() ? Memory.allocate(size + 16) : Memory.of(new byte[size + 16]);
                    form.get(client, next, world.segmentOf(next).address() + at, target, offset, size);
                    byte[] expected = new byte[size + 16];
                    System.arraycopy(theirs, at, expected, offset, size);
                    Noise.checkEqual(expected, target);
                }
            }
        });
    }

    @OnEveryTransport
    void anyKindOfMemoryIsASourceAndATarget(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            int size = 80_000;
            Segment mine = world.attach(3 * size);
            List<Memory> kinds = List.of(
                    Memory.of(new long[size / 8]),
                    Memory.of(new float[size / 4]),
                    Memory.of(ByteBuffer.allocate(size + 5).position(5)),
                    Memory.of(ByteBuffer.allocateDirect(size + 3).position(3)),
                    mine.memory().slice(2 * size, size));
            for (int rank = 0; rank < 2; rank++) {
                long there = world.segmentOf(rank).address() + world.rank() * size;
                for (int i = 0; i < kinds.size(); i++) {
                    Memory target = kinds.get((i + 1) % kinds.size());
                    Noise.write(10 * rank + i, kinds.get(i), 0, size);
                    world.rma().put(rank, there, kinds.get(i), 0, size);
                    world.rma().get(rank, there, target, 0, size);
                    Noise.check(10 * rank + i, target, 0, size);
                }
            }
        });
    }

    @OnEveryTransport
    void aTransferOfManyMegabytesArrivesWhole(Transport transport) {
        transport.run(2, client -> {
            int size = (9 << 20) + 5;
            Team world = client.world();
            Segment mine = world.attach(size);
            long there = world.segmentOf(1 - world.rank()).address();
            world.rma().put(1 - world.rank(), there, Noise.of(world.rank(), size), 0, size);
            Memory back = Memory.allocate(size);
            world.rma().get(1 - world.rank(), there, back, 0, size);
            Noise.check(world.rank(), back, 0, size);
            world.barrier();
            Noise.check(1 - world.rank(), mine.memory(), 0, size);
        });
    }

    @OnEveryTransport
    void valuesOfOneToEightBytesAreTruncatedAndReadUnsigned(Transport transport) {
        transport.run(2, client -> {
            Rma rma = client.world().rma();
            int other = 1 - client.world().rank();
            client.world().attach(1024);
            long value = 0xf8f7_f6f5_f4f3_f2f1L;
            long at = client.world().segmentOf(other).address();
            for (int width = 1; width <= 8; width++) {
                long expected = value & (-1L >>> (64 - 8 * width));
                for (int form = 0; form < 3; form++, at += 17) {
                    switch (form) {
                        case 0 -> rma.putValue(other, at, value, width);
                        case 1 -> rma.putValueNb(other, at, value, width).await();
                        default -> rma.putValueNbi(other, at, value, width);
                    }
                    client.awaitNbi();
                    assertThat(rma.getValue(other, at, 8)).isEqualTo(expected);
                    assertThat(rma.getValue(other, at, width)).isEqualTo(expected);
                    assertThat(rma.getValue(other, at, 1)).isEqualTo(0xf1);
                }
            }
        });
    }

    @OnEveryTransport
    void aSourceMayChangeOnceItsLocalCompletionSaysSo(Transport transport) {
        transport.run(2, client -> {
            Rma rma = client.world().rma();
            int other = 1 - client.world().rank();
            int slot = 400_000;
            Segment mine = client.world().attach(14L * slot);
            long base = client.world().segmentOf(other).address();
            int[] sizes = {40, slot};
            for (int i = 0; i < 14; i++) {
                int size = sizes[i % 2];
                long there = base + (long) i * slot;
                Memory source = Memory.allocate(size);
                Noise.write(i, source, 0, size);
                client.beginAccessRegion();
                Event put = Event.done();
                switch (i / 2) {
                    case 0 -> put = rma.putNb(other, there, source, 0, size, LocalCompletion.NOW);
                    case 1 -> rma.putNbi(other, there, source, 0, size, LocalCompletion.NOW);
                    case 2 ->
                        rma.putNb(other, there, source, 0, size, LocalCompletion.DEFER)
                                .await();
                    case 3 -> {
                        put = rma.putNb(other, there, source, 0, size, LocalCompletion.EVENT);
                        put.leaf(EventCategory.LOCAL).await();
                    }
                    case 4 -> rma.putNbi(other, there, source, 0, size, LocalCompletion.GROUP);
                    case 5 -> client.pollUntil(() -> rma.tryPutNbi(other, there, source, 0, size, LocalCompletion.NOW));
                    default -> {}
                }
                Event region = client.endAccessRegion();
                region.leaf(EventCategory.LOCAL).await();
                if (i / 2 == 6) {
                    rma.putNbi(other, there, source, 0, size, LocalCompletion.GROUP);
                    client.awaitNbi(EventCategory.LOCAL);
                }
                source.fill(0, size, (byte) 0);
                Event.awaitAll(put, region);
                client.awaitNbi();
            }
            client.world().barrier();
            for (int i = 0; i < 14; i++) {
                Noise.check(i, mine.memory(), (long) i * slot, sizes[i % 2]);
            }
        });
    }

    @OnEveryTransport
    void aCompletedPutIsVisibleToAThirdRankThatIsToldOfIt(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            AtomicInteger told = new AtomicInteger();
            int tell = client.endpoint().register(m -> told.incrementAndGet());
            world.attach(100 * 5_000);
            for (int round = 0; round < 100; round++) {
                long there = world.segmentOf(2).address() + round * 5_000;
                int size = 1 + 50 * round;
                int past = round;
                if (world.rank() == 0) {
                    world.rma().put(2, there, Noise.of(round, size), 0, size);
                    world.am().requestShort(1, tell);
                } else if (world.rank() == 1) {
                    client.pollUntil(() -> told.get() > past);
                    Memory seen = Memory.of(new byte[size]);
                    world.rma().get(2, there, seen, 0, size);
                    Noise.check(round, seen, 0, size);
                }
            }
        });
    }
}
