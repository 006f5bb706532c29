package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Tag;

@Tag("ci")
class SoakTest {
    @OnEveryTransport
    void randomOperationsFromSeveralThreadsAgreeWithAModel(Transport transport) {
        transport.run(3, client -> assertThat(Soak.run(client, Duration.ofSeconds(1), 42, false))
                .isPositive());
    }

    @Tag("slow")
    @OnEveryTransport
    void soDoCrowdsAbsentRequestersAndSleepingRanks(Transport transport) {
        transport.run(3, client -> assertThat(Soak.run(client, Duration.ofSeconds(3), 42, true))
                .isPositive());
    }
}
