package dev.gex.internal.collective.algorithm;

import dev.gex.Memory;
import dev.gex.internal.collective.schedule.Collective;
import dev.gex.internal.collective.schedule.Schedule;
import dev.gex.internal.collective.transport.ReceiveRequest;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.memory.Span;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** Schedules all-to-alls, of which a gather or a scatter is one with empty blocks. Large blocks go straight to their ranks, and small ones by Bruck's logarithmic algorithm. */
final class AllToAllAlgorithms {
    /** What members bring to the header phase if sizes vary: a sum that is 0 if all sizes match, and the largest size. */
    private static final int BALANCE = 0;

    private static final int LARGEST = 8;
    private static final int SUMMARY = 16;

    private final Collective collective;
    private final Schedule schedule;
    private final int me;
    private final int teamSize;
    private final Blocks source;
    private final Blocks destination;

    AllToAllAlgorithms(Collective collective, Blocks source, Blocks destination) {
        this.collective = collective;
        this.schedule = collective.schedule();
        this.me = collective.rank();
        this.teamSize = collective.teamSize();
        this.source = source.apartFrom(destination.all(), collective);
        this.destination = destination;
    }

    /** Uses Bruck's algorithm if no block is larger than {@code bruckLimit}, as {@link #uneven} does. */
    void even(long bruckLimit) {
        if (source.sizeOf(0) <= bruckLimit) {
            bruck(source, source.sizeOf(0), this::deliver);
        } else {
            direct();
        }
    }

    void uneven(long bruckLimit) {
        Span summary = Scratch.of(SUMMARY);
        for (int other = 0; other < teamSize; other++) {
            long balance = hash(me, other, source.sizeOf(other)) - hash(other, me, destination.sizeOf(other));
            summary.putLong(BALANCE, summary.getLong(BALANCE) + balance);
            summary.putLong(LARGEST, Math.max(summary.getLong(LARGEST), source.sizeOf(other)));
        }
        // A block is received in place only if its receive is posted before the header phase, so the
        // receives are always scheduled.
        direct();
        collective.contribute(summary, AllToAllAlgorithms::combineSummaries, result -> {
            if (result.getLong(BALANCE) != 0) {
                schedule.clear();
                findMismatch();
            } else if (result.getLong(LARGEST) <= bruckLimit) {
                schedule.clear();
                bruck(source, result.getLong(LARGEST), this::deliver);
            }
        });
    }

    /** Each member starts with a different rank, so that they do not all send to the same one first. */
    void direct() {
        for (int step = 1; step < teamSize; step++) {
            int to = (me + step) % teamSize;
            Blocks.forEachPiece(source.get(to), (piece, i) -> schedule.sendSource(to, i, piece));
        }
        // If the two sizes differ, the header phase refuses the call.
        if (source.sizeOf(me) == destination.sizeOf(me)) {
            List<Span> kept = Blocks.pieces(destination.get(me), 1);
            Blocks.forEachPiece(source.get(me), (piece, i) -> schedule.copySource(piece, kept.get(i)));
        }
        for (int step = 1; step < teamSize; step++) {
            int from = (me + teamSize - step) % teamSize;
            Blocks.forEachPiece(destination.get(from), (piece, i) -> schedule.receive(from, i, piece));
        }
    }

    /**
     * Keeps blocks, padded to {@code nbytes}, by how many ranks they travel in all, and in each round moves those whose
     * distance has one bit set. {@code arrived} gets the blocks for this member, still by distance.
     */
    private void bruck(Blocks blocks, long nbytes, Consumer<Blocks> arrived) {
        Blocks held = Blocks.even(collective.borrow(teamSize * nbytes), nbytes);
        for (int distance = 0; distance < teamSize; distance++) {
            Scratch.copy(schedule.source(blocks.get((me + distance) % teamSize)), held.get(distance));
        }
        for (int round = 1; round < teamSize; round <<= 1) {
            int bit = round;
            // A faster rank's message can arrive while the receives of direct are posted, whose tags count up from 0.
            int tag = Integer.MAX_VALUE - bit;
            schedule.then(() -> {
                Blocks moving = Blocks.even(Scratch.of(teamSize / 2 * nbytes), nbytes);
                int count = 0;
                for (int distance = bit; distance < teamSize; distance = (distance + 1) | bit) {
                    Scratch.copy(held.get(distance), moving.get(count++));
                }
                schedule.sendNow((me + bit) % teamSize, tag, moving.range(0, count));
            });
            ReceiveRequest request = schedule.receive((me + teamSize - bit) % teamSize, tag);
            schedule.then(() -> {
                Blocks moved = Blocks.even(request.bytes(), nbytes);
                int count = 0;
                for (int distance = bit; distance < teamSize; distance = (distance + 1) | bit) {
                    Scratch.copy(moved.get(count++), held.get(distance));
                }
            });
        }
        schedule.then(() -> arrived.accept(held));
    }

    private void deliver(Blocks byDistance) {
        for (int distance = 0; distance < teamSize; distance++) {
            Span block = destination.get((me + teamSize - distance) % teamSize);
            byDistance.get(distance).copyTo(0, block, 0, block.size());
        }
    }

    /** Every member knows that some sizes differ. They swap them, so that those concerned can say which. */
    private void findMismatch() {
        long[] sizes = new long[teamSize];
        Arrays.setAll(sizes, source::sizeOf);
        bruck(Blocks.words(sizes), Long.BYTES, sent -> collective.refuse(describeMismatch(sent)));
    }

    private String describeMismatch(Blocks sentByDistance) {
        for (int from = 0; from < teamSize; from++) {
            long sent = sentByDistance.get((me + teamSize - from) % teamSize).getLong(0);
            if (sent != destination.sizeOf(from)) {
                return "the members disagree: team rank %d sends %d bytes to team rank %d, which expects %d"
                        .formatted(from, sent, me, destination.sizeOf(from));
            }
        }
        return "the members disagree: another expects a block of a size that is not sent, and its error says which";
    }

    private static void combineSummaries(Memory left, Memory right) {
        right.putLong(BALANCE, left.getLong(BALANCE) + right.getLong(BALANCE));
        right.putLong(LARGEST, Math.max(left.getLong(LARGEST), right.getLong(LARGEST)));
    }

    /** Differs for any two sizes of one block, and looks random, so that several errors do not cancel. */
    private static long hash(int from, int to, long nbytes) {
        return scramble(scramble((long) from << Integer.SIZE | to) + nbytes);
    }

    private static long scramble(long value) {
        long mixed = (value ^ value >>> 32) * 0x9e3779b97f4a7c15L;
        mixed = (mixed ^ mixed >>> 29) * 0x9e3779b97f4a7c15L;
        return mixed ^ mixed >>> 32;
    }
}
