package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.ActiveMessages;
import dev.gex.Client;
import dev.gex.Memory;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;

/** Every rank sends as fast as it can and polls only when it must, so every queue fills in both directions. */
@Tag("am")
@Tag("wire")
class FloodTest {
    @OnEveryTransport
    void allToOneWithTheLargestMediumReplies(Transport transport) {
        transport.run(5, client -> floodWithMediums(client, List.of(0), 60));
    }

    @OnEveryTransport
    void allToAllWithTheLargestMediumReplies(Transport transport) {
        transport.run(5, client -> floodWithMediums(client, List.of(0, 1, 2, 3, 4), 24));
    }

    private static void floodWithMediums(Client client, List<Integer> targets, int each) {
        Team world = client.world();
        int most = world.am().maxMedium();
        List<byte[]> payloads =
                IntStream.range(0, 7).mapToObj(seed -> Noise.bytes(seed, most)).toList();
        BitSet answered = new BitSet();
        int answer = client.endpoint().register(m -> {
            Noise.checkEqual(payloads.get(m.arg(0) % 7), m.payload());
            markOnce(answered, m.source() * each + m.arg(0));
        });
        int ask = client.endpoint()
                .register(m -> m.replyMedium(answer, Memory.of(payloads.get(m.arg(0) % 7)), 0, most, m.arg(0)));
        world.barrier();
        for (int i = 0; i < each; i++) {
            for (int target : targets) {
                world.am().requestMedium(target, ask, Memory.of(payloads.get(0)), 0, i % 2 == 0 ? 0 : most, i);
            }
        }
        world.quiesce();
        assertThat(answered.cardinality()).isEqualTo(each * targets.size());
    }

    @OnEveryTransport
    void allToAllWithLongRepliesThatOutgrowEveryQueue(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            int size = 1_500_000;
            BitSet answered = new BitSet();
            int answer = client.endpoint().register(m -> {
                Noise.checkEqual(Noise.bytes(m.arg(0), size), m.payload());
                markOnce(answered, m.arg(0));
            });
            int ask = client.endpoint()
                    .register(m -> m.replyLong(answer, Noise.of(m.arg(0), size), 0, size, m.longArg(1), m.arg(0)));
            Segment mine = world.attach(6L * size);
            for (int i = 0; i < 6; i++) {
                long slot = mine.address() + (long) i * size;
                world.am().requestShort(i % 3, ask, i, ActiveMessages.low(slot), ActiveMessages.high(slot));
            }
            world.quiesce();
            assertThat(answered.cardinality()).isEqualTo(6);
        });
    }

    @OnEveryTransport
    void eachOfManyShortsIsHandledExactlyOnce(Transport transport) {
        transport.run(5, client -> {
            Team world = client.world();
            int each = 2_000;
            BitSet asked = new BitSet();
            BitSet answered = new BitSet();
            int answer = client.endpoint().register(m -> markOnce(answered, m.source() * each + m.arg(0)));
            int ask = client.endpoint().register(m -> {
                markOnce(asked, m.source() * each + m.arg(0));
                m.replyShort(answer, m.arg(0));
            });
            world.barrier();
            for (int i = 0; i < 5 * each; i++) {
                world.am().requestShort(i % 5, ask, i / 5);
            }
            world.quiesce();
            assertThat(asked.cardinality()).isEqualTo(5 * each);
            assertThat(answered).isEqualTo(asked);
        });
    }

    private static void markOnce(BitSet seen, int number) {
        if (seen.get(number)) {
            throw new AssertionError("message " + number + " came twice");
        }
        seen.set(number);
    }
}
