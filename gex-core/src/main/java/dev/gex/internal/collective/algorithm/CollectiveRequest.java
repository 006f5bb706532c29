package dev.gex.internal.collective.algorithm;

import dev.gex.Reduction;
import dev.gex.internal.collective.schedule.CollectiveKind;
import dev.gex.internal.collective.schedule.Signature;
import dev.gex.internal.memory.Span;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The checked arguments of one collective call on one rank.
 *
 * @param size the bytes in one rank's block
 * @param source what this rank gives, which is empty if it gives nothing
 * @param destination where this rank's result goes, which is empty if it gets none
 */
public record CollectiveRequest(
        CollectiveKind kind,
        int root,
        long size,
        Span source,
        Span destination,
        @Nullable Reduction reduction) {
    public Signature signature() {
        return reduction == null ? Signature.of(kind, root, size) : Signature.of(kind, root, size, reduction);
    }

    /** Says whether a source holds a block for each rank. */
    private boolean hasBlockEach() {
        return kind == CollectiveKind.SCATTER
                || kind == CollectiveKind.ALL_TO_ALL
                || kind == CollectiveKind.REDUCE_SCATTER;
    }

    /** Returns the bytes in the source of each rank that has one. */
    public long sourceSize(int teamSize) {
        return hasBlockEach() ? teamSize * size : size;
    }

    /** Returns where, in any rank's source, the block for {@code rank} begins. */
    public long offsetFor(int rank) {
        return hasBlockEach() ? rank * size : 0;
    }

    /** Says whether the root alone has a source. */
    public boolean isFromRoot() {
        return kind == CollectiveKind.BROADCAST || kind == CollectiveKind.SCATTER;
    }

    public boolean isScan() {
        return kind == CollectiveKind.SCAN || kind == CollectiveKind.EXCLUSIVE_SCAN;
    }

    Reduction requireReduction() {
        return Objects.requireNonNull(reduction);
    }
}
