package dev.gex.internal.collective;

import dev.gex.Memory;
import dev.gex.Reduction;
import dev.gex.internal.collective.algorithm.Blocks;
import dev.gex.internal.collective.algorithm.CollectiveRequest;
import dev.gex.internal.collective.reduction.BuiltInReduction;
import dev.gex.internal.collective.schedule.CollectiveKind;
import dev.gex.internal.collective.schedule.Signature;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The checks that one rank can make on a collective's arguments without communicating. */
final class Arguments {
    private final ClientState clientState;
    private final Group group;

    Arguments(ClientState clientState, Group group) {
        this.clientState = clientState;
        this.group = group;
    }

    CollectiveRequest broadcast(int root, Memory data) {
        CollectiveKind kind = CollectiveKind.BROADCAST;
        Span from = isRoot(kind, root) ? source(kind, data) : Span.EMPTY;
        Span to = root == group.rank() ? Span.EMPTY : destination(kind, data);
        return new CollectiveRequest(kind, root, from.size() + to.size(), from, to, null);
    }

    CollectiveRequest reduction(
            CollectiveKind kind, int root, Memory source, @Nullable Memory destination, Reduction reduction) {
        Objects.requireNonNull(reduction, "reduction");
        Span from = elements(kind, "source", source(kind, source), reduction);
        if (kind == CollectiveKind.REDUCE && !isRoot(kind, root)) {
            return new CollectiveRequest(kind, root, from.size(), from, Span.EMPTY, reduction);
        }
        Span to = destination(kind, destination);
        if (kind == CollectiveKind.REDUCE_SCATTER) {
            requireBlockEach(kind, "source", from, to.size());
        } else if (to.size() != from.size()) {
            throw refusal(
                    kind, "the destination has %d bytes, but the source has %d".formatted(to.size(), from.size()));
        }
        return new CollectiveRequest(
                kind, root, to.size(), from, elements(kind, "destination", to, reduction), reduction);
    }

    /** Checks a gather or an all-gather. */
    CollectiveRequest gather(CollectiveKind kind, int root, Memory source, @Nullable Memory destination) {
        Span from = source(kind, source);
        Span to = Span.EMPTY;
        if (kind == CollectiveKind.ALL_GATHER || isRoot(kind, root)) {
            to = destination(kind, destination);
            requireBlockEach(kind, "destination", to, from.size());
        }
        return new CollectiveRequest(kind, root, from.size(), from, to, null);
    }

    CollectiveRequest scatter(int root, @Nullable Memory source, Memory destination) {
        CollectiveKind kind = CollectiveKind.SCATTER;
        Span to = destination(kind, destination);
        Span from = Span.EMPTY;
        if (isRoot(kind, root)) {
            from = source(kind, source);
            requireBlockEach(kind, "source", from, to.size());
        }
        return new CollectiveRequest(kind, root, to.size(), from, to, null);
    }

    CollectiveRequest allToAll(Memory source, Memory destination) {
        CollectiveKind kind = CollectiveKind.ALL_TO_ALL;
        Span from = source(kind, source);
        Span to = destination(kind, destination);
        if (from.size() % group.size() != 0) {
            throw refusal(
                    kind,
                    "the source has %d bytes, which cannot be shared equally among %d ranks"
                            .formatted(from.size(), group.size()));
        }
        long nbytes = from.size() / group.size();
        requireBlockEach(kind, "destination", to, nbytes);
        return new CollectiveRequest(kind, Signature.NO_ROOT, nbytes, from, to, null);
    }

    /** Checks a root, and says whether it is this rank. */
    boolean isRoot(CollectiveKind kind, int root) {
        group.check(kind.call(), root);
        return root == group.rank();
    }

    Span source(CollectiveKind kind, @Nullable Memory memory) {
        return view(kind, "source", memory);
    }

    Span destination(CollectiveKind kind, @Nullable Memory memory) {
        Span span = view(kind, "destination", memory);
        if (span.isReadOnly()) {
            throw refusal(kind, "the destination is read-only");
        }
        return span;
    }

    /** Refuses what does not hold whole elements of the reduction's type. Bytes and native memory may hold any type. */
    private Span elements(CollectiveKind kind, String role, Span span, Reduction reduction) {
        if (reduction instanceof BuiltInReduction builtIn) {
            Class<?> expected =
                    switch (builtIn.type()) {
                        case I32, U32 -> int[].class;
                        case I64, U64 -> long[].class;
                        case FLOAT -> float[].class;
                        case DOUBLE -> double[].class;
                    };
            if (!span.mayHold(expected)) {
                throw refusal(
                        kind,
                        "the %s is a %s, but the reduction is of %s"
                                .formatted(role, span.describeType(), builtIn.type()));
            }
        }
        if (span.size() % reduction.elementSize() != 0) {
            throw refusal(
                    kind,
                    "the %s has %d bytes, which is not a whole number of elements of %d"
                            .formatted(role, span.size(), reduction.elementSize()));
        }
        return span;
    }

    /** Checks the blocks of an all-to-all of arrays. */
    void requireArrayEach(String call, @Nullable Object[] blocks) {
        if (blocks.length != group.size()) {
            throw new IllegalArgumentException(clientState.message(
                    call, "there are %d blocks for %d ranks".formatted(blocks.length, group.size())));
        }
        for (int rank = 0; rank < blocks.length; rank++) {
            if (blocks[rank] == null) {
                throw new NullPointerException(clientState.message(call, "the block for rank " + rank + " is null"));
            }
        }
    }

    private void requireBlockEach(CollectiveKind kind, String role, Span span, long nbytes) {
        if (span.size() / group.size() != nbytes || span.size() % group.size() != 0) {
            throw refusal(
                    kind,
                    "the %s has %d bytes, but must have %d for each of %d ranks"
                            .formatted(role, span.size(), nbytes, group.size()));
        }
    }

    Blocks blocks(CollectiveKind kind, String role, Span span, long[] given) {
        long[] sizes = given.clone();
        if (sizes.length != group.size()) {
            throw refusal(kind, "there are %d %s sizes for %d ranks".formatted(sizes.length, role, group.size()));
        }
        long offset = 0;
        for (int rank = 0; rank < sizes.length; rank++) {
            if (sizes[rank] < 0) {
                throw refusal(
                        kind, "the %s size for rank %d is %d, which is negative".formatted(role, rank, sizes[rank]));
            }
            if (!span.holds(offset, sizes[rank])) {
                throw new IndexOutOfBoundsException(clientState.message(
                        kind.call(),
                        "the %s block for rank %d: %s".formatted(role, rank, span.describeMiss(offset, sizes[rank]))));
            }
            offset += sizes[rank];
        }
        return Blocks.uneven(span, sizes);
    }

    /** Returns a new view, because the caller's can be revoked or pointed at other memory. */
    private Span view(CollectiveKind kind, String role, @Nullable Memory memory) {
        if (memory == null) {
            throw new NullPointerException(clientState.message(kind.call(), "the " + role + " is null"));
        }
        return Span.of(memory).slice(0, memory.size());
    }

    private IllegalArgumentException refusal(CollectiveKind kind, String problem) {
        return new IllegalArgumentException(clientState.message(kind.call(), problem));
    }
}
