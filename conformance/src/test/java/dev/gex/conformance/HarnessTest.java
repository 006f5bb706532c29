package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** The suite is worth nothing unless the harness can fail. */
class HarnessTest {
    @OnEveryTransport
    void aFailureOnOneRankFailsTheRunWhileTheOthersWait(Transport transport) {
        assertThatThrownBy(() -> transport.run(3, client -> {
                    assertThat(client.world().rank()).as("the rank").isLessThan(2);
                    client.world().barrier();
                }))
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("the rank");
    }

    @OnEveryTransport
    void everyRankHasItsOwnCopyOfWhatTheProgramCaptures(Transport transport) {
        int[] captured = {7};
        transport.run(3, client -> {
            captured[0]++;
            client.world().barrier();
            assertThat(captured).containsExactly(8);
        });
    }
}
