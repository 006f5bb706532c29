package dev.gex.conformance;

import dev.gex.Client;
import dev.gex.Event;
import dev.gex.Gex;
import dev.gex.LocalCompletion;
import dev.gex.Memory;
import dev.gex.MessageKind;
import dev.gex.PeerFailedException;
import dev.gex.ReduceOp;
import dev.gex.Team;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** Jobs in which something goes wrong with rank 1, for {@link FailureTest}. Each rank prints what it saw. */
public final class Mishap {
    static final int VICTIM = 1;

    private static final int LONG_FRAME = 60_000;
    private static final int SIZE = 8 << 20;

    private final Client client;
    private final Team world;
    private final AtomicInteger heard = new AtomicInteger();
    private final AtomicInteger ready = new AtomicInteger();
    private final int count;
    private final int countReady;
    private final Memory memory;

    private Mishap(Client client) {
        this.client = client;
        this.world = client.world();
        this.count = client.endpoint().register(m -> heard.incrementAndGet());
        this.countReady = client.endpoint().register(m -> ready.incrementAndGet());
        client.onPeerFailure(failure -> say("listener heard of " + failure.rank()));
        this.memory = world.attach(SIZE).memory();
    }

    public static void main(String[] args) throws Exception {
        String scenario = args[0];
        if (scenario.equals("start-up")) {
            killDuringStartUp(args[1]);
        } else if (scenario.equals("retry")) {
            catchAndStartAgain(Path.of(args[1]));
        } else if (scenario.equals("return")) {
            new Mishap(Gex.init("MISHAP")).returnWithoutClosing();
        } else {
            try (Client client = Gex.init("MISHAP")) {
                new Mishap(client).play(scenario, args.length > 1 ? args[1] : "");
            }
        }
    }

    private void play(String scenario, String activity) throws Exception {
        switch (scenario) {
            case "kill" -> kill(activity);
            case "survive" -> survive();
            case "late" -> waitForAnAnswerAfterTheDeath();
            case "throw" -> {
                if (world.rank() == VICTIM) {
                    throw new ArithmeticException("the first failure");
                }
                keepDoing(activity);
            }
            case "exit" -> {
                int place = Math.floorMod(world.rank() - Integer.parseInt(activity), world.size());
                if (place == 0) {
                    client.exit(7);
                }
                keepDoing(List.of("flood", "compute", "transfer", "barrier").get(place - 1));
            }
            case "hang" -> {
                if (world.rank() == VICTIM) {
                    hangInAPoll();
                } else {
                    hangInABarrier();
                }
            }
            case "stop" -> stopAndContinue();
            case "cut" -> cutTheNetwork(activity);
            default -> throw new IllegalArgumentException(scenario);
        }
    }

    /** The victim dies instead of calling {@code init} or {@code attach}. */
    private static void killDuringStartUp(String call) throws Exception {
        boolean victim = System.getenv("GEX_RUN_RANK").equals(String.valueOf(VICTIM));
        if (victim && call.equals("init")) {
            toSelf("kill -KILL $0").waitFor();
        }
        try (Client client = Gex.init("MISHAP")) {
            if (victim) {
                toSelf("kill -KILL $0").waitFor();
            }
            client.world().attach(SIZE);
        } catch (PeerFailedException e) {
            System.out.println("blocked call lost " + e.rank());
        }
    }

    /** The other rank closes only when the victim has given up waiting for it, and has caught its own exception. */
    private static void catchAndStartAgain(Path caught) throws Exception {
        try (Client client = Gex.builder().set("close.timeout", "1s").init("MISHAP")) {
            if (client.world().rank() == VICTIM) {
                throw new ArithmeticException("a passing fault");
            }
            while (!Files.exists(caught)) {
                Thread.sleep(20);
            }
        } catch (ArithmeticException e) {
            Files.createFile(caught);
        }
        try (Client client = Gex.init("MISHAP")) {
            System.out.println(
                    "started again with " + client.world().collectives().allReduce(1L, ReduceOp.ADD));
        }
    }

    private void kill(String activity) throws Exception {
        if (world.rank() == VICTIM) {
            client.pollUntil(() -> ready.get() == world.size() - 1);
            // It serves the others until it dies, so that the death comes in the middle of their work.
            toSelf("sleep 0.3; date +'killed at %s%3N'; kill -KILL $0");
            client.pollUntil(() -> false);
        }
        Event pending = world.barrierNb();
        world.am().requestShort(VICTIM, countReady);
        expectLoss("blocked call", () -> keepDoing(activity));
        say("noticed at " + System.currentTimeMillis());
        expectLoss("pending event", pending::await);
        expectLoss("later put", () -> world.rma().put(VICTIM, addressOfVictim(), memory, 0, 8));
        expectLoss("later request", () -> world.am().requestShort(VICTIM, count));
        client.poll();
    }

