package dev.gex.internal.join;

import dev.gex.Generation;
import dev.gex.GexException;
import dev.gex.internal.membership.ControlKind;
import dev.gex.internal.membership.ControlPacket;
import dev.gex.internal.membership.MemberSession;
import dev.gex.internal.membership.Quorum;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.spi.Regrouping;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One client's use of the join channel, for one generation. The JVM is the host's, so nothing here ends it. */
public final class JoinBootstrap extends MemberSession implements Regrouping {
    /** The most ranks in a joined job. With {@link #MAX_ENTRY}, an exchange fits a frame. */
    public static final int MAX_RANKS = 4096;

    private static final int MAX_ENTRY = 15 << 10;
    private static final int MAX_TEXT = 8 << 10;
    private static final long EXIT_SECONDS = 1;

    final Roster roster;

    private final JoinMember member;
    private final boolean isNew;
    private final CountDownLatch exitEchoed = new CountDownLatch(1);
    private volatile List<Integer> waiting = List.of();
    private volatile boolean wanted;
    private volatile boolean staysConnected;

    /** Guarded by this. */
    private @Nullable JoinBootstrap successor;

    JoinBootstrap(JoinMember member, Roster roster, int rank) {
        super(rank, roster.size(), roster.generation());
        this.member = member;
        this.roster = roster;
        this.isNew = roster.seats().get(rank).isNew();
        // A survivor whose new client cannot start tries another generation.
        this.staysConnected = !isNew;
    }

    @Override
    protected void transmit(ControlPacket packet) {
        member.send(packet);
    }

    @Override
    protected boolean isInterruptible() {
        return isNew;
    }

    @Override
    public List<InetAddress> joinedOver() {
        return member.joinedOver();
    }

    @Override
    public List<byte[]> allGather(byte[] mine) {
        if (mine.length > MAX_ENTRY) {
            abort(new GexException("rank %d has %d bytes to exchange, over the join channel's limit of %d"
                    .formatted(rank(), mine.length, MAX_ENTRY)));
        }
        return super.allGather(mine);
    }

    @Override
    @SuppressWarnings("ReturnValueIgnored") // The job ends here with or without the echo.
    public void exit(int status) {
        GexException notice = exitNotice(rank(), status);
        say(ControlPacket.of(ControlKind.EXIT, rank(), status));
        // The JVM may end as soon as this throws, and the notice may have to pass through it.
        try {
            exitEchoed.await(EXIT_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        member.end(notice);
        throw notice;
    }

    @Override
    public void abort(RuntimeException cause) {
        String text = String.valueOf(cause.getMessage());
        send(ControlPacket.of(ControlKind.ABORT, rank(), 0, text.substring(0, Math.min(MAX_TEXT, text.length()))));
        member.end(cause);
    }

    @Override
    public void close() {
        if (!staysConnected || ending() != null) {
            member.close();
        }
    }

    @Override
    public Optional<Regrouping> regrouping() {
        return Optional.of(this);
    }

    @Override
    public Generation generation() {
        return roster.toGeneration();
    }

    @Override
    public List<Integer> waitingRanks() {
        return waiting;
    }

    @Override
    public boolean isWanted() {
        return wanted;
    }

    @Override
    public void announce(Duration timeout) {
        staysConnected = true;
        long millis = timeout.isZero() ? 0 : Math.max(1, timeout.toMillis());
        say(ControlPacket.of(ControlKind.REGROUP, rank(), (int) Math.min(Integer.MAX_VALUE, millis)));
    }

    @Override
    public JoinBootstrap awaitNext() {
        reachLastFence();
        synchronized (this) {
            await(() -> successor != null, false);
            JoinBootstrap next = Objects.requireNonNull(successor);
            // A shutdown hook holds the first client, which must not keep every later one alive.
            successor = null;
            return next;
        }
    }

    @Override
    public void admitNewcomers() {
        if (roster.generation() > 0 && roster.elders().cardinality() < size()) {
            member.coordinator.stage = Quorum.Stage.BOTH;
            allGather(new byte[0]);
        }
        member.coordinator.stage = Quorum.Stage.ALL;
    }

    @Override
    public void settle() {
        staysConnected = false;
    }

    @Override
    public void abandon() {
        member.close();
    }

    @Override
    public void onPacket(ControlPacket packet) {
        switch (packet.kind()) {
            case WAITING -> waiting = List.copyOf(packet.reader().list(SetupMessage.Reader::smallNumber));
            case REGROUP -> wanted = true;
            default -> super.onPacket(packet);
        }
    }

    void reachLastFence() {
        say(ControlPacket.of(ControlKind.FENCE, rank(), Coordinator.LAST_FENCE));
    }

    /** Says whether the process keeps its place in the job when this client closes. */
    boolean staysConnected() {
        return staysConnected;
    }

    synchronized void succeededBy(JoinBootstrap next) {
        successor = next;
        notifyAll();
    }

    void onExit(int caller, int status) {
        exitEchoed.countDown();
        if (caller != rank()) {
            member.station.runUnlocked(() -> {
                jobExiting(status);
                member.end(exitNotice(caller, status));
            });
        }
    }

    private static GexException exitNotice(int caller, int status) {
        return new GexException("rank %d called exit(%d)".formatted(caller, status));
    }
}
