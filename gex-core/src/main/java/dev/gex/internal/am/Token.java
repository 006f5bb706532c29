package dev.gex.internal.am;

import dev.gex.Endpoint;
import dev.gex.HandlerSpec;
import dev.gex.Memory;
import dev.gex.Message;
import dev.gex.MessageKind;
import dev.gex.PreparedMessage;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.Fabric;
import dev.gex.spi.Conduit;
import dev.gex.spi.Lane;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The message that one lane's handler is running for, read in place, and the reply to it. One object serves all. */
final class Token extends Sender implements Message {
    private final HandlerTables tables;
    private final boolean request;
    private final Span payload = Span.wrap(0, 0, this);

    /** By job rank, made on first use. */
    private final @Nullable Express[] expresses;

    /** 0 while no handler runs. */
    private long frame;

    private long header;
    private int source;
    private boolean replied;

    Token(Fabric fabric, HandlerTables tables, boolean request) {
        super(fabric);
        this.tables = tables;
        this.request = request;
        this.expresses = new Express[request ? fabric.topology().size() : 0];
    }

    Span payloadView() {
        return payload;
    }

    void begin(int sourceRank, long address, long word) {
        source = sourceRank;
        frame = address;
        header = word;
        replied = false;
    }

    /** Throws if the handler, which has returned, left something undone. */
    void checkReturn() {
        if (draft.isOpen() || engine.safeLocks().anyHeld()) {
            throw new IllegalStateException("it returned "
                    + (draft.isOpen() ? "with its reply still prepared" : "holding a handler-safe lock"));
        }
    }

    void end() {
        draft.close();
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
            throw new IndexOutOfBoundsException(health.message(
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
            throw new IllegalStateException(health.message("destination", "a " + kind() + " message has none"));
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
    Lane lane() {
        return Lane.REPLY;
    }

    @Override
    long open(String operation, boolean wait, int rank, int length) {
        // Set first, because the reply handlers that run during a wait could hold this token too.
        replied = true;
        long claimed = wait ? wire.claimReply(rank, length) : wire.tryClaim(rank, Lane.REPLY, length);
        replied = wait || claimed != Conduit.FULL;
        return claimed;
    }

    @Override
    void release() {
        // The poll that runs the handler holds the lock.
    }

    @Override
    void cancelled() {
        replied = false;
    }

    @Override
    boolean carry(String operation, boolean wait, FragmentedLong transfer) {
        if (!wait) {
            replied = transfer.sendOrQueue(fabric.pendingSends());
            return replied;
        }
        replied = true;
        for (long state = ProgressEngine.FRESH; !transfer.send() && !wire.isGone(source); ) {
            state = wire.pauseForReply(state);
        }
        return true;
    }

    private @Nullable SourceDescriptor prepare(
            String operation,
            boolean wait,
            MessageKind kind,
            @Nullable Memory buffer,
            long least,
            long most,
            int argCount) {
        long route = admit(operation);
        return draft.prepare(
                operation, wait, Objects.requireNonNull(kind, "kind"), source, route, buffer, least, most, argCount);
    }

    private boolean shortTo(
            String operation, boolean wait, int handler, int count, long packed, int @Nullable [] args) {
        long reply = header(operation, admit(operation), handler, AmFrame.SHORT, count);
        Express express = expresses[source];
        if (express == null) {
            expresses[source] = Express.to(wire, source, Lane.REPLY);
        } else if (express.send(reply, packed, args)) {
            replied = true;
            return true;
        }
        return sendShort(operation, wait, source, reply, packed, args);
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
        long reply = header(operation, admit(operation), handler, AmFrame.MEDIUM, count);
        return sendMedium(operation, wait, source, reply, packed, args, Span.of(memory), offset, nbytes);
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
        long reply = header(operation, admit(operation), handler, AmFrame.PLACED, count);
        Span from = Span.of(memory);
        checkPayload(operation, from, offset, nbytes, AmFrame.MAX_LONG);
        SegmentView view = nbytes == 0
                ? SegmentView.NONE
                : fabric.directory().require(operation, source, AmFrame.sourceEndpoint(header), destination, nbytes);
        return sendLong(operation, wait, source, reply, packed, args, from, offset, nbytes, view, destination);
    }

    /** Throws unless a reply may be sent now, and returns its route. */
    private long admit(String operation) {
        checkLive(operation);
        if (!request || replied) {
            String problem = request ? "the request has been answered already" : "a reply cannot be answered";
            throw new IllegalStateException(health.message(operation, problem));
        }
        if (engine.safeLocks().anyHeld()) {
            throw new IllegalStateException(health.message(operation, "not allowed under a handler-safe lock"));
        }
        return AmFrame.routeBack(header);
    }

    private HandlerTable table(String operation) {
        checkLive(operation);
        return tables.require(AmFrame.targetEndpoint(header));
    }

    private void checkLive(String operation) {
        if (frame == 0 || !engine.isRestricted()) {
            throw new IllegalStateException(
                    health.message(operation, "a Message can be used only by its handler, while that runs"));
        }
    }
}
