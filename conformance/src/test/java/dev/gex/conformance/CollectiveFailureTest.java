package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.gex.Client;
import dev.gex.Event;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.PeerFailedException;
import dev.gex.ReduceOp;
import dev.gex.Team;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Collectives when ranks really die, under {@code gexrun --keep-going}. */
@Tag("ci")
class CollectiveFailureTest {
    @Test
    @Execution(CONCURRENT)
    void survivorsHearOfADeathAndCarryOnInSmallerTeams() {
        survive("smp");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"smp-tight", "udp", "udp-smp", "ofi"})
    @Execution(CONCURRENT)
    void survivorsDoSoOnEveryConduit(String transport) {
        survive(transport);
    }

    private static void survive(String transport) {
        Outcome outcome = Commands.run(Commands.gexrun(
                5, Transport.named(transport).settings(), List.of("--keep-going", Survivors.class.getName())));
        assertThat(outcome.out().lines())
                .as(outcome.err())
                .containsExactlyInAnyOrder("0 of [1, 3, 4]", "1 of [1, 3, 4]", "2 of [1, 3, 4]");
    }

    /** Rank 2 dies while the others wait for it, and rank 0 while it should be leading their shrink. */
    public static final class Survivors {
        public static void main(String[] args) {
            try (Client client = Gex.init("SURVIVORS")) {
                Team world = client.world();
                int me = world.rank();
                AtomicInteger ready = new AtomicInteger();
                int countReady = client.endpoint().register(m -> ready.incrementAndGet());
                Team parity = world.split(me % 2, 0).orElseThrow();
                Team copy = world.split(0, 0).orElseThrow();
                if (me == 2) {
                    parity.barrier();
                    dieOnce(client, () -> ready.get() == 4);
                }
                Event pending = world.collectives().broadcastNb(1, Memory.allocate(200_000));
                parity.barrier();
                world.am().requestShort(2, countReady);
                assertDeathOfRank2(copy::barrier);
                assertDeathOfRank2(pending::await);
                assertDeathOfRank2(() -> world.collectives().allGather(1));
                assertDeathOfRank2(() -> world.split(0, 0));
                if (me % 2 == 1) {
                    assertThat(parity.collectives().allReduce(me, ReduceOp.ADD)).isEqualTo(4);
                }

                Team four = world.shrink();
                assertThat(four.collectives().allGather(me)).containsExactly(0, 1, 3, 4);
                CollectiveCase.checkTogether(four, CollectiveCase.every(1, 8, 5000));
                four.barrier();
                if (me == 0) {
                    dieOnce(client, () -> ready.get() == 3);
                }
                world.am().requestShort(0, countReady);
                Team three = four.shrink();
                System.out.println(three.rank() + " of "
                        + Arrays.toString(three.collectives().allGather(me)));
            }
        }

        private static void dieOnce(Client client, BooleanSupplier allAreReady) {
            client.pollUntil(allAreReady);
            // Goes on serving, so that the others are most likely in their next call.
            client.pollUntil(() -> false, Duration.ofMillis(500));
            Runtime.getRuntime().halt(9);
        }

        private static void assertDeathOfRank2(ThrowingCallable call) {
            assertThatExceptionOfType(PeerFailedException.class)
                    .isThrownBy(call)
                    .satisfies(thrown -> assertThat(thrown.rank()).isEqualTo(2));
        }
    }
}
