package dev.gex.internal.membership;

import dev.gex.CollectiveTimeoutException;
import dev.gex.GexException;
import dev.gex.PeerFailedException;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.Failures;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One client's side of its {@link Membership}. A subclass carries the packets. The monitor guards all that changes, and is
 * never held while a packet is transmitted.
 */
public abstract class MemberSession implements Bootstrap {
    private final int rank;
    private final int size;
    private final int session;

    /** What this rank has heard of those that are gone or retiring, in order. */
    private final List<ControlPacket> heard = new ArrayList<>();

    /** What this rank has said that a new coordinator must hear again. */
    private final List<ControlPacket> said = new ArrayList<>();

    private final BitSet leaving = new BitSet();
    private @Nullable Failures failures;
    private @Nullable RuntimeException ending;
    private byte @Nullable [] gathered;
    private int fences;
    private int released;
    private boolean anyVote;
    private boolean mayLeave;
    private boolean abandonsFirstFence;
    private boolean detached;

    protected MemberSession(int rank, int size, int session) {
        this.rank = rank;
        this.size = size;
        this.session = session;
    }

    /** Passes a packet to the membership. Does not wait for an answer. */
    protected abstract void transmit(ControlPacket packet);

    /** Says whether an interrupt ends a gather. If not it is postponed, so that this rank stays in step with the others. */
    protected boolean isInterruptible() {
        return false;
    }

    @Override
    public final int rank() {
        return rank;
    }

    @Override
    public final int size() {
        return size;
    }

    @Override
    public List<byte[]> allGather(byte[] mine) {
        send(ControlPacket.of(ControlKind.GATHER, rank, 0, mine));
        synchronized (this) {
            await(() -> gathered != null || !removals().isEmpty(), isInterruptible());
            if (gathered == null) {
                ControlPacket first = removals().get(0);
                throw new PeerFailedException(
                        first.number(), "rank %d: Gex.init: rank %d %s".formatted(rank, first.number(), first.text(0)));
            }
            List<byte[]> all = SetupMessage.unpack(gathered);
            gathered = null;
            return all;
        }
    }

    @Override
    public boolean fenceAny(boolean mine) {
        int number;
        synchronized (this) {
            number = ++fences;
        }
        say(Membership.fence(rank, number, mine));
        synchronized (this) {
            await(() -> released >= number || detached || (number == 1 && abandonsFirstFence), false);
            return released >= number && anyVote;
        }
    }

    @Override
    public boolean announcesLeaving() {
        return true;
    }

    @Override
    public boolean announceLeaving(boolean unlessAllClose) {
        say(ControlPacket.of(ControlKind.LEAVING, rank, unlessAllClose ? 1 : 0));
        synchronized (this) {
            await(() -> mayLeave || released > 0 || detached, false);
            fences = released;
            return released == 0;
        }
    }

    @Override
    public synchronized void abandonFirstFence() {
        abandonsFirstFence = true;
        notifyAll();
    }

    @Override
    public void leave() {
        // Messages may have been lost with a link, and then one of its ends must hear so.
        await(
                () -> detached
                        || said.stream()
                                .allMatch(
                                        packet -> packet.kind() != ControlKind.UNREACHABLE || isGone(packet.number())),
                false);
        say(ControlPacket.of(ControlKind.FAILED, rank, rank, Failures.LEFT));
        detach();
    }

    @Override
    public void reportTo(Failures listener) {
        int[] early;
        synchronized (this) {
            failures = listener;
            removals().forEach(this::report);
            if (ending != null) {
                listener.jobFailed(ending);
            }
            early = leaving.stream().toArray();
        }
        for (int leaver : early) {
            onLeaving(leaver);
        }
    }

    @Override
    public boolean reportUnreachable(int peer, String reason) {
        say(ControlPacket.of(ControlKind.UNREACHABLE, rank, peer, reason));
        return true;
    }

    @Override
    public boolean reportStopped(int peer, String reason) {
        say(ControlPacket.of(ControlKind.STOPPED, rank, peer, reason));
        return true;
    }

    /** Takes a packet from the membership. Never blocks. */
    public void onPacket(ControlPacket packet) {
        if (packet.kind() == ControlKind.PING) {
            if (packet.number() == rank || packet.number() < 0) {
                send(ControlPacket.of(ControlKind.PONG, rank, packet.number()));
            }
        } else if (packet.kind() == ControlKind.LEAVING) {
            onLeaving(packet.number());
        } else {
            record(packet);
        }
    }

