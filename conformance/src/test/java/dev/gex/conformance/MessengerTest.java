package dev.gex.conformance;

import static dev.gex.conformance.WindowLifeTest.refuses;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.runtime.Messenger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;

class MessengerTest {
    @OnEveryTransport
    void messagesOfAnySizeHaveAllArrivedIntactAfterQuiescence(Transport transport) {
        transport.run(3, client -> {
            Team team = client.world().split(0, -client.world().rank()).orElseThrow();
            Queue<String> heard = new ConcurrentLinkedQueue<>();
            Messenger messenger = Messenger.create(team, (source, tag, payload) -> {
                byte[] bytes = new byte[(int) payload.size()];
                payload.copyTo(0, Memory.of(bytes), 0, bytes.length);
                heard.add(source + " " + tag + " " + Arrays.hashCode(bytes));
            });
            int medium = team.am().maxMedium();
            int[] sizes = {0, 1, 1_000_003, medium, medium + 1, 2 * medium, 5_000};
            List<String> expected = new ArrayList<>();
            for (int rank = 0; rank < 3; rank++) {
                for (int size : sizes) {
                    long tag = -((long) size << 32) - 1;
                    byte[] data = bytes(team.rank(), size + 3);
                    if (rank == 1) {
                        messenger.send(rank, tag, Memory.of(data), 3, size);
                        Arrays.fill(data, (byte) 0);
                    } else {
                        messenger.sendNb(rank, tag, Memory.of(data), 3, size);
                    }
                    expected.add(rank + " " + tag + " "
                            + Arrays.hashCode(Arrays.copyOfRange(bytes(rank, size + 3), 3, size + 3)));
                }
            }
            team.quiesce();
            assertThat(heard).containsExactlyInAnyOrderElementsOf(expected);
            team.destroy();
            refuses(IllegalStateException.class, "freed", () -> messenger.send(0, 0, Memory.of(new byte[1]), 0, 1));
        });
    }

    @OnEveryTransport
    void quiescenceOutlastsMessagesThatCauseMore(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            AtomicLong heard = new AtomicLong();
            AtomicReference<Messenger> self = new AtomicReference<>();
            Memory data = Memory.of(new byte[150_000]);
            int next = (world.rank() + 1) % 3;
            self.set(Messenger.create(world, (source, hops, payload) -> {
                heard.incrementAndGet();
                if (hops > 0) {
                    client.defer(() -> {
                        self.get().send(next, hops - 1, data, 0, data.size());
                        self.get().sendNb(source, hops - 1, data, 0, hops % 2 == 0 ? 8 : data.size());
                    });
                }
            }));
            world.barrier();
            self.get().sendNb(next, 4, data, 0, data.size());
            world.quiesce();
            assertThat(heard).hasValue(1 + 2 + 4 + 8 + 16);
        });
    }

    @OnEveryTransport
    void freeingWaitsForAFloodThatOverfillsTheQueue(Transport transport) {
        transport.run(2, client -> {
            AtomicLong sum = new AtomicLong();
            Messenger messenger = Messenger.create(client.world(), (source, tag, payload) -> sum.addAndGet(tag));
            Memory data = Memory.of(new byte[2_000]);
            for (int i = 1; i <= 2_000; i++) {
                messenger.sendNb(1 - client.world().rank(), i, data, 0, i);
            }
            messenger.free();
            assertThat(sum).hasValue(2_000 * 2_001 / 2);
        });
    }

    @OnEveryTransport
    void aMessageThatIsWrongOrTooLargeFailsAtItsSenderAlone(Transport transport) {
        transport.run(2, client -> {
            AtomicLong heard = new AtomicLong();
            Messenger messenger = Messenger.create(client.world(), (source, tag, payload) -> heard.addAndGet(tag));
            int other = 1 - client.world().rank();
            Memory data = Memory.allocate(100_000);
            refuses(
                    IndexOutOfBoundsException.class,
                    "Memory of 100000",
                    () -> messenger.send(other, 1, data, 1, 100_000));
            refuses(IllegalArgumentException.class, "no rank 2", () -> messenger.sendNb(2, 1, data, 0, 1));
            // No byte of it is read, since no target can accept it.
            Memory vast = Memory.unsafeWrap(data.address(), 1L << 46);
            refuses(GexException.class, "lacks the memory", () -> messenger.send(other, 1, vast, 0, vast.size()));
            messenger.send(other, 10, data, 0, data.size());
            messenger.free();
            assertThat(heard).hasValue(10);
        });
    }

    private static byte[] bytes(int seed, int length) {
        byte[] bytes = new byte[length];
        new Random(31L * seed + length).nextBytes(bytes);
        return bytes;
    }
}
