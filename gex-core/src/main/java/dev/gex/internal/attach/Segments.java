package dev.gex.internal.attach;

import dev.gex.Client;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.Segment;
import dev.gex.internal.limits.SegmentLimits;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.Mechanism;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.CopiedFrame;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Opcodes;
import dev.gex.spi.Counters.Counter;
import dev.gex.spi.Lane;
import dev.gex.spi.NativeRma.Registration;
import dev.gex.spi.Setting;
import dev.gex.spi.SharedMemory;
import dev.gex.spi.SharedMemory.Region;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The life of one client's own segments: made, bound to endpoints, and destroyed. */
public final class Segments {
    // The layout of the frame that tells another rank to forget a segment. It begins with the opcode.
    private static final int UNBIND_ENDPOINT = 4;
    private static final int UNBIND_SERIAL = 8;
    private static final int UNBIND_LENGTH = 16;

    private final Client client;
    private final ClientContext context;
    private final ProgressEngine engine;
    private final ClientState clientState;
    private final SharedMemory memory;
    private final boolean direct;
    private final SegmentLimits limits;
    final Counter refusedCopies;

    // Changed under the dispatch lock.
    private final Set<LocalSegment> live = new HashSet<>();
    private final Map<Integer, LocalSegment> bound = new ConcurrentHashMap<>();

    private volatile boolean keepsContents;

    public Segments(Client client, ClientContext context, SharedMemory memory, SegmentLimits limits) {
        this.client = client;
        this.context = context;
        this.engine = context.engine();
        this.clientState = context.state();
        this.memory = memory;
        this.direct = context.settings().get(Setting.RMA_MAPPED);
        this.limits = limits;
        this.refusedCopies = context.counters().counter("rma.single.copy.refused");
        Revocation.serve(context);
        context.poller().serve(Lane.REQUEST, Opcodes.SEGMENT, (source, frame, length, owner) -> context.directory()
                .remove(source, Raw.getInt(frame + UNBIND_ENDPOINT), Raw.getLong(frame + UNBIND_SERIAL)));
    }

    Client client() {
        return client;
    }

    SharedMemory memory() {
        return memory;
    }

    /** Says whether operations may use mappings, rather than messages. */
    boolean isDirect() {
        return direct;
    }

    public SegmentLimits limits() {
        return limits;
    }

    /** Makes a segment of zeros. Without {@code commit}, it normally takes its pages as they are touched. */
    public LocalSegment allocate(String operation, long nbytes, boolean commit) {
        boolean backed = commit || limits.mustBack();
        limits.checkSize(nbytes);
        limits.requireMemory(nbytes);
        Region region = memory.create(nbytes, backed);
        if (!backed) {
            limits.addUnbacked(region);
        }
        return enlistOrRelease(operation, Span.wrap(region.address(), nbytes, region), region);
    }

    /** Makes a segment of a whole file, which neighbours will map too. */
    public LocalSegment map(String operation, Path file, boolean writable) {
        Region region;
        try {
            region = memory.mapFile(file, writable);
        } catch (GexException e) {
            throw new GexException(clientState.message(operation, String.valueOf(e.getMessage())), e);
        }
        Span contents = Span.wrap(region.address(), region.size(), region);
        return enlistOrRelease(operation, writable ? contents : contents.asReadOnly(), region);
    }

    public LocalSegment adopt(String operation, Span contents) {
        if (!contents.isNative() || contents.size() == 0) {
            throw new IllegalArgumentException(clientState.message(
                    operation, "a segment needs native memory of at least 1 byte, not " + contents));
        }
        return enlist(operation, contents.slice(0, contents.size()), null);
    }

    public void bind(String operation, int endpoint, Segment segment) {
        engine.locked(() -> {
            clientState.check(operation);
            if (!(segment instanceof LocalSegment local) || !live.contains(local)) {
                throw new IllegalStateException(
                        clientState.message(operation, "the segment has been destroyed, or is another client's"));
            }
            checkUnbound(endpoint);
            local.endpoints.set(endpoint);
            bound.put(endpoint, local);
            context.directory().add(endpoint, local.serial, local.view, null);
        });
    }

    void checkUnbound(int endpoint) {
        if (boundTo(endpoint) != null) {
            throw new IllegalStateException(
                    "endpoint %d of rank %d has a segment already".formatted(endpoint, clientState.rank()));
        }
    }

    public @Nullable LocalSegment boundTo(int endpoint) {
        return bound.get(endpoint);
    }

