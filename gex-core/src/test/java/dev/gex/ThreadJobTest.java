package dev.gex;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ThreadJobTest {
    @ParameterizedTest
    @ValueSource(strings = {"yes", "no"})
    void aJobRunsWithOnlyTheCoreOnTheClassPath(String mapped) {
        Gex.builder().set("rma.mapped", mapped).run(3, client -> {
            Team world = client.world();
            int next = (world.rank() + 1) % 3;
            AtomicLong answer = new AtomicLong();
            int pong = client.endpoint().register(m -> answer.set(m.arg(0)));
            int ping = client.endpoint().register(m -> m.replyShort(pong, m.arg(0) + 1));
            Segment mine = world.attach(1 << 20);

            world.rma().putValue(next, world.segmentOf(next).address(), 100 + next, 8);
            world.am().requestShort(next, ping, 41);
            client.pollUntil(() -> answer.get() == 42);
            world.barrier();

            assertThat(mine.memory().getLong(0)).isEqualTo(100 + world.rank());
        });
    }

    @Test
    void theFirstFailureIsRethrownWhileOtherRanksWait() {
        ArithmeticException first = new ArithmeticException("first");
        assertThatThrownBy(() -> Gex.run(3, client -> {
                    switch (client.world().rank()) {
                        case 0 -> client.world().barrier();
                        case 1 -> Thread.sleep(Long.MAX_VALUE);
                        default -> throw first;
                    }
                }))
                .isSameAs(first);
    }

    @Test
    void aCheckedExceptionComesAsTheCause() {
        IOException thrown = new IOException("disk");
        assertThatThrownBy(() -> Gex.run(1, client -> {
                    throw thrown;
                }))
                .isInstanceOf(GexException.class)
                .hasMessageContaining("rank 0 threw")
                .cause()
                .isSameAs(thrown);
    }

    @Test
    void exitEndsEveryRankAndThrowsUnlessItsCodeIsZero() {
        Gex.run(2, client -> exitOrWait(client, 0));
        assertThatThrownBy(() -> Gex.run(2, client -> exitOrWait(client, 7))).hasMessage("rank 1 called exit(7)");
    }

    private static void exitOrWait(Client client, int code) {
        if (client.world().rank() == 1) {
            client.exit(code);
        }
        client.pollUntil(() -> false);
    }
}
