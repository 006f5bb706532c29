package dev.gex.internal.progress;

import dev.gex.internal.memory.Cgroups;
import dev.gex.spi.SharedMemory.Processes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntPredicate;
import org.agrona.concurrent.Agent;

/**
 * Reports a neighbour whose process has been stopped for the peer time-out. Shared memory has no acknowledgements that
 * could time out, so this asks the kernel instead. A rank that computes or collects garbage is never reported.
 *
 * <p>The ranks of a neighbourhood form a ring, and each checks its successors up to the first one that runs. So while
 * all is well, a rank reads one file for each check.
 */
public final class NeighbourWatch implements Agent {
    private static final int CHECKS_PER_TIMEOUT = 8;
    private static final long SHORTEST_INTERVAL_NANOS = 10_000_000;

    // Indices among the fields of /proc/PID/stat that follow the command's name.
    private static final int STATE = 0;
    private static final int USER_TIME = 11;
    private static final int SYSTEM_TIME = 12;

    private final ClientState clientState;
    private final List<Neighbour> ring;
    private final long timeout;
    private final long interval;

    /** Another process that shares memory with this one. */
    public static final class Neighbour {
        private final int rank;
        private final Path process;
        private final Path stat;

        /** The processor time that it had used if the last check found it stopped, and otherwise empty. */
        private String stoppedAt = "";

        private long stoppedNanos;

        /** Describes a job rank, whose process has the given folder under {@code /proc}. */
        public Neighbour(int rank, Path process) {
            this.rank = rank;
            this.process = process;
            this.stat = process.resolve("stat");
        }

        private long pid() {
            return Long.parseLong(String.valueOf(process.getFileName()));
        }
    }

    NeighbourWatch(ClientState clientState, List<Neighbour> ring, Duration timeout) {
        this.clientState = clientState;
        this.ring = ring;
        this.timeout = timeout.toNanos();
        this.interval = Math.max(SHORTEST_INTERVAL_NANOS, this.timeout / CHECKS_PER_TIMEOUT);
    }

    /** Watches the neighbours, which are listed from this rank's successor on, until the engine stops. */
    public static void start(ProgressEngine engine, BackgroundThreads threads, List<Neighbour> ring, Duration timeout) {
        if (!ring.isEmpty() && !timeout.isZero()) {
            BackgroundThreads.Handle thread = threads.start(new NeighbourWatch(engine.state(), ring, timeout));
            engine.onStop(() -> thread.stop(thread::unpark));
        }
    }

    /** Returns a test of whether a job rank is among the neighbours, and its process has ended. */
    public static IntPredicate endedAmong(List<Neighbour> ring, Processes processes) {
        return rank -> ring.stream().anyMatch(other -> other.rank == rank && !processes.isRunning(other.pid()));
    }

    @Override
    public int doWork() {
        long before = System.nanoTime();
        LockSupport.parkNanos(this, interval);
        check(System.nanoTime() - before);
        return 0;
    }

    @Override
    public String roleName() {
        return "watch";
    }

    /** Checks the neighbours once, {@code elapsed} nanoseconds after the last time. */
    void check(long elapsed) {
        for (Neighbour neighbour : ring) {
            if (clientState.hasFailed(neighbour.rank)) {
                continue;
            }
            String stoppedAt = processorTimeIfStopped(neighbour.stat);
            boolean stillStopped = !stoppedAt.isEmpty() && stoppedAt.equals(neighbour.stoppedAt);
            neighbour.stoppedAt = stoppedAt;
            // If this process was stopped too, that time does not count, so that a whole job can be suspended.
            neighbour.stoppedNanos = stillStopped ? neighbour.stoppedNanos + Math.min(elapsed, interval) : 0;
            if (stoppedAt.isEmpty()) {
                return;
            }
            if (neighbour.stoppedNanos >= timeout) {
                clientState.peerStopped(
                        neighbour.rank, "has been stopped for %d ms (GEX_PEER_TIMEOUT)".formatted(timeout / 1_000_000));
            }
        }
    }

    /** Returns the empty string if the process runs, is held by a debugger, or cannot be looked at. */
    private static String processorTimeIfStopped(Path stat) {
        String line = Cgroups.field(stat, "");
        String[] fields = line.substring(line.lastIndexOf(')') + 1).strip().split(" ", -1);
        return fields.length > SYSTEM_TIME && fields[STATE].equals("T")
                ? fields[USER_TIME] + " " + fields[SYSTEM_TIME]
                : "";
    }
}
