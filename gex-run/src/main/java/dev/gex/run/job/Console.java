package dev.gex.run.job;

import dev.gex.run.job.LineMerger.Source;
import dev.gex.run.protocol.Daemons;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.IntConsumer;

/** The job's standard output and error. One lock covers both, since they often go to the same file or terminal. */
final class Console {
    private static final Source LAUNCHER = new Source(Integer.MIN_VALUE, 2);
    private static final int TICK_MILLIS = 25;

    private final List<StandardStream> streams = List.of(new StandardStream(1), new StandardStream(2));
    private final List<LineMerger> mergers;
    private final boolean tags;
    private final IntConsumer onFailure;

    /** The last byte written to each stream, which determines whether the next needs a rank tag. */
    private final byte[] last = {'\n', '\n'};

    /**
     * The time in milliseconds. It advances only on ticks, so it stands still while a slow reader blocks the output.
     */
    private long now;

    private int failureStatus;

    /** Makes a console that calls {@code onFailure} once, with the job's status, if it cannot write. */
    Console(boolean tags, IntConsumer onFailure) {
        this.tags = tags;
        this.onFailure = onFailure;
        LineMerger out = new LineMerger(this::show);
        this.mergers = List.of(out, StandardStream.areJoined() ? out : new LineMerger(this::show));
    }

    void start() {
        Daemons.start("gexrun-console", () -> {
            while (true) {
                awaitBacklog();
                Thread.sleep(TICK_MILLIS);
                tick();
            }
        });
    }

    /** Writes to the descriptor 1 or 2. */
    synchronized void write(int rank, int descriptor, byte[] bytes) {
        LineMerger merger = mergers.get(descriptor - 1);
        merger.add(new Source(rank, descriptor), bytes, now);
        if (!merger.isEmpty()) {
            notifyAll();
        }
    }

    /** Notes that a rank has no more to write. */
    synchronized void end(int rank) {
        mergers.get(0).end(new Source(rank, 1), now);
        mergers.get(1).end(new Source(rank, 2), now);
    }

    synchronized void say(String message) {
        write(LAUNCHER.rank(), 2, ("gexrun: " + message.stripTrailing() + "\n").getBytes(Charset.defaultCharset()));
    }

    /** Writes all buffered output. */
    synchronized void flush() {
        mergers.forEach(LineMerger::flush);
    }

    /** Flushes the output, and reports the cause if any was lost. Returns the exit status for that loss, or 0. */
    synchronized int close() {
        flush();
        for (StandardStream stream : streams) {
            if (stream.failure() != null) {
                int open = streams.get(1).failure() == null ? 1 : 0;
                streams.get(open).print((last[open] == '\n' ? "" : "\n") + "gexrun: " + stream.failure() + "\n");
            }
        }
        return failureStatus;
    }

    private synchronized void awaitBacklog() throws InterruptedException {
        while (mergers.stream().allMatch(LineMerger::isEmpty)) {
            wait();
        }
    }

    private synchronized void tick() {
        now += TICK_MILLIS;
        mergers.forEach(merger -> merger.advanceTo(now));
    }

    private void show(Source source, byte[] bytes, int from, int to) {
        int index = source.descriptor() - 1;
        StandardStream stream = streams.get(index);
        int written = from;
        if (tags && source.rank() >= 0) {
            byte[] tag = ("[" + source.rank() + "] ").getBytes(StandardCharsets.US_ASCII);
            for (int i = from; i < to; i++) {
                if (startsALine(i == from ? last[index] : bytes[i - 1], bytes[i])) {
                    stream.write(bytes, written, i);
                    stream.write(tag, 0, tag.length);
                    written = i;
                }
            }
        }
        stream.write(bytes, written, to);
        stream.flush();
        last[index] = bytes[to - 1];
        if (stream.failure() != null && failureStatus == 0) {
            failureStatus = stream.failureStatus();
            onFailure.accept(failureStatus);
        }
    }

    /** Text after a carriage return overwrites the tag, and so needs it again. */
    private static boolean startsALine(byte previous, byte next) {
        return previous == '\n' || (previous == '\r' && next != '\r' && next != '\n');
    }
}
