package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Client;
import java.util.concurrent.atomic.AtomicIntegerArray;

/** Round trips whose every byte is checked on both sides. Each slot serves one thread at a time. */
final class Echoes {
    private final Client client;
    private final AtomicIntegerArray answers;
    private final int ping;

    /** Registers the handlers. The caller sees to it that no rank sends before all have done so. */
    Echoes(Client client, int slots) {
        this.client = client;
        this.answers = new AtomicIntegerArray(slots);
        int pong = client.endpoint().register(m -> {
            Noise.check(m.arg(1), m.payload(), 0, m.arg(2));
            answers.incrementAndGet(m.arg(0));
        });
        this.ping = client.endpoint().register(m -> {
            Noise.check(m.arg(1), m.payload(), 0, m.arg(2));
            m.replyMedium(pong, m.payload(), 0, m.arg(2), m.arg(0), m.arg(1), m.arg(2));
        });
    }

    void roundTrip(int rank, int slot, int seed, int nbytes) {
        int before = answers.get(slot);
        client.world().am().requestMedium(rank, ping, Noise.of(seed, nbytes), 0, nbytes, slot, seed, nbytes);
        client.pollUntil(() -> answers.get(slot) != before);
        assertThat(answers.get(slot)).as("answers in slot %d", slot).isEqualTo(before + 1);
    }
}
