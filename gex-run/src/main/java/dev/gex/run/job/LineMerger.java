package dev.gex.run.job;

import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Merges the output streams that go to one file or terminal, keeping lines whole. An unfinished line, such as a prompt
 * or a progress bar, is still shown after a delay. Its writer then owns the last line, and other output waits a while
 * for that line to end.
 *
 * <p>It is a state machine that reads no clock: the caller passes in the time, in milliseconds.
 */
final class LineMerger {
    /** How long an unfinished line is held back if it may be a prompt or a progress line. */
    static final long PROMPT_DELAY = 100;

    /** How long any other unfinished line is held back. */
    static final long FRAGMENT_DELAY = 1000;

    /** How long other output waits for the owner of the last line, before a newline is inserted. */
    static final long PATIENCE = 2000;

    /** While more than this many bytes are buffered, output is written without waiting. */
    private static final int MAX_HELD = 16 << 20;

    /** One of a rank's two streams. A negative rank stands for the launcher or a remote shell. */
    record Source(int rank, int descriptor) {}

    /** Where merged output goes. */
    interface Sink {
        void write(Source source, byte[] bytes, int from, int to);
    }

    private static final byte[] NEWLINE = {'\n'};

    private final Sink sink;
    private final Map<Source, Backlog> backlogs = new LinkedHashMap<>();

    /**
     * The sources whose line was ended by an inserted newline. Their own newline is dropped, to avoid an empty line.
     */
    private final Set<Source> interrupted = new HashSet<>();

    private @Nullable Source owner;
    private boolean ownerYields;
    private long held;

    LineMerger(Sink sink) {
        this.sink = sink;
    }

    boolean isEmpty() {
        return backlogs.isEmpty();
    }

    void add(Source source, byte[] bytes, long now) {
        int from = interrupted.remove(source) && bytes[0] == '\n' ? 1 : 0;
        backlogs.computeIfAbsent(source, Backlog::new).append(bytes, from, now);
        advanceTo(now);
    }

    /** Notes that a source will never finish its line. */
    void end(Source source, long now) {
        Backlog backlog = backlogs.get(source);
        if (backlog != null) {
            backlog.ended = true;
        }
        ownerYields |= source.equals(owner);
        advanceTo(now);
    }

    void advanceTo(long now) {
        Backlog own = owner == null ? null : backlogs.get(owner);
        if (own != null) {
            own.show(own.whole > 0 ? own.whole : own.length);
        }
        for (Backlog backlog : backlogs.values()) {
            if (backlog.whole > 0 && mayInterrupt(now - backlog.wholeSince)) {
                backlog.show(backlog.whole);
            }
        }
        for (Backlog backlog : backlogs.values()) {
            if (backlog.whole == 0 && isDue(backlog, now - backlog.restSince)) {
                backlog.show(backlog.length);
            }
        }
        backlogs.values().removeIf(backlog -> backlog.length == 0);
    }

    /** Writes all buffered output. */
    void flush() {
        backlogs.values().forEach(backlog -> backlog.ended = true);
        ownerYields = true;
        advanceTo(Long.MAX_VALUE);
    }

    private boolean mayInterrupt(long waited) {
        return owner == null || ownerYields || waited >= PATIENCE || held > MAX_HELD;
    }

    /** Only rank 0 has input, and so only its unfinished lines can be prompts. */
    private boolean isDue(Backlog backlog, long waited) {
        if (backlog.ended || backlog.length > MAX_HELD) {
            return mayInterrupt(waited);
        }
        if (backlog.isProgress || backlog.source.rank() == 0) {
            return waited >= PROMPT_DELAY && mayInterrupt(waited);
        }
        return waited >= FRAGMENT_DELAY && owner == null;
    }

    /** The output of one source that has not been shown yet: whole lines, followed by the start of another. */
    private final class Backlog {
        final Source source;
        byte[] bytes = {};
        int length;
        int whole;
        long wholeSince;
        long restSince;
        boolean isProgress;
        boolean ended;

        Backlog(Source source) {
            this.source = source;
        }

        void append(byte[] more, int from, long now) {
            int count = more.length - from;
            if (length + count > bytes.length) {
                bytes = Arrays.copyOf(bytes, Math.max(length + count, 2 * length));
            }
            System.arraycopy(more, from, bytes, length, count);
            int rest = length + count;
            boolean hasReturn = false;
            while (rest > length && bytes[rest - 1] != '\n') {
                hasReturn |= bytes[--rest] == '\r';
            }
            boolean endsALine = rest > length;
            if (endsALine || length == whole) {
                restSince = now;
                isProgress = false;
            }
            if (endsALine) {
                wholeSince = whole == 0 ? now : wholeSince;
                whole = rest;
            }
            isProgress |= hasReturn;
            length += count;
            held += count;
        }

        /** Writes either the whole lines or everything. */
        void show(int count) {
            if (count == 0) {
                return;
            }
            boolean continues = source.equals(owner);
            if (owner != null && !continues) {
                sink.write(owner, NEWLINE, 0, 1);
                interrupted.add(owner);
            }
            sink.write(source, bytes, 0, count);
            ownerYields = isProgress || ended || (continues && ownerYields);
            owner = count == whole ? null : source;
            System.arraycopy(bytes, count, bytes, 0, length - count);
            length -= count;
            held -= count;
            whole = 0;
        }
    }
}
