package dev.gex.internal.am;

import dev.gex.Endpoint;
import dev.gex.HandlerSpec;
import dev.gex.Memory;
import dev.gex.Message;
import dev.gex.MessageKind;
import dev.gex.PreparedMessage;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.shm.PeerSender;
import dev.gex.internal.shm.ShmTransport;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.PendingQueue;
import dev.gex.internal.wire.Prefetcher;
import dev.gex.internal.wire.SendCounters;
import dev.gex.spi.Lane;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The message that one lane's handler is running for, read in place, and the reply to it. One object serves all. */
final class Token extends AmSender implements Message {
    private final HandlerTables tables;
    private final boolean request;
    private final Span payload = Span.wrap(0, 0, this);

    private final SourceDescriptor descriptor;
    private final PendingQueue pending;
    private final SendCounters counters;

    /** What the last message came through. */
    private @Nullable Object origin;

    /** The ring for replies to that, if it came from a neighbour. */
    private @Nullable PeerSender ring;

    /** 0 while no handler runs. */
    private long frame;

    private long header;
    private int source;
    private boolean replied;

    Token(ClientContext context, HandlerTables tables, boolean request) {
        super(context, Lane.REPLY);
        this.tables = tables;
        this.request = request;
        this.descriptor = new SourceDescriptor(this, tables.stagingBuffers());
        this.pending = router.pending();
        this.counters = router.replyCounters();
    }

    Span payloadView() {
        return payload;
    }

    void begin(int sourceRank, long address, long word, Object owner) {
        // A reference store costs a collector barrier, and the origin seldom changes.
        if (origin != owner) {
            origin = owner;
            ring = ShmTransport.replySenderOf(owner);
        }
        source = sourceRank;
        frame = address;
        header = word;
        replied = false;
    }

    /** Throws if the handler, which has returned, left something undone. */
    void checkReturn() {
        if (descriptor.isOpen() || engine.safeLocks().anyHeld()) {
            throw new IllegalStateException("it returned "
                    + (descriptor.isOpen() ? "with its reply still prepared" : "holding a handler-safe lock"));
        }
    }

    void end() {
        descriptor.close();
        frame = 0;
        payload.revoke();
    }

    @Override
    public int source() {
        checkLive("source");
        return source;
    }

    @Override
    public Endpoint endpoint() {
        return table("endpoint").endpoint();
    }

    @Override
    public HandlerSpec handler() {
        return table("handler").specAt(AmFrame.handler(header));
    }

    @Override
    public MessageKind kind() {
        checkLive("kind");
        return AmFrame.kind(header);
    }

    @Override
    public boolean isRequest() {
        return request;
    }

    @Override
    public int argCount() {
        checkLive("argCount");
        return AmFrame.argCount(header);
    }

    @Override
    public int arg(int index) {
        checkLive("arg");
        if (index < 0 || index >= AmFrame.argCount(header)) {
            throw new IndexOutOfBoundsException(clientState.message(
                    "arg", "there is no argument %d in a message with %d".formatted(index, AmFrame.argCount(header))));
        }
        return Raw.getInt(AmFrame.arg(frame, index));
    }

    @Override
    public long longArg(int index) {
        return Integer.toUnsignedLong(arg(index)) | ((long) arg(index + 1) << Integer.SIZE);
    }

    @Override
    public Memory payload() {
        checkLive("payload");
        return AmFrame.form(header) == AmFrame.SHORT ? Span.EMPTY : payload;
    }

    @Override
    public long destination() {
        if (kind() != MessageKind.LONG) {
            throw new IllegalStateException(clientState.message("destination", "a " + kind() + " message has none"));
        }
        return Raw.getLong(frame + AmFrame.tail(AmFrame.argCount(header)) + AmFrame.DESTINATION);
    }

    @Override
    public void replyShort(int handler) {
        shortTo("replyShort", true, handler, 0, 0, null);
    }

