package dev.gex.internal.attach;

import dev.gex.Client;
import dev.gex.Memory;
import dev.gex.Segment;
import dev.gex.internal.clientdata.WithClientData;
import dev.gex.internal.memory.Span;
import dev.gex.internal.segment.CmaExport;
import dev.gex.internal.segment.SegmentView;
import dev.gex.spi.NativeRma.Registration;
import dev.gex.spi.SharedMemory.Region;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** The segment that users hold. {@link Segments} changes it, under the dispatch lock. */
public final class LocalSegment extends WithClientData implements Segment {
    /** Tells this segment from an earlier or later one at the same endpoint. */
    final long serial;

    final Span contents;

    /** Null if the memory is the user's own, which no other rank can map. */
    final @Nullable Region region;

    final @Nullable Registration registration;

    /** The job ranks that know of this segment, and so must hear of its end. */
    final BitSet audience = new BitSet();

    /** Those of the audience that are sure to have mapped it if they can, because the publication succeeded. */
    final BitSet informed = new BitSet();

    /** The indices of the endpoints that it is bound to. Empty once it has been destroyed. */
    final BitSet endpoints = new BitSet();

    /** The view that this rank's directory holds for each of those endpoints. */
    final SegmentView view;

    /** Lets neighbours have the kernel copy to and from user memory. It is made when such a segment is first published. */
    @Nullable
    CmaExport cmaExport;

    /** Whether its destruction has begun, so that it may no longer be offered to other ranks. */
    boolean ending;

    private final Segments segments;

    LocalSegment(
            Segments segments,
            long serial,
            Span contents,
            @Nullable Region region,
            @Nullable Registration registration,
            SegmentView view) {
        this.segments = segments;
        this.serial = serial;
        this.contents = contents;
        this.region = region;
        this.registration = registration;
        this.view = view;
    }

    @Override
    public long address() {
        return contents.start();
    }

    @Override
    public long size() {
        return contents.size();
    }

    @Override
    public Client client() {
        return segments.client();
    }

    @Override
    public Memory memory() {
        return contents;
    }

    @Override
    public void destroy() {
        segments.destroy(this);
    }

    @Override
    public String toString() {
        return "Segment[%d bytes at 0x%x]".formatted(size(), address());
    }
}
