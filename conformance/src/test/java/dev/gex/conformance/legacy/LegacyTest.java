package dev.gex.conformance.legacy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.gex.Gex;
import dev.gex.conformance.Commands;
import dev.gex.conformance.Outcome;
import dev.gex.conformance.Transport;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The GASNet-1 API, as real processes. */
class LegacyTest {
    private static final Transport SMP = Transport.named("smp");

    @TestFactory
    Stream<DynamicContainer> afterGasnetInit() {
        return Stream.concat(
                onEveryTransport(Suite.GASNET_INIT, 2), Stream.of(1, 5).map(n -> Suite.GASNET_INIT.on(SMP, n)));
    }

    @TestFactory
    @Tag("slow")
    Stream<DynamicContainer> afterGasnetInitAtOtherSizes() {
        return processTransports().filter(transport -> transport != SMP).flatMap(transport -> Stream.of(1, 5)
                .map(nodes -> Suite.GASNET_INIT.on(transport, nodes)));
    }

    @TestFactory
    Stream<DynamicContainer> afterTheCoresInit() {
        return Stream.of(1, 2, 5).map(nodes -> Suite.CORE_INIT.on(SMP, nodes));
    }

    @TestFactory
    @Tag("slow")
    Stream<DynamicContainer> afterTheCoresInitOnEveryTransport() {
        return onEveryTransport(Suite.CORE_INIT, 2);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 5})
    void exitOnOneNodeEndsTheJobWithItsCodeAndTellsTheOthers(int nodes) {
        Outcome outcome = SMP.launch(nodes, Programs.class, "exit");
        assertThat(outcome.status()).as(outcome.err()).isEqualTo(17);
        assertThat(outcome.out().lines())
                .containsExactlyInAnyOrderElementsOf(IntStream.range(0, nodes - 1)
                        .mapToObj(node -> "node " + node + " heard 17")
                        .toList());
    }

    @Test
    void difference07AMillionOperationsCanBePending(@TempDir Path folder) {
        Outcome outcome = SMP.with("rma.mapped", "no")
                .launch(2, Programs.class, "million", folder.resolve("go").toString());
        assertThat(succeeded(outcome)).containsExactly("1000000 pending");
    }

    @Test
    void difference09AZeroLengthSegmentIsOnePage() {
        assertThat(succeeded(SMP.launch(2, Programs.class, "empty")))
                .hasSize(2)
                .containsOnly("4096 bytes, ending in 9");
    }

    @Test
    void legacyCallsFailAfterTheCoresInitWithoutTheOption() {
        assertThat(succeeded(SMP.launch(1, Programs.class, "plain"))).containsExactly("refused on 0");
    }

    @Test
    void ranksThatAreThreadsCannotUseTheOption() {
        assertThatIllegalStateException()
                .isThrownBy(() -> Gex.builder().usesGasnet1().run(2, client -> {}))
                .withMessageContaining("needs Gex.init");
    }

    @Test
    void aMessageThatDoesNotFitItsHandlerFailsTheJob() {
        Outcome outcome = SMP.launch(1, Programs.class, "misfit");
        assertThat(outcome.status()).isNotZero();
        assertThat(outcome.err()).contains("with 2 arguments", "'table[0]'");
    }

    @Test
    void thePureExampleRuns() {
        assertThat(example("LegacyRing.java"))
                .containsExactlyInAnyOrder(
                        "node 0 got 102 and the answer 42",
                        "node 1 got 100 and the answer 42",
                        "node 2 got 101 and the answer 42");
    }

    @Test
    void theMixedExampleRuns() {
        assertThat(example("MixedClient.java"))
                .containsExactly("3 nodes sent 3 greetings, and their values add up to 6");
    }

    private static List<String> example(String file) {
        return succeeded(Commands.run(Commands.gexrun(
                3, Map.of(), List.of(Path.of("..", "examples", file).toString()))));
    }

    private static List<String> succeeded(Outcome outcome) {
        assertThat(outcome.status()).as(outcome.err()).isZero();
        return outcome.out().lines().toList();
    }

    private static Stream<DynamicContainer> onEveryTransport(Suite suite, int nodes) {
        return processTransports().map(transport -> suite.on(transport, nodes));
    }

    private static Stream<Transport> processTransports() {
        return Transport.all().stream().filter(Transport::isProcesses);
    }
}
