package dev.gex.run;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.Segment;
import dev.gex.Team;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;

/** Jobs of two ranks, in which rank 0 stops the process of rank 1 and prints how it fares. */
public final class Freezes {
    private static final int BIG = 4 << 20;

    /** Most likely enough for the other side to get where it is meant to be. The outcome is the same if it is not. */
    private static final long SETTLE_MILLIS = 300;

    private Freezes() {}

    public static void main(String[] args) throws Exception {
        try (Client client = Gex.init("FREEZE")) {
            long pid = client.world()
                    .collectives()
                    .broadcast(1, ProcessHandle.current().pid());
            switch (args[0]) {
                case "inClose" -> inClose(client.world(), pid);
                case "beforeDestroy" -> beforeDestroy(client.world(), pid);
                default -> inCopy(client, pid);
            }
        }
        System.out.println(System.getenv("GEX_RUN_RANK") + " closed");
    }

    private static void inClose(Team world, long pid) throws Exception {
        if (world.rank() == 0) {
            try {
                world.barrier();
            } catch (GexException otherIsClosing) {
                Thread.sleep(SETTLE_MILLIS);
                signal("STOP", pid);
            }
        }
    }

    private static void beforeDestroy(Team world, long pid) throws Exception {
        Team team = world.split(0, 0).orElseThrow();
        if (world.rank() == 1) {
            signal("STOP", pid);
            Thread.sleep(Long.MAX_VALUE);
        }
        try {
            team.destroy();
        } catch (GexException e) {
            System.out.println(e);
        }
    }

    /** Rank 1 spends nearly all of its time in the kernel's copies, so the stop finds it in one. */
    private static void inCopy(Client client, long pid) throws Exception {
        Team world = client.world();
        AtomicBoolean handled = new AtomicBoolean();
        int handler = client.endpoint().register(message -> handled.set(true));
        Memory mine = Memory.allocate(BIG);
        mine.putLong(0, world.rank());
        Segment segment = client.createSegment(mine);
        client.endpoint().bind(segment);
        world.publish(client.endpoint());
        if (world.rank() == 1) {
            try {
                while (true) {
                    world.rma().put(0, world.segmentOf(0).address(), mine, 0, BIG);
                }
            } catch (GexException | IllegalStateException destroyed) {
                return;
            }
        }
        client.pollUntil(() -> mine.getLongVolatile(0) == 1);
        signal("STOP", pid);
        Thread destroyer = new Thread(segment::destroy);
        destroyer.start();
        Thread.sleep(SETTLE_MILLIS);
        world.am().requestShort(0, handler);
        client.pollUntil(handled::get);
        System.out.println("handled");
        signal("CONT", pid);
        destroyer.join();
    }

    private static void signal(String name, long pid) throws IOException, InterruptedException {
        new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid).start().waitFor();
    }
}
