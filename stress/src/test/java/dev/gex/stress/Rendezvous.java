package dev.gex.stress;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** Starts two actors together, give or take a random moment. Otherwise the quicker would run ahead of every race. */
final class Rendezvous {
    private final AtomicInteger arrived = new AtomicInteger();

    void meet() {
        arrived.incrementAndGet();
        while (arrived.get() < 2) {
            Thread.onSpinWait();
        }
        ThreadLocalRandom random = ThreadLocalRandom.current();
        for (int spins = random.nextInt(1 << random.nextInt(7)); spins > 0; spins--) {
            Thread.onSpinWait();
        }
    }
}