    @Override
    public void replyShort(int handler, int arg0) {
        shortTo("replyShort", true, handler, 1, AmFrame.pack(arg0, 0), null);
    }

    @Override
    public void replyShort(int handler, int arg0, int arg1) {
        shortTo("replyShort", true, handler, 2, AmFrame.pack(arg0, arg1), null);
    }

    @Override
    public void replyShort(int handler, int... args) {
        shortTo("replyShort", true, handler, args.length, 0, args);
    }

    @Override
    public boolean tryReplyShort(int handler, int... args) {
        return shortTo("tryReplyShort", false, handler, args.length, 0, args);
    }

    @Override
    public void replyMedium(int handler, Memory memory, long offset, long nbytes) {
        mediumTo("replyMedium", true, handler, memory, offset, nbytes, 0, 0, null);
    }

    @Override
    public void replyMedium(int handler, Memory memory, long offset, long nbytes, int arg0) {
        mediumTo("replyMedium", true, handler, memory, offset, nbytes, 1, AmFrame.pack(arg0, 0), null);
    }

    @Override
    public void replyMedium(int handler, Memory memory, long offset, long nbytes, int arg0, int arg1) {
        mediumTo("replyMedium", true, handler, memory, offset, nbytes, 2, AmFrame.pack(arg0, arg1), null);
    }

    @Override
    public void replyMedium(int handler, Memory memory, long offset, long nbytes, int... args) {
        mediumTo("replyMedium", true, handler, memory, offset, nbytes, args.length, 0, args);
    }

    @Override
    public boolean tryReplyMedium(int handler, Memory memory, long offset, long nbytes, int... args) {
        return mediumTo("tryReplyMedium", false, handler, memory, offset, nbytes, args.length, 0, args);
    }

    @Override
    public void replyLong(int handler, Memory memory, long offset, long nbytes, long remoteAddress) {
        longTo("replyLong", true, handler, memory, offset, nbytes, remoteAddress, 0, 0, null);
    }

    @Override
    public void replyLong(int handler, Memory memory, long offset, long nbytes, long remoteAddress, int arg0) {
        longTo("replyLong", true, handler, memory, offset, nbytes, remoteAddress, 1, AmFrame.pack(arg0, 0), null);
    }

    @Override
    public void replyLong(
            int handler, Memory memory, long offset, long nbytes, long remoteAddress, int arg0, int arg1) {
        longTo("replyLong", true, handler, memory, offset, nbytes, remoteAddress, 2, AmFrame.pack(arg0, arg1), null);
    }

    @Override
    public void replyLong(int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args) {
        longTo("replyLong", true, handler, memory, offset, nbytes, remoteAddress, args.length, 0, args);
    }

    @Override
    public boolean tryReplyLong(int handler, Memory memory, long offset, long nbytes, long remoteAddress, int... args) {
        return longTo("tryReplyLong", false, handler, memory, offset, nbytes, remoteAddress, args.length, 0, args);
    }

    @Override
    public PreparedMessage prepareReply(
            MessageKind kind, @Nullable Memory buffer, long least, long most, int argCount) {
        return Objects.requireNonNull(prepare("prepareReply", true, kind, buffer, least, most, argCount));
    }

    @Override
    public @Nullable PreparedMessage tryPrepareReply(
            MessageKind kind, @Nullable Memory buffer, long least, long most, int argCount) {
        return prepare("tryPrepareReply", false, kind, buffer, least, most, argCount);
    }

    @Override
    void cancelled() {
        replied = false;
    }

    /** Replies that are queued go first, and only the router knows for whom those are. */
    @Override
    @Nullable
    PeerSender directSender(int rank) {
        return pending.isIdle() ? ring : null;
    }

    @Override
    void beginDirect(String operation, int rank) {
        // The poll that runs the handler holds the dispatch lock, which guards the reply rings.
    }

    @Override
    void endDirect() {}

