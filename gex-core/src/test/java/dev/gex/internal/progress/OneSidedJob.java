package dev.gex.internal.progress;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.scripted.ScriptedNetwork;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;

/** A job in which rank 0 works on rank 1's segment, whose first hundred bytes count up from 0, and rank 1 only waits. */
final class OneSidedJob {
    private OneSidedJob() {}

    interface Origin {
        void run(Client client, long remoteAddress) throws Exception;
    }

    static void run(ScriptedNetwork network, Gex.Builder builder, Origin origin) {
        CountDownLatch ready = new CountDownLatch(2);
        CountDownLatch done = new CountDownLatch(1);
        network.run(builder.set("use.shm", "no"), client -> {
            Memory mine = client.world().attach(1 << 20).memory();
            IntStream.range(0, 100).forEach(at -> mine.putByte(at, (byte) at));
            client.world().quiesce();
            ready.countDown();
            ready.await();
            if (client.world().rank() == 0) {
                origin.run(client, client.world().segmentOf(1).address());
                done.countDown();
            }
            done.await();
        });
    }
}
