package dev.gex.internal.collective;

import dev.gex.Event;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.Completion;
import dev.gex.internal.wire.Fabric;
import dev.gex.internal.wire.Opcodes;
import dev.gex.internal.wire.Outgoing;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The collectives of all of one client's teams. */
public final class Coordinator {
    private static final int BODY = 32;

    private final Fabric fabric;
    private final Map<Key, Gathering> gatherings = new HashMap<>();

    private record Key(long team, int member, long sequence) {}

    private static final class Gathering {
        final Map<Integer, byte[]> parts = new HashMap<>();
        final Completion done;
        int size = -1;

        Gathering(Completion done) {
            this.done = done;
            done.expect();
        }

        void check() {
            if (parts.size() == size) {
                done.arrive(null);
            }
        }
    }

    public Coordinator(Fabric fabric) {
        this.fabric = fabric;
        fabric.wire().serve(Lane.REQUEST, Opcodes.COLLECTIVE, (source, frame, length, owner) -> {
            Key key = new Key(Raw.getLong(frame + 8), Raw.getInt(frame + 4), Raw.getLong(frame + 16));
            byte[] part = new byte[length - BODY];
            Span.of(Memory.of(part)).write(0, frame + BODY, part.length);
            Gathering gathering = gathering(key);
            gathering.parts.put(Raw.getInt(frame + 24), part);
            gathering.check();
            if (gathering.done.isSettled()) {
                gatherings.remove(key);
            }
        });
    }

    /** Returns the collectives of one team member. */
    public OfTeam open(Group group) {
        return new OfTeam(group);
    }

    private Gathering gathering(Key key) {
        return gatherings.computeIfAbsent(key, unused -> new Gathering(new Completion(fabric.engine(), "barrier")));
    }

    /** The collectives of one team member. */
    public final class OfTeam {
        private final Group group;
        private long sequence;

        private OfTeam(Group group) {
            this.group = group;
        }

        public void barrier() {
            barrierNb().await();
        }

        public Event barrierNb() {
            return start("barrier", new byte[0]).done.orDone();
        }

        /** Gives every member's bytes to every member, for the library's own collective calls. */
        public List<byte[]> exchange(String operation, byte[] mine) {
            Gathering gathering = start(operation, mine);
            gathering.done.await();
            List<byte[]> all = new ArrayList<>();
            for (int member = 0; member < group.size(); member++) {
                all.add(gathering.parts.get(member));
            }
            return all;
        }

        /** Releases what the member holds. Every member has finished its last collective. */
        public void close() {}

        private Gathering start(String operation, byte[] mine) {
            fabric.engine().admit(operation);
            group.check(operation);
            fabric.engine().lock();
            try {
                long number = sequence++;
                Gathering gathering = gathering(new Key(group.id(), group.rank(), number));
                gathering.size = group.size();
                for (int member = 0; member < group.size(); member++) {
                    fabric.outbox().post(new Part(member, number, mine));
                }
                return gathering;
            } finally {
                fabric.engine().unlock();
            }
        }

        private final class Part implements Outgoing {
            private final int member;
            private final long number;
            private final byte[] bytes;

            Part(int member, long number, byte[] bytes) {
                this.member = member;
                this.number = number;
                this.bytes = bytes;
            }

            @Override
            public int rank() {
                return group.jobRankOf(member);
            }

            @Override
            public boolean send() {
                long frame = fabric.wire().tryClaim(rank(), Lane.REQUEST, BODY + bytes.length);
                if (frame == Conduit.FULL) {
                    return false;
                }
                Raw.putInt(frame, Opcodes.COLLECTIVE);
                Raw.putInt(frame + 4, member);
                Raw.putLong(frame + 8, group.id());
                Raw.putLong(frame + 16, number);
                Raw.putInt(frame + 24, group.rank());
                Span.of(Memory.of(bytes)).read(0, frame + BODY, bytes.length);
                fabric.wire().commit(BODY + bytes.length);
                return true;
            }

            @Override
            public void fail(GexException cause) {
                // The member that misses this part is the one that has failed.
            }
        }
    }
}
