package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Real processes that die, stop, throw or exit. */
class FailureTest {
    @ParameterizedTest
    @CsvSource({"smp,flood", "udp,transfer", "ofi,barrier"})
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
    void aKilledRankIsNoticedWhateverTheOthersAreDoing(String transport, String activity) {
        aKilledRankFailsEverythingThatDependsOnIt(transport, activity);
    }

    @ParameterizedTest
    @ValueSource(strings = {"smp", "udp", "ofi"})
    void aRankKilledDuringStartUpFailsTheOthersInit(String transport) {
        Outcome outcome = launch(transport, 2, "kill", "start-up");

        assertThat(outcome.status()).isNotZero();
        assertThat(outcome.out()).contains("blocked call lost 1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"smp", "smp-tight", "udp", "ofi"})
    void withKeepGoingTheSurvivorsTalkAndFormATeam(String transport) {
        Outcome outcome = Commands.run(Commands.gexrun(
                3, Transport.named(transport).settings(), List.of("--keep-going", Mishap.class.getName(), "survive")));

        assertThat(outcome.out()).as(outcome.err()).contains("0: sum of survivors 2", "2: sum of survivors 2");
        assertThat(outcome.err()).doesNotContain("Exception");
    }

    @ParameterizedTest
    @CsvSource({"smp,barrier", "smp,poll"})
    void aRankThatThrowsEndsTheJobAndItsExceptionComesFirst(String transport, String activity) {
        Outcome outcome = launch(transport, 2, "throw", activity);

        assertThat(outcome.status()).isNotZero();
        assertThat(outcome.err()).contains("rank 1");
        assertThat(outcome.err()
                        .lines()
                        .filter(line -> line.contains("Exception"))
                        .findFirst())
                .hasValueSatisfying(line -> assertThat(line).contains("the first failure"));
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"udp,barrier", "udp,poll", "ofi,barrier", "ofi,poll"})
    void aRankThatThrowsEndsTheJobOnANetworkToo(String transport, String activity) {
        aRankThatThrowsEndsTheJobAndItsExceptionComesFirst(transport, activity);
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"smp", "udp", "ofi"})
    void aRankThatReturnsWithoutClosingEndsTheJob(String transport) {
        Outcome outcome = launch(transport, 2, "return");

        assertThat(outcome.status()).isNotZero();
        assertThat(outcome.err()).contains("rank 1", "clos");
    }

    /** The property {@code exit.repeats} says how many times running. */
    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"smp", "udp", "ofi"})
    void exitGivesItsStatusAndNoNoiseWhateverTheOthersAreDoing(String transport) {
        for (int i = Integer.getInteger("exit.repeats", 2); i > 0; i--) {
            assertThat(launch(transport, 5, "exit")).isEqualTo(new Outcome(7, "", ""));
        }
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"smp", "udp", "ofi"})
    void aRankThatIsStoppedForTenSecondsHasNotFailed(String transport) {
        Outcome outcome = launch(transport, 2, "stop");

        assertThat(outcome.status()).as(outcome.err()).isZero();
        assertThat(outcome.out()).contains("0: all are here", "1: all are here");
    }

    @Tag("slow")
    @ParameterizedTest
    @ValueSource(strings = {"udp", "ofi"})
    void aCutNetworkFailsThePeerAfterTheSetTime(String transport) {
        List<String> isolated = new ArrayList<>(
                List.of("unshare", "--net", "--map-root-user", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh"));
        List<String> probe = new ArrayList<>(isolated);
        probe.addAll(List.of("nft", "list", "tables"));
        assumeTrue(
                System.getProperty("conformance.strict") != null
                        || Commands.run(new ProcessBuilder(probe)).status() == 0,
                "this needs network namespaces, iproute2 and nftables");
        ProcessBuilder job = Commands.gexrun(
                2,
                Transport.named(transport).with("peer.timeout", "3s").settings(),
                List.of(Mishap.class.getName(), "cut"));
        isolated.addAll(job.command());

        assertThat(Commands.run(job.command(isolated)).out()).contains("0: blocked call lost 1");
    }

    private static Outcome launch(String transport, int ranks, String... scenario) {
        return Transport.named(transport).launch(ranks, Mishap.class, scenario);
    }
}
