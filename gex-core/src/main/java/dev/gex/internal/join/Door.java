package dev.gex.internal.join;

import dev.gex.internal.membership.ControlPacket;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/**
 * The address at which processes come to a job. Rank 0 listens there. While the job has no such rank 0, its coordinator
 * tends the door: it listens there itself if the address is one of its host's, and at the others it looks for a new rank 0,
 * which cannot know that the job is running.
 */
final class Door implements Link.Listener {
    private static final long ROUND_NANOS = 100_000_000;

    /** A host that was down drops the request for a connection, and TCP would wait ever longer before it asks again. */
    private static final int ROUNDS_FOR_ANSWER = 20;

    final int port;

    private final JoinLoop loop;
    private final Coordinator coordinator;
    private final List<String> hosts;

    // Guarded by the monitor of the loop.
    private final Map<InetAddress, JoinConnection> invitations = new HashMap<>();
    private boolean isOpen;
    private boolean isTended;

    /**
     * What the names resolve to.
     *
     * @param own those that are this host's
     * @param anywhere whether a name other than {@code localhost} resolves to loopback. Many hosts do that with their own name,
     *     and ranks on other hosts could not reach them there.
     */
    record Addresses(List<InetAddress> all, List<InetAddress> own, boolean anywhere) {}

    Door(JoinLoop loop, Coordinator coordinator, List<String> hosts, int port) {
        this.loop = loop;
        this.coordinator = coordinator;
        this.hosts = hosts;
        this.port = port;
    }

    Addresses resolve() throws IOException {
        List<InetAddress> all = new ArrayList<>();
        List<InetAddress> own = new ArrayList<>();
        boolean anywhere = false;
        for (String host : hosts) {
            for (InetAddress address : InetAddress.getAllByName(host)) {
                all.add(address);
                if (address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null) {
                    own.add(address);
                }
                anywhere |= address.isLoopbackAddress() && !host.matches("localhost|[0-9.]+|.*:.*");
            }
        }
        return new Addresses(all, own, anywhere);
    }

    /** Listens, unless this process does already. An address that is not this host's may belong to something that forwards to it. */
    void open(Addresses addresses) throws IOException {
        synchronized (loop) {
            try {
                if (!isOpen) {
                    loop.listen(
                            addresses.anywhere || !addresses.own.equals(addresses.all) ? List.of() : addresses.own,
                            port,
                            coordinator);
                    isOpen = true;
                }
            } catch (BindException e) {
                throw new BindException("cannot listen on TCP port %d, which another rank 0 may have: %s"
                        .formatted(port, e.getMessage()));
            }
        }
    }

    /** Called under the loop's monitor. The work has a thread of its own, because resolving a name can take seconds. */
    void tendIfVacant(ThreadFactory threads) {
        if (!isTended && isVacant()) {
            isTended = true;
            threads.newThread(this::tend).start();
        }
    }

    @Override
    public void onMessage(Link from, ControlPacket unexpected) {
        from.finish();
    }

    @Override
    public void onLost(Link link, IOException cause) {}

    @Override
    public String toString() {
        return hosts.stream().map(host -> host + ":" + port).collect(Collectors.joining(" or "));
    }

    private boolean isVacant() {
        return coordinator.leads() && !coordinator.hasDoorkeeper(port);
    }

    private void tend() {
        for (int round = 0; isStillTended(); round++) {
            try {
                visit(resolve(), round);
            } catch (IOException unresolved) {
                // A name often goes with the process that had it, and comes back with the next.
            }
            Thread.interrupted();
            LockSupport.parkNanos(ROUND_NANOS);
        }
    }

    private boolean isStillTended() {
        synchronized (loop) {
            isTended = isVacant();
            return isTended;
        }
    }

    private void visit(Addresses addresses, int round) {
        synchronized (loop) {
            if (!isVacant()) {
                return;
            }
            if (round % ROUNDS_FOR_ANSWER == 0) {
                invitations.values().forEach(JoinConnection::close);
            }
            invitations.values().removeIf(invitation -> !invitation.channel.isOpen());
            try {
                if (!addresses.own.isEmpty()) {
                    open(addresses);
                }
            } catch (IOException taken) {
                // A new rank 0 has been quicker, and is invited.
            }
            for (InetAddress address : addresses.all) {
                if (!isOpen || !addresses.own.contains(address)) {
                    invite(address);
                }
            }
        }
    }

    private void invite(InetAddress address) {
        try {
            if (!invitations.containsKey(address)) {
                JoinConnection invitation = loop.dial(new InetSocketAddress(address, port), this);
                invitation.send(coordinator.invitation());
                invitations.put(address, invitation);
            }
        } catch (IOException unreachable) {
            // The next round tries again.
        }
    }
}
