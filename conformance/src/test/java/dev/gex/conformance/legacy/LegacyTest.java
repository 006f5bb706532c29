package dev.gex.conformance.legacy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.gex.Gex;
import dev.gex.conformance.Commands;
import dev.gex.conformance.Outcome;
import dev.gex.conformance.Transport;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;

/** The GASNet-1 API, as real processes. */
class LegacyTest {
    private static final Transport SMP = Transport.named("smp");

    @TempDir
    Path folder;

    @TestFactory
    @Execution(CONCURRENT)
    Stream<DynamicContainer> afterGasnetInit() {
        return Stream.concat(
                processTransports().map(transport -> gasnetInit(transport, fewestNodes(transport))),
                Stream.of(1, 5).map(nodes -> gasnetInit(SMP, nodes)));
    }

    @TestFactory
    @Tag("slow")
    @Execution(CONCURRENT)
    Stream<DynamicContainer> afterGasnetInitAtOtherSizes() {
        return processTransports().filter(transport -> transport != SMP).flatMap(transport -> Stream.of(1, 5)
                .map(nodes -> gasnetInit(transport, nodes)));
    }

    @TestFactory
    @Execution(CONCURRENT)
    Stream<DynamicContainer> afterTheCoresInit() {
        return Stream.of(1, 2, 5).map(nodes -> Suite.CORE_INIT.on(SMP, nodes, Ending.EXIT, folder));
    }

    @TestFactory
    @Tag("slow")
    @Execution(CONCURRENT)
    Stream<DynamicContainer> afterTheCoresInitOnEveryTransport() {
        return processTransports().map(transport -> Suite.CORE_INIT.on(transport, 2, Ending.EXIT, folder));
    }

    @Test
    @Execution(CONCURRENT)
    void legacyCallsFailAfterTheCoresInitWithoutTheOptionButExitFlushes() {
        assertThat(succeeded(program("plain"))).containsExactly("refused on 0");
    }

    @Test
    void ranksThatAreThreadsCannotUseTheOption() {
        assertThatIllegalStateException()
                .isThrownBy(() -> Gex.builder().usesGasnet1().run(2, client -> {}))
                .withMessageContaining("needs Gex.init");
    }

    @Test
    @Execution(CONCURRENT)
    void aMessageThatDoesNotFitItsHandlerFailsTheJob() {
        Outcome outcome = program("misfit");
        assertThat(outcome.status()).isNotZero();
        assertThat(outcome.err()).contains("with 2 arguments", "'table[0]'");
    }

    @Test
    @Execution(CONCURRENT)
    @Tag("ci")
    void thePureExampleRuns() {
        assertThat(example("LegacyRing.java"))
                .containsExactlyInAnyOrder(
                        "node 0 got 102 and the answer 42",
                        "node 1 got 100 and the answer 42",
                        "node 2 got 101 and the answer 42");
    }

    @Test
    @Execution(CONCURRENT)
    @Tag("ci")
    void theRemoteTaskExampleRuns() {
        assertThat(example("LegacyTasks.java"))
                .containsExactlyInAnyOrder(
                        "node 0: the squares from 1 to 300 add up to 9045050",
                        "node 1: the squares from 1 to 600 add up to 72180100",
                        "node 2: the squares from 1 to 900 add up to 243405150");
    }

    @Test
    @Tag("slow")
    @Execution(CONCURRENT)
    void aHandlerThatReturnsHoldingALockFailsTheJob() {
        Outcome outcome = program("locked");
        assertThat(outcome.status()).isNotZero();
        assertThat(outcome.err()).contains("holding a handler-safe lock");
    }

    @Test
    @Execution(CONCURRENT)
    @Tag("ci")
    void theMixedExampleRuns() {
        assertThat(example("MixedClient.java"))
                .containsExactly("3 nodes sent 3 greetings, and their values add up to 6");
    }

    /** Transports that share their conduit with another end without {@code gasnet_exit}. */
    private DynamicContainer gasnetInit(Transport transport, int nodes) {
        Ending ending =
                switch (transport.name()) {
                    case "smp-tight" -> Ending.CLOSE;
                    case "udp-loss", "ofi-smp" -> Ending.RETURN;
                    default -> Ending.EXIT_IN_HANDLER;
                };
        return Suite.GASNET_INIT.on(transport, nodes, ending, folder);
    }

    /** Where pairs of nodes share memory, it takes a third to use the network. */
    private static int fewestNodes(Transport transport) {
        return transport.settings().containsKey("neighbourhood.size") ? 3 : 2;
    }

    private static Outcome program(String name) {
        return SMP.launch(1, Programs.class, name);
    }

    private static List<String> example(String file) {
        return succeeded(Commands.run(Commands.gexrun(
                3, Map.of(), List.of(Path.of("..", "examples", file).toString()))));
    }

    private static List<String> succeeded(Outcome outcome) {
        assertThat(outcome.status()).as(outcome.err()).isZero();
        return outcome.out().lines().toList();
    }

    private static Stream<Transport> processTransports() {
        return Transport.all().stream().filter(Transport::isProcesses);
    }
}