    private void survive() throws Exception {
        if (world.rank() == VICTIM) {
            client.pollUntil(() -> heard.get() == world.size() - 1);
            // It dies holding one of rank 0's buffers for long frames, with the others' transfers to it unanswered.
            world.am().prepare(MessageKind.MEDIUM, 0, null, LONG_FRAME, LONG_FRAME, 0);
            toSelf("sleep 0.3; kill -KILL $0").waitFor();
        }
        world.am().requestShort(VICTIM, count);
        expectLoss("transfers", () -> {
            world.rma().putNbi(VICTIM, addressOfVictim(), memory, 0, SIZE / 2, LocalCompletion.GROUP);
            world.rma().getNbi(VICTIM, addressOfVictim(), memory, SIZE / 2, SIZE / 2);
        });
        expectLoss("barrier", world::barrier);
        expectLoss("implicit operations", client::awaitNbi);
        client.awaitNbi();
        Team rest = world.shrink();
        rest.am().requestMedium((rest.rank() + 1) % rest.size(), count, memory, 0, LONG_FRAME);
        client.pollUntil(() -> heard.get() == 1);
        say("sum of survivors " + rest.collectives().allReduce((long) world.rank(), ReduceOp.ADD));
    }

    /** Only the listener has heard of the death by the time that the wait begins. */
    private void waitForAnAnswerAfterTheDeath() throws Exception {
        if (world.rank() == VICTIM) {
            client.pollUntil(() -> ready.get() == 1);
            toSelf("kill -KILL $0").waitFor();
        }
        AtomicBoolean dead = new AtomicBoolean();
        client.onPeerFailure(failure -> dead.set(true));
        world.am().requestShort(VICTIM, countReady);
        while (!dead.get()) {
            client.poll();
            Thread.sleep(1);
        }
        expectLoss("first wait", () -> keepDoing("poll"));
        say("second wait gave " + client.pollUntil(() -> false, Duration.ZERO));
    }

    private void returnWithoutClosing() {
        if (world.rank() != VICTIM) {
            keepDoing("barrier");
        }
    }

    private void hangInAPoll() {
        keepDoing("poll");
    }

    private void hangInABarrier() {
        keepDoing("barrier");
    }

    private void stopAndContinue() throws Exception {
        if (world.rank() == VICTIM) {
            toSelf("kill -STOP $0; sleep 10; kill -CONT $0").waitFor();
        } else {
            Thread.sleep(500);
            world.rma().put(VICTIM, addressOfVictim(), memory, 0, SIZE);
        }
        world.barrier();
        say("all are here");
    }

    /** The test runs this in a network namespace of its own. Only the launcher's line is spared. */
    private void cutTheNetwork(String activity) throws Exception {
        if (world.rank() == VICTIM) {
            expectLoss("poll", () -> keepDoing("poll"));
            // If it ended, rank 0 would hear of that from the launcher.
            Thread.sleep(Duration.ofSeconds(60).toMillis());
            return;
        }
        long start = System.nanoTime();
        toSelf("""
                sleep 0.3
                nft "add table inet cut
                    add chain inet cut in { type filter hook input priority 0; policy drop; }
                    add rule inet cut in tcp sport $GEX_RUN_PORT accept
                    add rule inet cut in tcp dport $GEX_RUN_PORT accept"
                """);
        try {
            keepDoing(activity);
        } catch (PeerFailedException e) {
            say("lost %d after %d ms: %s".formatted(e.rank(), (System.nanoTime() - start) / 1_000_000, e.getMessage()));
        }
        client.exit(3);
    }

    private void keepDoing(String activity) {
        while (true) {
            switch (activity) {
                case "barrier" -> world.barrier();
                case "flood" -> world.am().requestShort(VICTIM, count);
                case "transfer" -> world.rma().put(VICTIM, addressOfVictim(), memory, 0, SIZE);
                case "poll" -> client.pollUntil(() -> false);
                default -> Thread.onSpinWait();
            }
        }
    }

    private long addressOfVictim() {
        return world.segmentOf(VICTIM).address();
    }

    private void expectLoss(String what, Runnable action) {
        try {
            action.run();
        } catch (PeerFailedException e) {
            say(what + " lost " + e.rank());
        }
    }

    private void say(String line) {
        System.out.println(world.rank() + ": " + line);
    }

    /** Starts a shell script whose {@code $0} is this process's id. */
    private static Process toSelf(String script) throws IOException {
        return new ProcessBuilder(
                        "sh",
                        "-c",
                        script,
                        String.valueOf(ProcessHandle.current().pid()))
                .inheritIO()
                .start();
    }
}
