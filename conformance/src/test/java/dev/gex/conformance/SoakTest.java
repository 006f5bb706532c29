package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;

class SoakTest {
    @OnEveryTransport
    void randomOperationsFromSeveralThreadsAgreeWithAModel(Transport transport) {
        transport.run(3, client -> assertThat(Soak.run(client, Duration.ofSeconds(1), 42))
                .isPositive());
    }
}
