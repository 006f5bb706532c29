package dev.gex.internal.collective;

import dev.gex.Memory;
import dev.gex.internal.memory.Span;
import java.util.function.Consumer;

/** Plans all-to-alls. Large blocks go straight to their ranks, and small ones by Bruck's logarithmic algorithm. */
final class AllToAllAlgorithms {
    /** Up to this many members, a message to each is no more than the logarithmic algorithm would send. */
    private static final int FEW_MEMBERS = 4;

    /** That algorithm forwards each block several times, which pays only for small ones. */
    private static final int SMALL_BLOCK = 256;

    private static final int DIRECT_TAG = 0;

    /** What members bring to the meeting if sizes vary: a sum that is 0 if all sizes match, and the largest size. */
    private static final int BALANCE = 0;

    private static final int LARGEST = 8;
    private static final int SURVEY = 16;

    private final Collective collective;
    private final Schedule plan;
    private final int me;
    private final int members;
    private final Blocks source;
    private final Blocks destination;

    AllToAllAlgorithms(Collective collective, Blocks source, Blocks destination) {
        this.collective = collective;
        this.plan = collective.plan();
        this.me = collective.me();
        this.members = collective.members();
        this.source = source.apartFrom(destination.all());
        this.destination = destination;
    }

    void even() {
        long nbytes = source.sizeOf(0);
        long row = source.all().size();
        if (Collective.fits(members, row)) {
            collective.contribute(source.all(), me * row, members * row, outcome -> {
                for (int other = 0; other < members; other++) {
                    outcome.copyTo(other * row + me * nbytes, destination.get(other), 0, nbytes);
                }
            });
        } else if (isSmall(nbytes)) {
            forward(source, nbytes, this::deliver);
        } else {
            direct();
        }
    }

    void uneven() {
        Span survey = Scratch.of(SURVEY);
        for (int other = 0; other < members; other++) {
            long balance = mark(me, other, source.sizeOf(other)) - mark(other, me, destination.sizeOf(other));
            survey.putLong(BALANCE, survey.getLong(BALANCE) + balance);
            survey.putLong(LARGEST, Math.max(survey.getLong(LARGEST), source.sizeOf(other)));
        }
        // Blocks land in place only if they are expected before the meeting, so that is planned in any case.
        direct();
        collective.contribute(survey, AllToAllAlgorithms::combineSurveys, outcome -> {
            if (outcome.getLong(BALANCE) != 0) {
                plan.clear();
                findMismatch();
            } else if (isSmall(outcome.getLong(LARGEST))) {
                plan.clear();
                forward(source, outcome.getLong(LARGEST), this::deliver);
            }
        });
    }

    private boolean isSmall(long nbytes) {
        return members > FEW_MEMBERS && nbytes <= SMALL_BLOCK;
    }

    /** Each member starts with a different rank, so that none is everybody's first. */
    private void direct() {
        for (int step = 1; step < members; step++) {
            int to = (me + step) % members;
            if (source.sizeOf(to) > 0) {
                plan.sendSource(to, DIRECT_TAG, source.get(to));
            }
        }
        plan.copySource(source.get(me), destination.get(me));
        for (int step = 1; step < members; step++) {
            int from = (me + members - step) % members;
            if (destination.sizeOf(from) > 0) {
                plan.receive(from, DIRECT_TAG, destination.get(from));
            }
        }
    }

    /**
     * Keeps blocks, padded to {@code nbytes}, by how many ranks they travel in all, and in each round moves those whose
     * distance has one bit set. {@code arrived} gets the blocks for this member, still by distance.
     */
    private void forward(Blocks blocks, long nbytes, Consumer<Blocks> arrived) {
        Blocks held = Blocks.even(Scratch.of(members * nbytes), nbytes);
        for (int distance = 0; distance < members; distance++) {
            Scratch.copy(plan.source(blocks.get((me + distance) % members)), held.get(distance));
        }
        for (int round = 1; round < members; round <<= 1) {
            int bit = round;
            plan.then(() -> {
                Blocks moving = Blocks.even(Scratch.of(members / 2 * nbytes), nbytes);
                int count = 0;
                for (int distance = bit; distance < members; distance = (distance + 1) | bit) {
                    Scratch.copy(held.get(distance), moving.get(count++));
                }
                plan.sendNow((me + bit) % members, bit, moving.range(0, count));
            });
            ReceiveRequest parcel = plan.receive((me + members - bit) % members, bit);
            plan.then(() -> {
                Blocks moved = Blocks.even(parcel.bytes(), nbytes);
                int count = 0;
                for (int distance = bit; distance < members; distance = (distance + 1) | bit) {
                    Scratch.copy(moved.get(count++), held.get(distance));
                }
            });
        }
        plan.then(() -> arrived.accept(held));
    }

    private void deliver(Blocks byDistance) {
        for (int distance = 0; distance < members; distance++) {
            Span block = destination.get((me + members - distance) % members);
            byDistance.get(distance).copyTo(0, block, 0, block.size());
        }
    }

    /** Every member knows that some sizes differ. They swap them, so that those concerned can say which. */
    private void findMismatch() {
        Blocks sizes = Blocks.even(Scratch.of((long) members * Long.BYTES), Long.BYTES);
        for (int other = 0; other < members; other++) {
            sizes.get(other).putLong(0, source.sizeOf(other));
        }
        forward(sizes, Long.BYTES, sent -> collective.refuse(describeMismatch(sent)));
    }

    private String describeMismatch(Blocks sentByDistance) {
        for (int from = 0; from < members; from++) {
            long sent = sentByDistance.get((me + members - from) % members).getLong(0);
            if (sent != destination.sizeOf(from)) {
                return "the members disagree: team rank %d sends %d bytes to team rank %d, which expects %d"
                        .formatted(from, sent, me, destination.sizeOf(from));
            }
        }
        return "the members disagree: another expects a block of a size that is not sent, and its error says which";
    }

    private static void combineSurveys(Memory left, Memory right) {
        right.putLong(BALANCE, left.getLong(BALANCE) + right.getLong(BALANCE));
        right.putLong(LARGEST, Math.max(left.getLong(LARGEST), right.getLong(LARGEST)));
    }

    /** Differs for any two sizes of one block, and looks random, so that several errors do not cancel. */
    private static long mark(int from, int to, long nbytes) {
        return scramble(scramble((long) from << Integer.SIZE | to) + nbytes);
    }

    private static long scramble(long value) {
        long mixed = (value ^ value >>> 32) * 0x9e3779b97f4a7c15L;
        mixed = (mixed ^ mixed >>> 29) * 0x9e3779b97f4a7c15L;
        return mixed ^ mixed >>> 32;
    }
}