    void destroy(LocalSegment segment) {
        engine.checkCanCommunicate("destroy");
        endRemoteAccess("destroy", segment);
        engine.locked(() -> {
            if (!live.contains(segment)) {
                throw new IllegalStateException(
                        clientState.message("destroy", "the segment has been destroyed already"));
            }
            discard(segment);
        });
    }

    /** Releases a segment, unless that has been done. If it is of user memory, remote access must have been ended. */
    void discard(LocalSegment segment) {
        engine.locked(() -> {
            if (live.remove(segment)) {
                segment.endpoints.stream().forEach(endpoint -> unbind(segment, endpoint));
                segment.endpoints.clear();
                release(segment);
            }
        });
    }

    /** Says whether any segment is of the user's own memory. */
    public boolean hasUserMemory() {
        return !userMemory().isEmpty();
    }

    /** Waits until no neighbour can have the kernel copy to or from a segment. It precedes {@link #close}, without the lock. */
    public void endSingleCopies() {
        userMemory().forEach(this::endSingleCopies);
    }

    /** Waits until other ranks can reach a segment only through messages, which this rank checks. Called without the lock. */
    private void endRemoteAccess(String operation, LocalSegment segment) {
        endSingleCopies(segment);
        if (segment.registration != null) {
            Revocation.revoke(context, operation, segment);
        }
    }

    private void endSingleCopies(LocalSegment segment) {
        // Once the segment is marked, no publication offers it, and so its export no longer changes.
        engine.locked(() -> segment.ending = true);
        if (segment.cmaExport != null) {
            segment.cmaExport.close();
        }
    }

    private List<LocalSegment> userMemory() {
        return engine.lockedGet(
                () -> live.stream().filter(segment -> segment.region == null).toList());
    }

    /** Takes a segment from one of its endpoints. The ranks that know of it are told to unmap it, so that its pages can go. */
    private void unbind(LocalSegment segment, int endpoint) {
        bound.remove(endpoint);
        context.directory().remove(clientState.rank(), endpoint, segment.serial);
        Span frame = Span.of(Memory.of(new byte[UNBIND_LENGTH]));
        frame.putInt(0, Opcodes.SEGMENT);
        frame.putInt(UNBIND_ENDPOINT, endpoint);
        frame.putLong(UNBIND_SERIAL, segment.serial);
        FrameRouter router = context.router();
        segment.audience.stream()
                .filter(rank -> rank != clientState.rank())
                .forEach(rank -> router.post(new CopiedFrame(router, rank, Lane.REQUEST, frame)));
    }

    /** Has {@link #close} leave the contents of the segments in place, for as long as a view of them is reachable. */
    public void keepContents() {
        keepsContents = true;
    }

    /** Releases every segment. Needs the lock. */
    public void close() {
        live.forEach(segment -> segment.endpoints.clear());
        live.forEach(this::release);
        live.clear();
        bound.clear();
    }

    private LocalSegment enlistOrRelease(String operation, Span contents, Region region) {
        try {
            return enlist(operation, contents, region);
        } catch (RuntimeException e) {
            release(region);
            throw e;
        }
    }

    private LocalSegment enlist(String operation, Span contents, @Nullable Region region) {
        return engine.lockedGet(() -> {
            clientState.check(operation);
            Registration registration = context.router()
                    .nativeRma()
                    .map(rma -> context.router().lockedGet(() -> rma.register(contents)))
                    .orElse(null);
            byte[] key = registration == null ? new byte[0] : registration.key();
            SegmentView view = new SegmentView(
                    clientState.rank(),
                    contents.start(),
                    contents.size(),
                    key,
                    contents,
                    null,
                    direct ? Mechanism.MAPPED : Mechanism.MESSAGES,
                    contents.isReadOnly());
            LocalSegment segment =
                    new LocalSegment(this, context.router().nextSerial(), contents, region, registration, view);
            live.add(segment);
            return segment;
        });
    }

    /** Releases a segment that the directory no longer has. Taking the router's lock waits out any copy to or from it. */
    private void release(LocalSegment segment) {
        context.router().locked(() -> {
            if (segment.registration != null) {
                segment.registration.close();
            }
        });
        if (segment.region != null && keepsContents) {
            segment.region.seal();
        } else if (segment.region != null) {
            release(segment.region);
        }
    }

    private void release(Region region) {
        limits.removeUnbacked(region);
        region.release();
    }
}
