package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gex.Endpoint;
import dev.gex.GexException;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.Peers;
import dev.gex.Segment;
import dev.gex.Team;
import java.util.stream.LongStream;

/** Operations that are in flight when their segment is destroyed. */
class DestroyRaceTest {
    private static final int NBYTES = 8 << 20;

    @OnEveryTransport
    void theyFailAloneAndNeverTouchTheMemoryAfterwards(Transport transport) {
        transport.run(2, client -> {
            Team world = client.world();
            Memory mine = Memory.allocate(NBYTES);
            Memory fetched = Memory.allocate(NBYTES);
            for (int round = 0; round < 2; round++) {
                mine.fill(0, NBYTES, (byte) (1 - world.rank()));
                Endpoint endpoint = client.createEndpoint();
                Segment segment = client.createSegment(mine);
                endpoint.bind(segment);
                world.publish(endpoint);
                if (world.rank() == 0) {
                    Throwable refusal = catchThrowable(() -> hammer(endpoint.pair(endpoint.index()), mine, fetched));
                    assertThat(refusal)
                            .isInstanceOfAny(GexException.class, IllegalStateException.class)
                            .isNotInstanceOf(PeerFailedException.class)
                            .hasMessageContaining("segment");
                    catchThrowable(client::awaitNbi);
                } else {
                    client.pollUntil(() -> mine.getLongVolatile(0) != 0);
                    segment.destroy();
                    mine.fill(0, NBYTES, (byte) 0);
                }
                world.quiesce();
                assertThat(client.failedRanks()).isEmpty();
                if (world.rank() == 1) {
                    assertThat(LongStream.range(0, NBYTES / 8)
                                    .filter(i -> mine.getLong(8 * i) != 0)
                                    .count())
                            .isZero();
                }
            }
        });
    }

    private static void hammer(Peers pair, Memory source, Memory destination) {
        long there = pair.segmentOf(1).address();
        while (true) {
            for (int i = 0; i < 4; i++) {
                pair.rma().putNbi(1, there, source, 0, NBYTES, LocalCompletion.DEFER);
                pair.rma().getNbi(1, there, destination, 0, NBYTES);
            }
            pair.endpoint().client().awaitNbi();
        }
    }
}
