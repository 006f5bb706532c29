import dev.gex.*;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Each rank puts its number into the next rank's segment, and sends that rank a request which it answers.
 *
 * <pre>bin/gexrun -n 4 examples/Ring.java</pre>
 */
public class Ring {
    public static void main(String[] args) {
        Gex.runRank("RING", client -> {
            Team world = client.world();
            int next = (world.rank() + 1) % world.size();

            AtomicLong answer = new AtomicLong();
            int pong = client.endpoint().register(m -> answer.set(m.arg(0)));
            int ping = client.endpoint().register(m -> m.replyShort(pong, m.arg(0) + 1));
            Segment mine = world.attach(1 << 20);

            long there = world.segmentOf(next).address();
            Event put = world.rma().putNb(next, there, Memory.of(new long[] {world.rank()}), 0, 8);
            world.am().requestShort(next, ping, 41);
            put.await();
            client.pollUntil(() -> answer.get() == 42);
            world.barrier();
            System.out.println(world.rank() + " heard from " + mine.memory().getLong(0));
        });
    }
}