    /**
     * Returns what a new coordinator must hear from this rank: who is gone, then whom it has {@code lost} itself, and last, so
     * that no fence is released without word of those, what it is still waiting for.
     */
    public final synchronized List<ControlPacket> recap(Collection<ControlPacket> lost) {
        return Stream.of(heard, lost, said)
                .flatMap(Collection::stream)
                .map(packet -> packet.from(rank).inSession(session))
                .toList();
    }

    public final synchronized boolean isGone(int other) {
        return heard.stream().anyMatch(packet -> packet.kind().isRemoval() && packet.number() == other);
    }

    /** Returns what this rank has heard of those that are gone, in order. */
    public final synchronized List<ControlPacket> removals() {
        return heard.stream().filter(packet -> packet.kind().isRemoval()).toList();
    }

    /** Returns why this rank's part in the job has ended early, or null if it has not. */
    public final synchronized @Nullable RuntimeException ending() {
        return ending;
    }

    /** Ends this rank's part in the job, unless it has ended already. */
    public final synchronized void end(RuntimeException cause) {
        if (ending == null) {
            ending = cause;
            if (failures != null) {
                failures.jobFailed(cause);
            }
            notifyAll();
        }
    }

    /** Makes fences return at once, so that this rank can close its client even if the others never do. */
    public final synchronized void detach() {
        detached = true;
        notifyAll();
    }

    /** Runs the users' listeners for another rank's {@code exit}, so the caller must hold no lock. */
    public final void jobExiting(int status) {
        Failures listener;
        synchronized (this) {
            listener = failures;
        }
        if (listener != null) {
            listener.jobExiting(status);
        }
    }

    protected final void send(ControlPacket packet) {
        transmit(packet.inSession(session));
    }

    /** Sends a packet, and keeps it for the {@link #recap}. */
    protected final void say(ControlPacket packet) {
        synchronized (this) {
            said.add(packet);
        }
        send(packet);
    }

    /** Waits for a condition that {@link #onPacket} or a subclass changes under the monitor. Throws if the job has ended. */
    protected final synchronized void await(BooleanSupplier condition, boolean interruptible) {
        boolean interrupted = false;
        try {
            while (!condition.getAsBoolean()) {
                if (ending != null) {
                    throw new GexException(
                            "rank %d: the job has ended: %s".formatted(rank, ending.getMessage()), ending);
                }
                try {
                    wait();
                } catch (InterruptedException e) {
                    interrupted = true;
                    if (interruptible) {
                        throw new GexException("rank %d: Gex.init: interrupted".formatted(rank), e);
                    }
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void onLeaving(int leaver) {
        Failures listener;
        synchronized (this) {
            leaving.set(leaver);
            listener = failures;
        }
        Runnable letGo = () -> send(ControlPacket.of(ControlKind.LET_GO, rank, leaver));
        if (leaver == rank) {
            letGo.run();
        } else if (listener != null) {
            listener.peerLeaving(leaver, letGo);
        }
    }

    private synchronized void record(ControlPacket packet) {
        switch (packet.kind()) {
            case GATHER -> gathered = packet.parts().get(0);
            case FENCE -> {
                if (packet.number() > released) {
                    released = packet.number();
                    anyVote = !packet.parts().isEmpty();
                }
            }
            case LET_GO -> mayLeave |= packet.number() == rank;
            case FAILED, EVICTED, MISSING, DIED, RETIRING -> {
                // Each new coordinator repeats what it has been told.
                if (heard.stream().noneMatch(old -> old.kind() == packet.kind() && old.number() == packet.number())) {
                    heard.add(packet);
                    report(packet);
                }
            }
            case ABORT -> end(new GexException(packet.text(0)));
            case OVERDUE ->
                end(new CollectiveTimeoutException(
                        packet.reader().list(SetupMessage.Reader::smallNumber), packet.text(1)));
            default -> throw new IllegalStateException("a rank cannot handle " + packet.kind());
        }
        notifyAll();
    }

    /** A rank that has failed or left by its own doing knows that already. Of another, the client hears only the verdict. */
    private void report(ControlPacket news) {
        boolean isOwn = news.number() == rank;
        ControlKind kind = news.kind();
        if (!kind.isRemoval() || (isOwn ? kind == ControlKind.FAILED : kind.needsQuorum())) {
            return;
        }
        if (failures != null) {
            failures.peerFailed(news.number(), news.text(0));
        }
        if (isOwn) {
            end(new GexException("this rank has been voted out of the job: it " + news.text(0)));
        }
    }
}
