package dev.gex.internal.collective.algorithm;

import dev.gex.Reduction;
import dev.gex.internal.collective.schedule.Collective;
import dev.gex.internal.collective.schedule.CollectiveKind;
import dev.gex.internal.collective.schedule.RankOrder;
import dev.gex.internal.collective.transport.Scratch;
import dev.gex.internal.memory.Span;

/** Collectives whose data all travels with the header, so that they need no further message. */
final class HeaderAlgorithms {
    private HeaderAlgorithms() {}

    static void plan(Collective collective, RankOrder order, CollectiveRequest request) {
        Span source = request.source();
        Span destination = request.destination();
        Reduction reduction = request.reduction();
        long offset = request.offsetFor(collective.rank());
        if (destination.size() == 0 && source.size() == 0) {
            return;
        }
        if (request.isScan()) {
            scan(collective, order, request);
        } else if (reduction != null || request.isFromRoot()) {
            collective.contribute(
                    source,
                    reduction == null ? null : collective.operatorOf(reduction),
                    all -> all.copyTo(offset, destination, 0, destination.size()));
        } else {
            Blocks blocks = Blocks.even(destination, destination.size() / order.size());
            gather(collective, order, source, blocks, offset, source.size() - request.size());
        }
    }

    /** Takes a block from each rank's source. It lies at {@code offset}, and so many other bytes are {@code skipped}. */
    static void gather(
            Collective collective, RankOrder order, Span source, Blocks destination, long offset, long skipped) {
        collective.contribute(source, null, all -> {
            long at = offset;
            for (int position = 0; position < order.size(); position++) {
                Span block = destination.get(order.rankAt(position));
                all.copyTo(at, block, 0, block.size());
                at += block.size() + skipped;
            }
        });
    }

    private static void scan(Collective collective, RankOrder order, CollectiveRequest request) {
        Reduction.Operator operator = collective.operatorOf(request.requireReduction());
        int ranks = collective.rank() + (request.kind() == CollectiveKind.SCAN ? 1 : 0);
        collective.contribute(request.source(), null, all -> {
            Blocks operands = Blocks.even(all, request.size());
            Span prefix = Span.EMPTY;
            for (int rank = 0; rank < ranks; rank++) {
                Span next = Scratch.copyOf(operands.get(order.positionOf(rank)));
                if (rank > 0) {
                    operator.combine(prefix, next);
                }
                prefix = next;
            }
            Scratch.copy(prefix, request.destination());
        });
    }
}