    @Override
    SendCounters directCounters() {
        return counters;
    }

    @Override
    Prefetcher prefetcher() {
        return router.replyPrefetcher();
    }

    @Override
    void checkTarget(String operation, int rank) {
        // A closing rank still answers, and a reply to a rank that has failed is dropped.
    }

    /** A reply never waits, since its handler holds the dispatch lock. */
    @Override
    boolean awaitRoom(String operation, int rank, int length, long copy) {
        return false;
    }

    @Override
    boolean awaitSharedRoom(String operation, int rank, int length, long copy) {
        return false;
    }

    private @Nullable SourceDescriptor prepare(
            String operation,
            boolean wait,
            MessageKind kind,
            @Nullable Memory buffer,
            long least,
            long most,
            int argCount) {
        long endpoints = checkCanReply(operation);
        SourceDescriptor prepared = descriptor.prepare(
                operation,
                wait,
                Objects.requireNonNull(kind, "kind"),
                source,
                endpoints,
                buffer,
                least,
                most,
                argCount);
        replied = prepared != null;
        return prepared;
    }

    private boolean shortTo(
            String operation, boolean wait, int handler, int count, long packed, int @Nullable [] args) {
        long reply = header(operation, checkCanReply(operation), handler, AmFrame.SHORT, count);
        PeerSender direct = directSender(source);
        if (args == null && direct != null && direct.offer(reply, packed)) {
            // Only the holder of the dispatch lock sums these counts, so this one may follow its message.
            counters.countSent(source, SendCounters.Kind.SHORT, 0);
            replied = true;
        } else {
            replied = send(operation, wait, source, reply, packed, args, Span.EMPTY, 0, 0);
        }
        return replied;
    }

    private boolean mediumTo(
            String operation,
            boolean wait,
            int handler,
            Memory memory,
            long offset,
            long nbytes,
            int count,
            long packed,
            int @Nullable [] args) {
        long reply = header(operation, checkCanReply(operation), handler, AmFrame.MEDIUM, count);
        Span from = Span.of(memory);
        checkPayload(operation, from, offset, nbytes, AmFrame.MAX_PAYLOAD);
        replied = send(operation, wait, source, reply, packed, args, from, offset, nbytes);
        return replied;
    }

    private boolean longTo(
            String operation,
            boolean wait,
            int handler,
            Memory memory,
            long offset,
            long nbytes,
            long destination,
            int count,
            long packed,
            int @Nullable [] args) {
        long reply = header(operation, checkCanReply(operation), handler, AmFrame.DIRECT, count);
        Span from = Span.of(memory);
        checkPayload(operation, from, offset, nbytes, AmFrame.MAX_LONG);
        SegmentView view = nbytes == 0
                ? SegmentView.NONE
                : context.directory()
                        .require(operation, source, AmFrame.sourceEndpoint(header), destination, nbytes, true);
        replied = sendLong(operation, wait, source, reply, packed, args, from, offset, nbytes, view, destination);
        return replied;
    }

    /** Throws unless a reply may be sent now, and returns its endpoint pair. */
    private long checkCanReply(String operation) {
        checkLive(operation);
        if (!request || replied) {
            String problem = request ? "the request has been answered already" : "a reply cannot be answered";
            throw new IllegalStateException(clientState.message(operation, problem));
        }
        if (engine.safeLocks().anyHeld()) {
            throw new IllegalStateException(clientState.message(operation, "not allowed under a handler-safe lock"));
        }
        return AmFrame.reversePair(header);
    }

    private HandlerTable table(String operation) {
        checkLive(operation);
        return tables.require(AmFrame.targetEndpoint(header));
    }

    private void checkLive(String operation) {
        if (frame == 0 || !engine.isInHandler()) {
            throw new IllegalStateException(
                    clientState.message(operation, "a Message can be used only by its handler, while that runs"));
        }
    }
}
