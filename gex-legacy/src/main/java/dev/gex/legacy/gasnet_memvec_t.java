package dev.gex.legacy;

import dev.gex.Memory;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One piece of a vector transfer. */
@SuppressWarnings("checkstyle:TypeName")
public final class gasnet_memvec_t {
    /** The local buffer that holds the piece, or null if it is in a segment. */
    public @Nullable Memory memory;

    /** The address in a segment, or the offset in {@link #memory} if there is one. */
    public long addr;

    /** The length in bytes. */
    public long len;

    /** Makes an empty piece. */
    public gasnet_memvec_t() {}

    /** Names a piece of the remote segment or, in a local list, of this node's. */
    public gasnet_memvec_t(long addr, long len) {
        this.addr = addr;
        this.len = len;
    }

    /** Names a piece of a local buffer. */
    public gasnet_memvec_t(Memory memory, long offset, long len) {
        this(offset, len);
        this.memory = Objects.requireNonNull(memory, "memory");
    }
}
