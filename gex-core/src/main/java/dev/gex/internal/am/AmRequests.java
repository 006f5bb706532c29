package dev.gex.internal.am;

import dev.gex.ActiveMessages;
import dev.gex.Memory;
import dev.gex.MessageKind;
import dev.gex.PreparedMessage;
import dev.gex.internal.am.Call.WhenFull;
import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.segment.Targets;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.RingOutlet;
import dev.gex.internal.wire.SendContext;
import dev.gex.internal.wire.SendContexts;
import dev.gex.spi.Lane;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Requests to the members of one team. */
public final class AmRequests extends AmSender implements ActiveMessages {
    private final Group group;
    private final Targets targets;

    private final SendContexts contexts;

    /** By the index of the send context whose thread uses it. Made on first use. */
    private final @Nullable SourceDescriptor[] descriptors;

    public AmRequests(ClientContext context, Group group, Targets targets) {
        super(context, Lane.REQUEST);
        this.group = group;
        this.targets = targets;
        this.contexts = router.contexts();
        this.descriptors = new SourceDescriptor[contexts.size()];
    }

    @Override
    public void requestShort(int rank, int handler) {
        shortTo(Call.REQUEST_SHORT, rank, handler, 0, 0, null);
    }

    @Override
    public void requestShort(int rank, int handler, int arg0) {
        shortTo(Call.REQUEST_SHORT, rank, handler, 1, AmFrame.pack(arg0, 0), null);
    }

    @Override
    public void requestShort(int rank, int handler, int arg0, int arg1) {
        shortTo(Call.REQUEST_SHORT, rank, handler, 2, AmFrame.pack(arg0, arg1), null);
    }

    @Override
    public void requestShort(int rank, int handler, int... args) {
        shortTo(Call.REQUEST_SHORT, rank, handler, args.length, 0, args);
    }

    @Override
    public boolean tryRequestShort(int rank, int handler, int... args) {
        return shortTo(Call.TRY_REQUEST_SHORT, rank, handler, args.length, 0, args);
    }

    @Override
    public void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes) {
        send(Call.REQUEST_MEDIUM, rank, handler, 0, 0, null, memory, offset, nbytes, 0);
    }

    @Override
    public void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int arg0) {
        send(Call.REQUEST_MEDIUM, rank, handler, 1, AmFrame.pack(arg0, 0), null, memory, offset, nbytes, 0);
    }

    @Override
    public void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int arg0, int arg1) {
        send(Call.REQUEST_MEDIUM, rank, handler, 2, AmFrame.pack(arg0, arg1), null, memory, offset, nbytes, 0);
    }

    @Override
    public void requestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int... args) {
        send(Call.REQUEST_MEDIUM, rank, handler, args.length, 0, args, memory, offset, nbytes, 0);
    }

    @Override
    public boolean tryRequestMedium(int rank, int handler, Memory memory, long offset, long nbytes, int... args) {
        return send(Call.TRY_REQUEST_MEDIUM, rank, handler, args.length, 0, args, memory, offset, nbytes, 0);
    }

    @Override
    public void requestLong(int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress) {
        send(Call.REQUEST_LONG, rank, handler, 0, 0, null, memory, offset, nbytes, remoteAddress);
    }

    @Override
    public void requestLong(
            int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int arg0) {
        send(Call.REQUEST_LONG, rank, handler, 1, AmFrame.pack(arg0, 0), null, memory, offset, nbytes, remoteAddress);
    }

    @Override
    public void requestLong(
            int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int arg0, int arg1) {
        send(
                Call.REQUEST_LONG,
                rank,
                handler,
                2,
                AmFrame.pack(arg0, arg1),
                null,
                memory,
                offset,
                nbytes,
                remoteAddress);
    }

    @Override
    public void requestLong(
            int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args) {
        send(Call.REQUEST_LONG, rank, handler, args.length, 0, args, memory, offset, nbytes, remoteAddress);
    }

    @Override
    public boolean tryRequestLong(
            int rank, int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args) {
        return send(Call.TRY_REQUEST_LONG, rank, handler, args.length, 0, args, memory, offset, nbytes, remoteAddress);
    }

    @Override
    public PreparedMessage prepare(
            MessageKind kind, int rank, @Nullable Memory buffer, long least, long most, int argCount) {
        return Objects.requireNonNull(
                descriptor().prepare("prepare", WhenFull.WAIT, kind, rank, buffer, least, most, argCount));
    }

    @Override
    public @Nullable PreparedMessage tryPrepare(
            MessageKind kind, int rank, @Nullable Memory buffer, long least, long most, int argCount) {
        return descriptor().prepare("tryPrepare", WhenFull.REFUSE, kind, rank, buffer, least, most, argCount);
    }

    @Override
    public int maxMedium() {
        return AmFrame.MAX_PAYLOAD;
    }

    @Override
    public long maxLong() {
        return AmFrame.MAX_LONG;
    }

    @Override
    void admit(String operation, int rank) {
        engine.checkCanStart(operation);
        group.check(operation, rank);
    }

    @Override
    int jobRankOf(int rank) {
        return group.jobRankOf(rank);
    }

    @Override
    long endpointsTo(int rank) {
        return AmFrame.endpointPair(group.endpointOf(rank), group.endpoint());
    }

    @Override
    SegmentView segmentOf(String operation, int rank, long destination, long nbytes) {
        return targets.require(operation, rank, destination, nbytes, true);
    }

    @Override
    @Nullable
    RingOutlet ringTo(int jobRank) {
        SendContext sendContext = router.isNeighbour(jobRank) ? contexts.acquire() : null;
        return sendContext == null ? null : sendContext.connectTo(jobRank);
    }

    /** Returns the descriptor that the calling thread reuses, if it has a send context. */
    private SourceDescriptor descriptor() {
        SendContext sendContext = contexts.current();
        SourceDescriptor descriptor = sendContext == null ? null : descriptors[sendContext.index()];
        // A thread may have ended with its message still prepared.
        if (descriptor == null || descriptor.isInUse()) {
            descriptor = new SourceDescriptor(this);
            if (sendContext != null) {
                descriptors[sendContext.index()] = descriptor;
            }
        }
        return descriptor;
    }

    private boolean shortTo(Call call, int rank, int handler, int count, long packed, int @Nullable [] args) {
        SendContext sendContext = args == null && rank >= 0 && rank < group.size() ? contexts.current() : null;
        RingOutlet ring = sendContext == null ? null : sendContext.opened(group.jobRankOf(rank));
        return (ring != null
                        && AmFrame.isLegal(handler, count)
                        && !group.isDestroyed()
                        && engine.isUnrestricted()
                        && !clientState.isOverrun()
                        && ring.offerRequest(AmFrame.header(endpointsTo(rank), handler, AmFrame.SHORT, count), packed))
                || send(call, rank, handler, count, packed, args, Span.EMPTY, 0, 0, 0);
    }
}
