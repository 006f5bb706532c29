package dev.gex.contract;

import dev.gex.plugin.ConduitPlugin;
import dev.gex.plugin.FrameTransport;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/** A transport within one test, which breaks at most one rule. All but {@code await} is called from one thread. */
final class FaultyPlugin implements ConduitPlugin {
    private static final int ROOM = 4;
    private static final int SHORT = 64;
    private static final long TIMER_NANOS = 200_000_000;

    enum Fault {
        NONE,
        LANES_0_AND_2_SHARE_ROOM,
        LANES_1_AND_2_SHARE_ROOM,
        TWO_LANES_USE_UP_ALL_ROOM,
        TARGETS_SHARE_ROOM,
        LANE_2_IS_UNBOUNDED,
        SHORT_FRAMES_ARE_UNBOUNDED,
        SHORT_FRAMES_SHARE_ROOM,
        AWAIT_RETURNS_AT_ONCE,
        AWAIT_BURNS_ITS_TIME,
        REFUSED_FRAME_ENDS_AWAIT,
        EARLY_WAKE_IS_LOST,
        POLL_SWALLOWS_WAKE,
        LANE_1_DOES_NOT_WAKE,
        ROOM_DOES_NOT_WAKE,
        TIMER_HIDES_A_LOST_WAKE,
        TIMER_HIDES_A_LOST_ARRIVAL,
        TIMER_HIDES_LOST_ROOM
    }

    private record Parcel(int source, int target, int lane, ByteBuffer bytes) {}

    private final Fault fault;
    private final Queue<Parcel> parcels = new ArrayDeque<>();
    private final List<End> ends = new ArrayList<>();

    FaultyPlugin(Fault fault) {
        this.fault = fault;
    }

    @Override
    public String name() {
        return "faulty";
    }

    @Override
    public FrameTransport open(Context context) {
        if (context.rank() == 0) {
            ends.clear();
            parcels.clear();
        }
        ends.add(new End(context.rank()));
        return ends.get(context.rank());
    }

    private final class End implements FrameTransport {
        private final int rank;
        private final AtomicBoolean woken = new AtomicBoolean();
        private volatile Thread waiter;

        End(int rank) {
            this.rank = rank;
        }

        @Override
        public byte[] address() {
            return new byte[0];
        }

        @Override
        public void connect(List<byte[]> addresses) {}

        @Override
        public boolean hasRoom(int target, int lane, int length) {
            boolean own = count(each -> each.target == target && each.lane == lane) < ROOM;
            return switch (fault) {
                case LANES_0_AND_2_SHARE_ROOM ->
                    count(each -> each.target == target && each.lane % 2 == lane % 2) < ROOM;
                case LANES_1_AND_2_SHARE_ROOM ->
                    count(each -> each.target == target && (each.lane == 0) == (lane == 0)) < ROOM;
                case TWO_LANES_USE_UP_ALL_ROOM -> own && count(each -> each.target == target) < 2 * ROOM;
                case TARGETS_SHARE_ROOM -> count(each -> each.lane == lane) < ROOM;
                case LANE_2_IS_UNBOUNDED -> own || lane == 2;
                case SHORT_FRAMES_ARE_UNBOUNDED -> own || length < SHORT;
                case SHORT_FRAMES_SHARE_ROOM ->
                    length < SHORT ? count(each -> each.target == target && each.bytes.limit() < SHORT) < ROOM : own;
                default -> own;
            };
        }

        @Override
        public void send(int target, int lane, ByteBuffer frame) {
            if (count(each -> each.lane == lane) > 100) {
                // The test's heap need not hold what such a transport would.
                return;
            }
            parcels.add(new Parcel(
                    rank,
                    target,
                    lane,
                    ByteBuffer.allocate(frame.remaining()).put(frame).flip()));
            if (fault != Fault.TIMER_HIDES_A_LOST_ARRIVAL && (fault != Fault.LANE_1_DOES_NOT_WAKE || lane != 1)) {
                ends.get(target).ring();
            }
        }

        @Override
        public boolean poll(Receiver receiver) {
            woken.compareAndSet(fault == Fault.POLL_SWALLOWS_WAKE, false);
            int before = parcels.size();
            for (Iterator<Parcel> each = parcels.iterator(); each.hasNext(); ) {
                Parcel parcel = each.next();
                if (parcel.target == rank && receiver.accept(parcel.source, parcel.lane, parcel.bytes)) {
                    each.remove();
                    if (fault != Fault.ROOM_DOES_NOT_WAKE && fault != Fault.TIMER_HIDES_LOST_ROOM) {
                        ends.get(parcel.source).ring();
                    }
                } else if (parcel.target == rank && fault == Fault.REFUSED_FRAME_ENDS_AWAIT) {
                    wake();
                }
            }
            return parcels.size() < before;
        }

        @Override
        public boolean isFlushed() {
            return count(each -> true) == 0;
        }

        @Override
        public void await(long limit) {
            long nanos = fault.name().startsWith("TIMER") ? Math.min(limit, TIMER_NANOS) : limit;
            waiter = Thread.currentThread();
            woken.compareAndSet(fault == Fault.EARLY_WAKE_IS_LOST, false);
            long start = System.nanoTime();
            for (long left = fault == Fault.AWAIT_RETURNS_AT_ONCE ? 0 : nanos;
                    left > 0 && !woken.getAndSet(false) && !Thread.interrupted();
                    left = nanos - (System.nanoTime() - start)) {
                LockSupport.parkNanos(fault == Fault.AWAIT_BURNS_ITS_TIME ? 0 : left);
            }
        }

        @Override
        public void wake() {
            if (fault != Fault.TIMER_HIDES_A_LOST_WAKE) {
                ring();
            }
        }

        private void ring() {
            woken.set(true);
            LockSupport.unpark(waiter);
        }

        @Override
        public void forget(int target) {}

        @Override
        public void close() {}

        private long count(Predicate<Parcel> which) {
            return parcels.stream()
                    .filter(each -> each.source == rank)
                    .filter(which)
                    .count();
        }
    }
}
