package dev.gex.scripted;

import dev.gex.spi.FrameBatch;
import dev.gex.spi.Lane;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;

/** One direction between two ranks of a {@link ScriptedNetwork}. Until told otherwise it is prompt and keeps order. */
public final class ScriptedLink {
    private final ScriptedNetwork network;
    private final SplittableRandom random;
    private final List<Frame> travelling = new ArrayList<>();
    private final Set<Lane> refused = EnumSet.noneOf(Lane.class);
    private final Set<Lane> held = EnumSet.noneOf(Lane.class);
    private final Map<Lane, Long> committed = new EnumMap<>(Lane.class);

    /** The bytes that have been committed and that the target has not released. */
    private final Map<Lane, Long> charged = new EnumMap<>(Lane.class);

    private long window = 256 << 10;
    private double refusalChance;
    private long longestDelay;
    private boolean reordering;
    private boolean dropping;
    private boolean hasLost;

    /** Whether a claim has failed since the sender last heard of room, and whether it is now to hear of some. */
    private boolean roomWanted;

    private boolean roomReturned;

    /** A frame on its way, which may arrive from the time {@code due} on. */
    static final class Frame {
        final Lane lane;
        final byte[] bytes;
        final long due;

        private Frame(Lane lane, byte[] bytes, long due) {
            this.lane = lane;
            this.bytes = bytes;
            this.due = due;
        }
    }

    ScriptedLink(ScriptedNetwork network, SplittableRandom random) {
        this.network = network;
        this.random = random;
    }

    /** Says "full" on a lane while so many of its bytes are unreleased. With 1, a lane holds one frame. */
    public ScriptedLink window(long nbytes) {
        return change(() -> window = nbytes);
    }

    /** Says "full" on these lanes until {@link #resume}. */
    public ScriptedLink refuse(Lane... lanes) {
        return change(() -> refused.addAll(List.of(lanes)));
    }

    /** Says "full" to this share of the claims for which there is room. */
    public ScriptedLink refuseAtRandom(double chance) {
        return change(() -> refusalChance = chance);
    }

    /** Keeps the frames of these lanes on their way until {@link #resume}. */
    public ScriptedLink hold(Lane... lanes) {
        return change(() -> held.addAll(List.of(lanes)));
    }

    /** Ends {@link #refuse} and {@link #hold}. */
    public ScriptedLink resume() {
        return change(() -> {
            refused.clear();
            held.clear();
        });
    }

    /** Delays each frame by a random time, so that a later one may overtake it. */
    public ScriptedLink delayUpTo(Duration longest) {
        return change(() -> longestDelay = longest.toNanos());
    }

    /** Puts each frame at a random place among those that are on their way. */
    public ScriptedLink reorder() {
        return change(() -> reordering = true);
    }

    /** Loses the frames on their way, and all later ones. Nobody is told until {@link ScriptedNetwork#reportUnreachable}. */
    public ScriptedLink drop() {
        return change(() -> {
            dropping = true;
            hasLost |= !travelling.isEmpty();
            travelling.clear();
        });
    }

    /** Returns how many frames have been committed on a lane. */
    public long frames(Lane lane) {
        synchronized (network) {
            return committed.getOrDefault(lane, 0L);
        }
    }

    // The conduits call the rest under the network's monitor.

    boolean admits(Lane lane) {
        if (refused.contains(lane) || charged.getOrDefault(lane, 0L) >= window) {
            roomWanted = true;
            return false;
        }
        if (refusalChance > 0 && random.nextDouble() < refusalChance) {
            roomWanted = true;
            announceRoom();
            return false;
        }
        return true;
    }

    void send(Lane lane, byte[] bytes) {
        committed.merge(lane, 1L, Long::sum);
        charged.merge(lane, (long) FrameBatch.spaceFor(bytes.length), Long::sum);
        hasLost |= dropping;
        if (!dropping) {
            int place = reordering ? random.nextInt(travelling.size() + 1) : travelling.size();
            travelling.add(place, new Frame(lane, bytes, System.nanoTime() + random.nextLong(longestDelay + 1)));
            network.notifyAll();
        }
    }

    /** Takes the frames of a lane that are due, as many as fit in one batch. */
    List<Frame> arrive(Lane lane, long now) {
        List<Frame> due = new ArrayList<>();
        int used = 0;
        for (Iterator<Frame> frames = travelling.iterator(); frames.hasNext() && !held.contains(lane); ) {
            Frame frame = frames.next();
            if (frame.lane == lane && now - frame.due >= 0) {
                used += FrameBatch.spaceFor(frame.bytes.length);
                if (used > FrameBatch.LONGEST) {
                    break;
                }
                due.add(frame);
                frames.remove();
            }
        }
        return due;
    }

    long nanosUntilArrival(long now) {
        return travelling.stream()
                .filter(frame -> !held.contains(frame.lane))
                .mapToLong(frame -> Math.max(0, frame.due - now))
                .min()
                .orElse(Long.MAX_VALUE);
    }

    void refund(Lane lane, long nbytes) {
        charged.merge(lane, -nbytes, Long::sum);
        announceRoom();
    }

    boolean hasNewsOfRoom() {
        return roomReturned;
    }

    boolean takeNewsOfRoom() {
        boolean news = roomReturned;
        roomReturned = false;
        return news;
    }

    boolean isFlushed() {
        return travelling.isEmpty() && !hasLost;
    }

    private void announceRoom() {
        roomReturned |= roomWanted;
        roomWanted = false;
        network.notifyAll();
    }

    private ScriptedLink change(Runnable change) {
        synchronized (network) {
            change.run();
            announceRoom();
        }
        return this;
    }
}
