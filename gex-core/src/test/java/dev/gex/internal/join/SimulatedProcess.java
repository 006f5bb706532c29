package dev.gex.internal.join;

import dev.gex.internal.membership.ControlKind;
import dev.gex.internal.membership.ControlPacket;
import dev.gex.internal.membership.Quorum;
import dev.gex.spi.Failures;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/** A real {@link JoinMember} and {@link Coordinator}, under a service that admits all newcomers. No step blocks. */
final class SimulatedProcess implements Station {
    static final Duration TIMEOUT = Duration.ofSeconds(2);

    enum State {
        OUTSIDE,
        STARTING,
        ADMITTING,
        SERVING,
        REGROUPING,
        LEAVING,
        OUT,
        DEAD
    }

    final int id;
    final int joinRank;
    final InetAddress address;

    /** The processes that this one's clients have gone on without. */
    final Set<Integer> dropped = new HashSet<>();

    JoinMember member;
    State state = State.OUTSIDE;
    boolean isListening;
    boolean isStopped;
    boolean wasStopped;
    JoinBootstrap session;

    private final SimulatedNetwork network;
    private final int host;
    private final int size;
    private SimulatedNetwork.End request;
    private int attempts;
    private boolean gathered;
    private boolean isLetGo;

    SimulatedProcess(SimulatedNetwork network, int joinRank, int size, int host) {
        this.network = network;
        this.id = network.processes.size();
        this.joinRank = joinRank;
        this.size = size;
        this.host = host;
        try {
            this.address = InetAddress.getByAddress(new byte[] {(byte) 192, 0, 2, (byte) id});
        } catch (UnknownHostException e) {
            throw new UncheckedIOException(e);
        }
        network.processes.add(this);
        open();
    }

    /** Returns what this process does next, if it need not wait. */
    Optional<Runnable> step() {
        if (state == State.OUT || state == State.DEAD || isStopped) {
            return Optional.empty();
        } else if (member.session() != session) {
            return Optional.of(this::start);
        } else if (session != null && session.ending() != null) {
            return Optional.of(this::close);
        }
        return Optional.ofNullable(
                switch (state) {
                    case OUTSIDE -> (request == null || !request.isOpen) && attempts < 5 ? this::knock : null;
                    case STARTING, ADMITTING ->
                        gathered ? this::goOnStarting : session.removals().isEmpty() ? null : this::failToStart;
                    case SERVING ->
                        session.isWanted() || !session.waitingRanks().isEmpty() ? this::regroup : null;
                    case LEAVING -> isLetGo ? this::go : null;
                    default -> null;
                });
    }

    void onDelivered(Link.Listener to, ControlPacket packet) {
        if (to == member) {
            gathered |= packet.kind() == ControlKind.GATHER;
            isLetGo |=
                    packet.kind() == ControlKind.LET_GO && state == State.LEAVING && packet.number() == session.rank();
        }
    }

    void regroup() {
        state = State.REGROUPING;
        session.announce(Duration.ZERO);
        session.reachLastFence();
    }

    /** The call blocks, but once it waits it has said all that it will. */
    void leave() {
        state = State.LEAVING;
        JoinBootstrap leaver = session;
        Thread thread = new Thread(() -> leaver.announceLeaving(false));
        thread.setDaemon(true);
        thread.setUncaughtExceptionHandler((dying, jobHasEnded) -> {});
        thread.start();
        while (thread.isAlive() && thread.getState() != Thread.State.WAITING) {
            Thread.yield();
        }
    }

    void comeAgain() {
        close();
        open();
    }

    void kill() {
        state = State.DEAD;
        isListening = false;
        network.drop(this);
        if (session != null) {
            session.detach();
        }
    }

    @Override
    public Link dial(InetSocketAddress to, Link.Listener listener) {
        return network.dial(this, to, listener);
    }

    @Override
    public void stopListening() {
        isListening = false;
    }

    @Override
    public void runUnlocked(Runnable action) {
        action.run();
    }

    @Override
    public void stop() {}

    @Override
    public boolean sees(long process) {
        return network.processes.get((int) process).host == host && !hasEnded(process);
    }

    @Override
    public boolean hasEnded(long process) {
        return network.processes.get((int) process).state == State.DEAD;
    }

    @Override
    public boolean wasStopped() {
        return wasStopped;
    }

    @Override
    public String toString() {
        return "%d (join rank %d, host %d) %s in %s: %s"
                .formatted(
                        id,
                        joinRank,
                        host,
                        state,
                        session == null ? null : session.generation(),
                        session == null ? null : session.ending());
    }

    private void open() {
        member = new JoinMember(this, joinRank, size, id, TIMEOUT);
        session = null;
        request = null;
        isListening = true;
        state = State.OUTSIDE;
    }

    private void knock() {
        attempts++;
        SimulatedProcess door = network.processes.stream()
                .filter(other -> other.isListening && other != network.unaware && other.member.coordinator.leads())
                .findFirst()
                .orElse(network.processes.get(0));
        request = network.dial(this, new InetSocketAddress(door.address, 1), member);
        member.request(request, address, 1);
    }

    private void start() {
        JoinBootstrap next = member.session();
        session = next;
        next.reportTo(new Failures() {
            @Override
            public void peerFailed(int rank, String reason) {
                Roster.Seat seat = next.roster.seats().get(rank);
                if (!seat.isNew() || seat.process() < size) {
                    dropped.add((int) seat.process());
                }
            }

            @Override
            public void jobFailed(RuntimeException cause) {}
        });
        offer(State.STARTING);
    }

    private void goOnStarting() {
        if (state == State.STARTING) {
            member.coordinator.stage = Quorum.Stage.BOTH;
            offer(State.ADMITTING);
        } else {
            member.coordinator.stage = Quorum.Stage.ALL;
            session.settle();
            state = State.SERVING;
        }
    }

    private void offer(State next) {
        state = next;
        gathered = false;
        session.transmit(ControlPacket.of(ControlKind.GATHER, session.rank(), 0, new byte[0])
                .inSession(session.roster.generation()));
    }

    private void failToStart() {
        if (session.staysConnected()) {
            regroup();
        } else {
            comeAgain();
        }
    }

    private void go() {
        session.leave();
        close();
    }

    private void close() {
        member.close();
        state = State.OUT;
    }
}
