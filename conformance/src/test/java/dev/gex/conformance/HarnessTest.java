package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.GexException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The suite is worth nothing unless the harness can fail. */
class HarnessTest {
    @ParameterizedTest
    @ValueSource(strings = {"threads", "smp"})
    void aFailureOnOneRankFailsTheRunWhileTheOthersWait(String name) {
        Transport transport = Transport.named(name);
        assertThatThrownBy(() -> transport.run(2, client -> {
                    assertThat(client.world().rank()).as("the rank").isZero();
                    client.world().barrier();
                }))
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("the rank");
    }

    @Test
    void aProcessThatDiesFailsTheRun() {
        Transport transport = Transport.named("smp");
        assertThatThrownBy(() -> transport.run(1, client -> Runtime.getRuntime().halt(3)))
                .isInstanceOf(GexException.class);
    }

    @OnEveryTransport
    void ranksAreWhatTheTransportSaysAndEachHasItsOwnCopyOfTheProgram(Transport transport) {
        int[] captured = {7};
        long tester = ProcessHandle.current().pid();
        boolean processes = transport.isProcesses();
        int sharing = transport.settings().containsKey("use.shm")
                ? 1
                : Integer.parseInt(transport.settings().getOrDefault("neighbourhood.size", "3"));
        transport.run(3, client -> {
            captured[0]++;
            client.world().barrier();
            assertThat(captured).containsExactly(8);
            assertThat(ProcessHandle.current().pid() != tester).isEqualTo(processes);
            assertThat(client.neighbourhood().count()).isEqualTo((3 + sharing - 1) / sharing);
        });
    }
}
