package dev.gex.conduit.udp;

import static dev.gex.conduit.udp.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Memory;
import dev.gex.conduit.udp.Simulation.Node;
import dev.gex.spi.Conduit;
import dev.gex.spi.FrameBatch;
import dev.gex.spi.Lane;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What becomes of datagrams that no sound peer would send. */
class DecoderTest {
    private final Simulation pair = Simulation.ofPair();
    private final Node sender = pair.node(0);
    private final Node receiver = pair.node(1);

    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "another job's key, 3, 1, foreign",
        "a later version, 8, 1, version",
        "an unknown flag, 9, 64, malformed",
        "a length beyond the datagram, 11, 1, truncated",
        "the receiver's own rank, 12, 1, malformed",
        "a rank beyond the job, 12, 2, malformed",
        "a negative rank, 15, 128, malformed",
        "a sequence number far ahead, 18, 1, stale",
        "a sequence number far behind, 18, -1, stale",
        "an acknowledgement of nothing sent, 24, 1, malformed",
        "an echo of nothing sent, 28, 1, malformed",
        "request credit never spent, 40, 1, malformed",
        "reply credit never spent, 44, 1, malformed",
        "one-sided credit never spent, 56, 1, malformed",
        "a batch too long, 49, 255, malformed",
        "a crooked stride, 50, 1, malformed",
        "a fragment beyond its batch, 52, 1, malformed",
        "a frame longer than its batch, 64, 8, malformed",
        "a frame of negative length, 71, 128, malformed"
    })
    void aDamagedDatagramIsCountedAndDoesNoHarm(String damage, int offset, int change, String counter) {
        byte[] bytes = intercept(16).get(0);
        bytes[offset] += (byte) change;
        receiver.receive(bytes);

        assertThat(receiver.count("dropped." + counter)).as(damage).isEqualTo(1);
        assertThat(receiver.transport.hasReady()).isFalse();
        pair.runUntil(pair::isSettled, SECOND);
    }

    @Test
    void aDatagramCutAtAnyLengthIsDropped() {
        byte[] bytes = intercept(16).get(0);
        for (int length = 0; length < bytes.length; length++) {
            receiver.receive(Arrays.copyOf(bytes, length));
        }
        assertThat(receiver.count("dropped.foreign")).isEqualTo(Long.BYTES);
        assertThat(receiver.count("dropped.truncated")).isEqualTo(bytes.length - Long.BYTES);
        assertThat(receiver.transport.hasReady()).isFalse();
    }

    @Test
    void aFragmentThatContradictsItsBatchIsDropped() {
        List<byte[]> fragments = intercept(3_000);
        receiver.receive(fragments.get(0));
        Memory.of(fragments.get(1)).putShort(DatagramHeader.BATCH_LENGTH, (short) 30_000);
        receiver.receive(fragments.get(1));

        assertThat(receiver.count("dropped.malformed")).isEqualTo(1);
        pair.runUntil(pair::isSettled, SECOND);
    }

    @Test
    void fragmentsThatAddUpToNonsenseFailTheirSender() {
        List<byte[]> fragments = intercept(3_000);
        Memory.of(fragments.get(0)).putLong(DatagramHeader.SIZE, 4_000);
        fragments.forEach(receiver::receive);

        assertThat(receiver.transport.hasReady()).isFalse();
        assertThat(receiver.failures.reports).containsExactly("rank 0 sent UDP fragments that do not add up to frames");
    }

    @Test
    void aPeerThatIgnoresItsCreditCannotFillMemory() {
        byte[] bytes = intercept(Conduit.MAX_FRAME).get(0);
        Memory header = Memory.of(bytes);
        for (int i = 0; i < 1_000; i++) {
            receiver.receive(bytes);
            header.putInt(DatagramHeader.SEQUENCE, header.getInt(DatagramHeader.SEQUENCE) + 1);
        }
        assertThat(receiver.count("dropped.overrun")).isGreaterThan(900);
        assertThat(receiver.transport.buffers.allocated()).isLessThan(1400 << 10);
    }

    /** Mutates live traffic, so that much of it gets past the key and meets links in every state. */
    @Test
    void noMutationThrowsOrYieldsAFrameOutsideItsBuffer() {
        long frames = 0;
        long rejected = 0;
        for (long seed = 0; seed < 300; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            int stride = random.nextBoolean() ? 472 : 40_000;
            Simulation network = new Simulation(seed, 2, random.nextLong(), 128 << 10, stride);
            List<Simulation.Datagram> seen = new ArrayList<>();
            network.filter = datagram -> seen.add(datagram) && random.nextInt(5) == 0;
            network.nodes.forEach(node -> node.polls = lane -> false);
            for (int turn = 0; turn < 400; turn++) {
                Node node = network.node(turn % 2);
                int length = random.nextInt(8, 16 << random.nextInt(12));
                node.trySend(1 - node.rank, Lane.values()[random.nextInt(3)], length);
                Simulation.Datagram original = seen.get(Math.max(0, seen.size() - random.nextInt(1, 20)));
                network.node(original.to()).receive(mutate(original.bytes(), random));
                network.tick();
                frames += drain(node);
            }
            for (Node node : network.nodes) {
                rejected += node.count("dropped.malformed");
                assertThat(node.transport.buffers.allocated()).isLessThan(4 << 20);
            }
        }
        assertThat(frames).isGreaterThan(10_000);
        assertThat(rejected).isGreaterThan(10_000);
    }

    private static byte[] mutate(byte[] original, SplittableRandom random) {
        int length = random.nextInt(8) == 0 ? random.nextInt(1, Batch.MAX_CAPACITY + 1) : original.length;
        byte[] bytes = Arrays.copyOf(original, length);
        for (int changes = random.nextInt(1, 4); changes > 0; changes--) {
            int at = random.nextInt(Math.min(length, DatagramHeader.SIZE + 16));
            bytes[at] = (byte)
                    switch (random.nextInt(4)) {
                        case 0 -> bytes[at] ^ (1 << random.nextInt(8));
                        case 1 -> bytes[at] + random.nextInt(-8, 9);
                        case 2 -> random.nextInt(-1, 1);
                        default -> random.nextInt();
                    };
        }
        return bytes;
    }

    private static int drain(Node node) {
        int[] frames = {0};
        for (Lane lane : Lane.values()) {
            for (Batch taken; (taken = node.transport.take(lane)) != null; ) {
                Batch batch = taken;
                FrameBatch.deliver(batch, 0, (source, frame, length, owner) -> {
                    frames[0]++;
                    assertThat(source).isEqualTo(1 - node.rank);
                    assertThat(frame % Long.BYTES).isZero();
                    assertThat(length).isBetween(Long.BYTES, Conduit.MAX_FRAME);
                    assertThat(frame).isBetween(batch.base, batch.base + batch.capacity - length);
                });
                node.transport.handled(batch);
            }
        }
        return frames[0];
    }

    /** Sends a frame, and returns the datagrams that the network then drops. */
    private List<byte[]> intercept(int length) {
        List<byte[]> datagrams = new ArrayList<>();
        pair.filter = datagram -> datagrams.add(datagram.bytes());
        sender.send(1, Lane.REQUEST, length);
        pair.filter = datagram -> false;
        return datagrams;
    }
}
