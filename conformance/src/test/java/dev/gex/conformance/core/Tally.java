package dev.gex.conformance.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.ActiveMessages;
import dev.gex.Client;
import dev.gex.Memory;
import java.util.concurrent.atomic.AtomicInteger;

/** A handler that checks each payload against the seed in its first argument, and counts the messages. */
final class Tally {
    private final ActiveMessages am;
    private final AtomicInteger count = new AtomicInteger();
    private final int handler;

    Tally(Client client) {
        this.am = client.world().am();
        this.handler = client.endpoint().register(m -> {
            Noise.checkEqual(Noise.bytes(m.arg(0), m.arg(1)), m.payload());
            count.incrementAndGet();
        });
    }

    /** Returns the handler, whose arguments are a seed and the payload's size. */
    int handler() {
        return handler;
    }

    int count() {
        return count.get();
    }

    /** Sends a Medium, and then wipes its source. */
    void send(int rank, int seed, int nbytes) {
        Memory source = Noise.of(seed, nbytes);
        am.requestMedium(rank, handler, source, 0, nbytes, seed, nbytes);
        source.fill(0, nbytes, (byte) 0);
    }

    /** Sends to a rank that does not poll until not even an empty message fits, and returns how many went. */
    int fillQueueTo(int rank) {
        int sent = 0;
        for (int nbytes = am.maxMedium(); nbytes >= 0; nbytes = nbytes == 0 ? -1 : nbytes / 16) {
            while (am.tryRequestMedium(rank, handler, Noise.of(sent, nbytes), 0, nbytes, sent, nbytes)) {
                assertThat(++sent).as("messages taken for an absent rank").isLessThan(100_000);
            }
        }
        return sent;
    }
}
