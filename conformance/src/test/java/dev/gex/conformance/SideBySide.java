package dev.gex.conformance;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.DynamicTest;

/** Runs checks that mostly wait all at once, and reports each as a test of its own. Each needs its own deadline. */
final class SideBySide {
    static final List<String> CONDUITS = List.of("smp", "udp", "ofi");
    static final List<String> NETWORKS = List.of("udp", "ofi");

    /** Starting JVMs keeps every core busy, so each job gets a moment to itself. The longest should come first. */
    private static final long STAGGER_MILLIS = 1000;

    private final List<DynamicTest> tests = new ArrayList<>();

    interface Check {
        void on(Transport transport) throws Exception;
    }

    /** Returns a command that gives gexrun these arguments, for ranks that are cheap to start. */
    static ProcessBuilder gexrun(int ranks, Transport transport, String... arguments) {
        return Commands.gexrun(ranks, transport.settings(), List.of(arguments));
    }

    /** Starts a check on each of the named transports. */
    SideBySide start(String name, List<String> transports, Check check) {
        for (String transport : transports) {
            long delay = STAGGER_MILLIS * tests.size();
            FutureTask<Void> task = new FutureTask<>(() -> {
                Thread.sleep(delay);
                check.on(Transport.named(transport));
                return null;
            });
            new Thread(task, name + " on " + transport).start();
            tests.add(DynamicTest.dynamicTest(name + " on " + transport, () -> {
                try {
                    task.get();
                } catch (ExecutionException e) {
                    throw e.getCause();
                }
            }));
        }
        return this;
    }

    List<DynamicTest> tests() {
        return tests;
    }
}
