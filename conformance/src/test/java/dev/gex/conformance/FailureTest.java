package dev.gex.conformance;

import static dev.gex.conformance.SideBySide.CONDUITS;
import static dev.gex.conformance.SideBySide.NETWORKS;
import static dev.gex.conformance.SideBySide.gexrun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real processes that die, stop, throw or exit. */
@Tag("ci")
class FailureTest {
    private static final String MISHAP = Mishap.class.getName();
    private static final int EXIT_RANKS = 5;

    @ParameterizedTest
    @CsvSource({"smp,flood", "udp,transfer", "ofi,barrier"})
    @Execution(CONCURRENT)
    void aKilledRankFailsEverythingThatDependsOnIt(String transport, String activity) {
        Outcome outcome = launch(transport, 3, "kill", activity);

        assertThat(outcome.status()).isNotZero();
        assertThat(outcome.err()).contains("rank 1", "SIGKILL");
        for (String survivor : List.of("0: ", "2: ")) {
            for (String call : List.of("blocked call", "pending event", "later put", "later request")) {
                assertThat(outcome.out()).contains(survivor + call + " lost 1");
            }
            assertThat(outcome.out()).containsOnlyOnce(survivor + "listener heard of 1");
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"smp,barrier", "smp,transfer", "smp,poll", "udp,barrier", "udp,flood", "ofi,flood", "ofi,transfer"})
    @Execution(CONCURRENT)
    void aKilledRankIsNoticedWhateverTheOthersAreDoing(String transport, String activity) {
        aKilledRankFailsEverythingThatDependsOnIt(transport, activity);
    }

