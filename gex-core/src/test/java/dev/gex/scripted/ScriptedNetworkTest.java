package dev.gex.scripted;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.Team;
import dev.gex.spi.Lane;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whole jobs under each kind of fault that the script has. */
class ScriptedNetworkTest {
    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void messagesAndTransfersSurviveRefusalsReorderingAndDelay(long seed) {
        ScriptedNetwork network = new ScriptedNetwork(3, seed);
        network.links().forEach(link -> link.window(seed == 1 ? 1 : 100_000)
                .refuseAtRandom(0.3)
                .reorder()
                .delayUpTo(Duration.ofNanos(100_000)));
        network.run(client -> {
            Team world = client.world();
            int next = (world.rank() + 1) % 3;
            List<Integer> replies = new ArrayList<>();
            int reply = client.endpoint().register(message -> replies.add(message.arg(0)));
            int request = client.endpoint().register(message -> message.replyShort(reply, message.arg(0)));
            byte[] bytes = new byte[300_000];
            new Random(seed + next).nextBytes(bytes);
            world.attach(bytes.length);

            IntStream.range(0, 30).forEach(id -> world.am().requestShort(next, request, id));
            byte[] back = new byte[bytes.length];
            world.rma().put(next, world.segmentOf(next).address(), Memory.of(bytes), 0, bytes.length);
            world.rma().get(next, world.segmentOf(next).address(), Memory.of(back), 0, back.length);
            world.quiesce();

            assertThat(Arrays.mismatch(back, bytes)).isEqualTo(-1);
            assertThat(replies).hasSize(30).doesNotHaveDuplicates();
        });
    }

    @Test
    void heldFramesArriveOutOfOrderOnceTheLinkResumes() {
        ScriptedNetwork network = new ScriptedNetwork(2, 1);
        List<Integer> handled = new ArrayList<>();
        network.run(client -> {
            int handler = client.endpoint().register(message -> handled.add(message.arg(0)));
            client.world().barrier();
            if (client.world().rank() == 0) {
                network.link(0, 1).reorder().hold(Lane.REQUEST);
                network.afterFrames(20, network.link(0, 1)::resume);
                IntStream.range(0, 20).forEach(id -> client.world().am().requestShort(1, handler, id));
            }
        });
        assertThat(handled)
                .hasSize(20)
                .doesNotHaveDuplicates()
                .isNotEqualTo(handled.stream().sorted().toList());
    }

    @Test
    void aLinkThatDropsOneWayLeavesAPutPendingUntilTheRankFails() {
        ScriptedNetwork network = new ScriptedNetwork(2, 1);
        CountDownLatch attached = new CountDownLatch(2);
        network.run(client -> {
            Team world = client.world();
            Memory mine = world.attach(8).memory();
            attached.countDown();
            attached.await();
            if (world.rank() == 0) {
                network.link(1, 0).drop();
                Event put = world.rma().putValueNb(1, world.segmentOf(1).address(), 42, 8);
                client.pollUntil(() -> network.link(1, 0).frames(Lane.REPLY) > 0);
                assertThat(put.await(Duration.ofMillis(5))).isFalse();
                network.fail(1);
                assertThatThrownBy(put::await)
                        .isInstanceOf(PeerFailedException.class)
                        .hasMessageContaining("rank 1 was failed by the script");
            } else {
                assertThatThrownBy(() -> client.pollUntil(() -> false)).isInstanceOf(PeerFailedException.class);
                assertThat(mine.getLong(0)).isEqualTo(42);
            }
        });
    }
}
