package dev.gex.conformance;

import dev.gex.Gex;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs a program with {@link Gex#run}, under the deadline. */
final class ThreadRanks {
    private ThreadRanks() {}

    static void run(int ranks, Map<String, String> settings, byte[] program) {
        Gex.Builder builder = Gex.builder();
        settings.forEach(builder::set);
        FutureTask<Void> job = new FutureTask<>(
                () -> builder.run(ranks, client -> Serialized.read(program, Transport.Program.class)
                        .run(client)),
                null);
        Thread launcher = new Thread(job, "conformance-job");
        launcher.setDaemon(true);
        launcher.start();
        try {
            job.get(Deadline.LIMIT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw (RuntimeException) e.getCause();
        } catch (TimeoutException | InterruptedException e) {
            AssertionError hang = new AssertionError("the job did not end:\n" + Deadline.stacks(), e);
            job.cancel(true);
            throw hang;
        }
    }
}