    @ParameterizedTest
    @CsvSource({"smp,init", "udp,init", "ofi,init"})
    @Execution(CONCURRENT)
    void aRankKilledDuringStartUpFailsTheOthersCall(String transport, String call) {
        Outcome outcome = launch(transport, 2, "start-up", call);

        assertThat(outcome.status()).isNotZero();
        assertThat(outcome.out()).contains("blocked call lost 1");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"smp", "udp", "ofi"})
    @Execution(CONCURRENT)
    void aRankKilledBeforeItAttachesFailsTheOthersAttach(String transport) {
        aRankKilledDuringStartUpFailsTheOthersCall(transport, "attach");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"smp", "udp", "ofi"})
    @Execution(CONCURRENT)
    void aWaitThatBeginsAfterAnUnreportedDeathThrowsOnce(String transport) {
        Outcome outcome = Commands.run(gexrun(2, Transport.named(transport), "--keep-going", MISHAP, "late"));

        assertThat(outcome.out()).as(outcome.err()).contains("0: first wait lost 1", "0: second wait gave false");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"smp", "udp", "ofi"})
    @Execution(CONCURRENT)
    void aRankThatGivesUpItsClientAndCatchesItsExceptionCanStartAgain(String transport, @TempDir Path folder) {
        assertThat(launch(transport, 2, "retry", folder.resolve("caught").toString()))
                .isEqualTo(new Outcome(0, "started again with 2\n".repeat(2), ""));
    }

    @ParameterizedTest
    @ValueSource(strings = {"smp", "smp-tight", "udp", "ofi"})
    @Execution(CONCURRENT)
    void withKeepGoingTheSurvivorsTalkAndFormATeam(String transport) {
        Outcome outcome = Commands.run(Commands.gexrun(
                3, Transport.named(transport).settings(), List.of("--keep-going", Mishap.class.getName(), "survive")));

        assertThat(outcome.out()).as(outcome.err()).contains("0: sum of survivors 2", "2: sum of survivors 2");
        assertThat(outcome.err()).doesNotContain("Exception");
    }

    @TestFactory
    @Execution(CONCURRENT)
    List<DynamicTest> aRankThatThrowsEndsTheJobAndItsExceptionComesFirst() {
        return startThrowing(List.of("smp")).tests();
    }

    @Tag("slow")
    @TestFactory
    @Execution(CONCURRENT)
    List<DynamicTest> aRankThatLeavesMainEarlyEndsTheJobOnEveryConduit() {
        return startThrowing(NETWORKS)
                .start("a return without close", CONDUITS, transport -> {
                    Outcome outcome = Commands.run(gexrun(2, transport, MISHAP, "return"));

                    assertThat(outcome.status()).isOne();
                    assertThat(outcome.err()).contains("rank 1 ended without closing its client");
                })
                .tests();
    }

    private static SideBySide startThrowing(List<String> transports) {
        SideBySide jobs = new SideBySide();
        for (String activity : List.of("poll", "barrier")) {
            jobs.start("a throw during a " + activity, transports, transport -> {
                Outcome outcome = Commands.run(gexrun(2, transport, MISHAP, "throw", activity));

                assertThat(outcome.status()).isOne();
                assertThat(outcome.err()
                                .lines()
                                .filter(line -> line.contains("Exception"))
                                .findFirst())
                        .hasValueSatisfying(line -> assertThat(line).contains("rank 1", "the first failure"));
            });
        }
        return jobs;
    }

    @Tag("slow")
    @ParameterizedTest
    @MethodSource("exits")
    @Execution(CONCURRENT)
    void exitGivesItsStatusAndNoNoiseWhateverTheOthersAreDoing(String transport, int caller) {
        assertThat(launch(transport, EXIT_RANKS, "exit", String.valueOf(caller)))
                .isEqualTo(new Outcome(7, "", ""));
    }

    /** The property {@code exit.repeats} says how many times running on each conduit. The ranks take turns to call. */
    static Stream<Arguments> exits() {
        int repeats = Integer.getInteger("exit.repeats", 2);
        return IntStream.range(0, CONDUITS.size() * repeats)
                .mapToObj(run -> Arguments.of(CONDUITS.get(run / repeats), run % EXIT_RANKS));
    }

    @Tag("slow")
    @TestFactory
    List<DynamicTest> aSilentRankFailsOnlyWhenThePeerTimeOutHasPassed() {
        return new SideBySide()
                .start("a rank that is stopped for 10 s has not failed", CONDUITS, FailureTest::stopARank)
                .start("a cut fails a transfer after the set time", NETWORKS, net -> cutTheNetwork(net, "transfer"))
                .start("a cut fails a rank that only waits", NETWORKS, net -> cutTheNetwork(net, "poll"))
                .tests();
    }

    private static void stopARank(Transport transport) {
        Outcome outcome = Commands.run(gexrun(2, transport, MISHAP, "stop"));

        assertThat(outcome.status()).as(outcome.err()).isZero();
        assertThat(outcome.out()).contains("0: all are here", "1: all are here");
    }

    /** The limit includes the start of the JVMs, so these jobs do not run beside the seven of the peer time-out. */
    @Tag("slow")
    @TestFactory
    List<DynamicTest> aJobThatRunsOutOfTimeShowsWhereEachRankWas() {
        return new SideBySide()
                .start("--timeout", CONDUITS, FailureTest::runOutOfTime)
                .tests();
    }

    private static void runOutOfTime(Transport transport) {
        Outcome outcome = Commands.run(gexrun(2, transport, "--timeout", "20s", MISHAP, "hang"));

        assertThat(outcome.status()).as(outcome.err()).isEqualTo(124);
        assertThat(outcome.err())
                .containsSubsequence(
                        "run out of time",
                        "rank 0 was in",
                        "Mishap.hangInABarrier",
                        "rank 1 was in",
                        "Mishap.hangInAPoll");
    }

    private static void cutTheNetwork(Transport transport, String activity) {
        List<String> isolated = new ArrayList<>(
                List.of("unshare", "--net", "--map-root-user", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh"));
        List<String> probe = new ArrayList<>(isolated);
        probe.addAll(List.of("nft", "list", "tables"));
        assumeTrue(
                System.getProperty("conformance.strict") != null
                        || Commands.run(new ProcessBuilder(probe)).status() == 0,
                "this needs network namespaces, iproute2 and nftables");
        ProcessBuilder job = gexrun(2, transport.with("peer.timeout", "4s"), MISHAP, "cut", activity);
        isolated.addAll(job.command());

        Outcome outcome = Commands.run(job.command(isolated));

        Matcher loss =
                Pattern.compile("0: lost 1 after (\\d+) ms: .*GEX_PEER_TIMEOUT").matcher(outcome.out());
        assertThat(loss.find()).as(outcome.toString()).isTrue();
        assertThat(Long.parseLong(loss.group(1)))
                .as("the set time, and not the default")
                .isBetween(4_000L, 29_999L);
    }

    private static Outcome launch(String transport, int ranks, String... scenario) {
        return Transport.named(transport).launch(ranks, Mishap.class, scenario);
    }
}
