package dev.gex.internal.collective.algorithm;

import dev.gex.Reduction;
import dev.gex.internal.collective.reduction.BuiltInReduction;
import dev.gex.internal.collective.schedule.Collective;
import dev.gex.internal.collective.schedule.RankOrder;
import dev.gex.internal.collective.schedule.Schedule;
import dev.gex.internal.collective.transport.ReceiveRequest;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.memory.Span;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Schedules collectives on large data around a ring of the ranks. Every link is busy all the time, and data enters each
 * neighbourhood once. Each rank owns one block. A block that is being reduced starts at its owner's successor, and ends at
 * its owner, so the order of its operands is fixed.
 */
final class RingAlgorithms {
    private final Collective collective;
    private final Schedule schedule;
    private final RankOrder order;
    private final int teamSize;
    private final int position;
    private final int next;
    private final int previous;

    // Each link carries its messages in one order, so numbering them gives both ends the same tags.
    private int sent;
    private int received;

    RingAlgorithms(Collective collective, RankOrder order) {
        this.collective = collective;
        this.schedule = collective.schedule();
        this.order = order;
        this.teamSize = order.size();
        this.position = order.positionOf(collective.rank());
        this.next = behind(teamSize - 1);
        this.previous = behind(1);
    }

    void allGather(Span source, Blocks destination) {
        Span mine = destination.get(collective.rank());
        Span from = Scratch.coincide(source, mine) ? source : collective.apart(source, destination.all());
        List<Span> kept = Blocks.pieces(mine, 1);
        // Each piece is read from main memory once, for both uses.
        Blocks.forEachPiece(from, (piece, i) -> {
            if (teamSize > 1) {
                schedule.sendSource(next, sent++, piece);
            }
            schedule.copySource(piece, kept.get(i));
        });
        circulate(destination, 1);
    }

    /** A reduce-scatter and then an all-gather, in which each rank sends less than twice the data. */
    void allReduce(Span source, Span destination, Reduction reduction) {
        Span from = ReduceAlgorithms.operands(collective, source, destination, reduction);
        Blocks results = Blocks.shares(destination, teamSize, reduction.elementSize());
        reduce(Blocks.shares(from, teamSize, reduction.elementSize()), results::get, reduction, true);
        circulate(results, reduction.elementSize());
    }

    void reduceScatter(Span source, Span destination, Reduction reduction) {
        long size = destination.size();
        Blocks partials = Blocks.even(collective.borrow(teamSize > 2 ? source.size() : 0), size);
        int me = collective.rank();
        reduce(
                Blocks.even(collective.apart(source, destination), size),
                owner -> owner == me ? destination : partials.get(owner),
                reduction,
                false);
    }

    /** Adds this rank's operands to each block as it passes, and with {@code share} also sends on its own finished block. */
    private void reduce(Blocks operands, IntFunction<Span> results, Reduction reduction, boolean share) {
        int width = reduction.elementSize();
        for (Span piece : Blocks.pieces(operands.get(previous), width)) {
            schedule.sendSource(next, sent++, piece);
        }
        for (int distance = 2; distance <= teamSize; distance++) {
            List<Span> mine = Blocks.pieces(operands.get(behind(distance)), width);
            List<Span> sums = Blocks.pieces(results.apply(behind(distance)), width);
            for (int i = 0; i < mine.size(); i++) {
                receiveAndCombine(mine.get(i), sums.get(i), reduction);
                if (distance < teamSize || share) {
                    schedule.send(next, sent++, sums.get(i));
                }
            }
        }
    }

    /** A built-in operator reads the frame where it lies, which saves a copy. */
    private void receiveAndCombine(Span mine, Span sum, Reduction reduction) {
        if (reduction instanceof BuiltInReduction builtIn) {
            schedule.consume(previous, received++, theirs -> {
                if (theirs.size() != sum.size()) {
                    throw new IllegalStateException(
                            "%d bytes arrived for a piece of %d".formatted(theirs.size(), sum.size()));
                }
                collective.combiner().combine(builtIn, theirs, schedule.source(mine), sum);
            });
        } else {
            Reduction.Operator operator = collective.operatorOf(reduction);
            ReceiveRequest theirs = schedule.receive(previous, received++);
            schedule.then(() -> {
                operator.combine(schedule.source(mine), theirs.bytes());
                Scratch.copy(theirs.bytes(), sum);
            });
        }
    }

    /** Receives the other ranks' blocks, and sends on each piece that has further to go. */
    private void circulate(Blocks blocks, int elementSize) {
        for (int distance = 1; distance < teamSize; distance++) {
            for (Span piece : Blocks.pieces(blocks.get(behind(distance)), elementSize)) {
                schedule.receive(previous, received++, piece);
                if (distance < teamSize - 1) {
                    schedule.send(next, sent++, piece);
                }
            }
        }
    }

    /** Returns the rank that lies so many places before this one in the ring. */
    private int behind(int distance) {
        return order.rankAt((position + teamSize - distance) % teamSize);
    }
}
