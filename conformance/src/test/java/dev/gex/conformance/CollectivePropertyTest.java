package dev.gex.conformance;

import dev.gex.Team;
import dev.gex.conformance.CollectiveCase.Call;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tuple;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random collectives on random teams and machines, against the sequential model. */
class CollectivePropertyTest {
    @Property(tries = 25, seed = "3", shrinking = ShrinkingMode.OFF)
    void anyCollectivesOnAnyTeamMatchTheModel(
            @ForAll @IntRange(min = 1, max = 11) int ranks,
            @ForAll @IntRange(max = 4) int neighbourhoodSize,
            @ForAll boolean mapped,
            @ForAll long teamSeed,
            @ForAll("cases") List<CollectiveCase> cases) {
        Transport.named("threads")
                .with("conduit", "udp")
                .with("neighbourhood.size", String.valueOf(neighbourhoodSize))
                .with("rma.mapped", String.valueOf(mapped))
                .run(ranks, client -> {
                    SplittableRandom random =
                            new SplittableRandom(teamSeed + client.world().rank());
                    Team team = client.world()
                            .split(random.nextInt(5) / 4, teamSeed % 3 == 0 ? 0 : random.nextInt())
                            .orElseThrow();
                    CollectiveCase.checkTogether(team, cases);
                    cases.forEach(each -> each.check(team));
                });
    }

    /** A team's slot holds a payload of 9,184 bytes with up to 4 neighbours, and 4,448 with 5 to 8. */
    @ParameterizedTest
    @CsvSource({"2, 0", "3, 0", "5, 0", "3, 1", "5, 2", "7, 3"})
    void everyAlgorithmMatchesTheModelOnBothSidesOfItsThresholds(int ranks, int neighbourhoodSize) {
        int payload = neighbourhoodSize == 0 && ranks > 4 ? 4448 : 9184;
        int[] sizes = IntStream.of(
                        payload,
                        payload / ranks,
                        payload / ranks / ranks,
                        256,
                        4096,
                        1024 * ranks,
                        1024 * ranks * ranks,
                        64_512)
                .flatMap(limit -> IntStream.of(limit - 8, limit, limit + 8))
                .toArray();
        Transport.named("threads")
                .with("conduit", "udp")
                .with("neighbourhood.size", String.valueOf(neighbourhoodSize))
                .run(ranks, client -> {
                    // In this order, neighbours do not have adjacent ranks.
                    Team team =
                            client.world().split(0, client.world().rank() % 2).orElseThrow();
                    CollectiveCase.every(ranks, sizes).forEach(each -> each.check(team));
                });
    }

    /**
     * The world's slots, and the buffers that other teams borrow, hold 73,696 bytes, of which a reduction uses 32 KiB.
     * Recursive doubling ends there too.
     */
    @Tag("ci")
    @ParameterizedTest
    @CsvSource({"2, 0", "3, 0", "4, 1", "6, 1"})
    void anyTeamMatchesTheModelAtMiddlingSizes(int ranks, int neighbourhoodSize) {
        int[] sizes = IntStream.of(73_696, 73_696 / ranks, 32 << 10)
                .flatMap(limit -> IntStream.of(limit, limit + 8))
                .toArray();
        Transport.named("threads")
                .with("conduit", "udp")
                .with("neighbourhood.size", String.valueOf(neighbourhoodSize))
                .run(ranks, client -> {
                    List<CollectiveCase> cases = CollectiveCase.every(ranks, sizes);
                    Team team = ranks == 3 ? client.world().split(0, 0).orElseThrow() : client.world();
                    cases.forEach(each -> each.check(team));
                });
    }

    @Provide
    Arbitrary<List<CollectiveCase>> cases() {
        Arbitrary<Integer> sizes = Arbitraries.frequencyOf(
                Tuple.of(4, Arbitraries.integers().between(0, 600)),
                Tuple.of(3, Arbitraries.of(256, 257, 2144, 2145, 4096, 4097, 9184, 9185)),
                Tuple.of(1, Arbitraries.of(64_512, 64_513, 140_000)));
        return Combinators.combine(Arbitraries.of(Call.class), sizes, Arbitraries.longs())
                .as(CollectiveCase::new)
                .list()
                .ofMinSize(10)
                .ofMaxSize(25);
    }
}
