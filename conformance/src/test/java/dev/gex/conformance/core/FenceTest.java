package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.ReduceOp;
import dev.gex.Team;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import java.util.Arrays;
import org.junit.jupiter.api.Tag;

@Tag("rma")
@Tag("wire")
class FenceTest {
    /** In each round both ranks put, fence, and get what the other puts. At least one must see the other's value. */
    @OnEveryTransport
    void noGetOvertakesAPutAcrossAFence(Transport transport) {
        boolean mapped = !transport.settings().containsKey("use.shm")
                && !transport.settings().containsKey("rma.mapped");
        int rounds = mapped ? 5000 : 100;
        transport.run(2, client -> {
            Team world = client.world();
            int me = world.rank();
            world.attach(8);
            long mine = world.segmentOf(me).address();
            long theirs = world.segmentOf(1 - me).address();
            int[] missed = new int[rounds];
            for (int round = 0; round < rounds; round++) {
                world.barrier();
                world.rma().putValue(1 - me, theirs, round + 1, 8);
                world.rma().fence();
                missed[round] = world.rma().getValue(me, mine, 8) > round ? 0 : 1;
            }
            world.collectives().allReduce(missed, ReduceOp.ADD);
            assertThat(Arrays.stream(missed).filter(ranks -> ranks == 2).count())
                    .as("rounds in which neither rank saw the other's put")
                    .isZero();
        });
    }
}
