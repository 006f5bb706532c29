package dev.gex.internal.am;

import dev.gex.ActiveMessages;
import dev.gex.GexException;
import dev.gex.internal.memory.Raw;
import dev.gex.internal.memory.Span;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.progress.ThreadMark;
import dev.gex.internal.segment.SegmentDirectory;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.Reassembler;
import dev.gex.internal.wire.TrafficCounters;
import dev.gex.spi.FrameSink;
import dev.gex.spi.Lane;
import java.util.Arrays;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Runs the handlers of the users' messages that arrive on one lane. */
final class AmReceiver implements FrameSink {
    private final ProgressEngine engine;
    private final SegmentDirectory directory;
    private final HandlerTables tables;
    private final TrafficCounters traffic;
    private final boolean requests;
    private final Token token;
    private final ThreadMark inHandler;

    private final Reassembler longs;

    /** By handler index, the header of the last Short that passed every check, and the handler that it reached. */
    private final long[] knownHeaders = new long[HandlerTable.SIZE];

    private final HandlerTable.@Nullable Entry[] knownEntries = new HandlerTable.Entry[HandlerTable.SIZE];

    AmReceiver(ClientContext context, HandlerTables tables, Lane lane) {
        this.engine = context.engine();
        this.directory = context.directory();
        this.traffic = context.router().traffic();
        this.tables = tables;
        this.inHandler = engine.handlerMark();
        this.requests = lane == Lane.REQUEST;
        this.token = new Token(context, tables, requests);
        this.longs = new Reassembler(engine);
    }

    @Override
    public void onFrame(int source, long frame, int length, Object owner) {
        long header = Raw.getLong(frame);
        int index = AmFrame.handler(header) % HandlerTable.SIZE;
        HandlerTable.Entry known = knownEntries[index];
        if (known != null && knownHeaders[index] == header && AmFrame.tail(AmFrame.argCount(header)) <= length) {
            run(known, source, frame, header, owner);
        } else {
            checkAndRun(source, frame, length, owner, header);
        }
    }

    /** Clears the cache of checked Shorts, since an endpoint has been made or destroyed. */
    void forgetHandlers() {
        Arrays.fill(knownEntries, null);
    }

    private void checkAndRun(int source, long frame, int length, Object owner, long header) {
        int form = AmFrame.form(header);
        int tail = AmFrame.tail(AmFrame.argCount(header));
        if (tail > length || AmFrame.argCount(header) > ActiveMessages.MAX_ARGS) {
            throw new GexException("its header does not fit its " + length + " bytes");
        }
        HandlerTable table = tables.find(AmFrame.targetEndpoint(header));
        HandlerTable.Entry entry = table == null ? null : table.at(AmFrame.handler(header));
        if (entry == null || !entry.accepts(header, requests)) {
            refuse(source, header, table, entry);
            return;
        }
        if (form == AmFrame.SHORT) {
            int index = AmFrame.handler(header) % HandlerTable.SIZE;
            knownHeaders[index] = header;
            knownEntries[index] = entry;
        } else if (form == AmFrame.MEDIUM) {
            token.payloadView().rebase(frame + tail, length - tail, owner);
        } else if (!land(source, header, frame + tail, length - tail)) {
            return;
        }
        run(entry, source, frame, header, owner);
    }

    private void run(HandlerTable.Entry entry, int source, long frame, long header, Object owner) {
        token.begin(source, frame, header, owner);
        inHandler.enter();
        try {
            entry.handler().handle(token);
            token.checkReturn();
        } catch (Throwable thrown) {
            blame(entry, source, header, thrown);
        } finally {
            token.end();
            inHandler.leave();
            traffic.countHandled(source);
        }
    }

    /** Takes in a Long, or a piece of one, and says whether its whole payload is now in place. */
    private boolean land(int source, long header, long tail, int tailLength) {
        boolean fragmented = AmFrame.form(header) == AmFrame.FRAGMENTED;
        int piece = tailLength - (fragmented ? AmFrame.PIECE : AmFrame.DIRECT_TAIL);
        if (piece < 0) {
            throw new GexException("a Long is cut short");
        }
        long destination = Raw.getLong(tail + AmFrame.DESTINATION);
        long nbytes = Raw.getLong(tail + AmFrame.SIZE);
        if (nbytes == 0) {
            token.payloadView().rebase(destination, 0, this);
            return true;
        }
        SegmentView segment = directory.own(AmFrame.targetEndpoint(header));
        if (!segment.holds(destination, nbytes)) {
            throw new GexException("a Long's " + segment.describeMiss(destination, nbytes));
        }
        if (fragmented && piece == nbytes) {
            Raw.copy(null, tail + AmFrame.PIECE, null, destination, piece);
        } else if (fragmented) {
            LongFunction<@Nullable Span> memory = total -> Span.wrap(destination, total, segment);
            if (!longs.add(source, tail + AmFrame.SIZE, tailLength - AmFrame.SIZE, memory)
                    .isWhole()) {
                return false;
            }
        }
        token.payloadView().rebase(destination, nbytes, segment);
        return true;
    }

    private void refuse(int source, long header, @Nullable HandlerTable table, HandlerTable.@Nullable Entry entry) {
        String problem = table == null
                ? "there is no such endpoint"
                : entry == null
                        ? "none is registered there; register handlers before a barrier that the senders wait in"
                        : "that is " + entry.spec();
        engine.state()
                .failJob(
                        "%s with %d arguments names handler %d of endpoint %d, but %s"
                                .formatted(
                                        describe(source, header),
                                        AmFrame.argCount(header),
                                        AmFrame.handler(header),
                                        AmFrame.targetEndpoint(header),
                                        problem),
                        null);
    }

    private void blame(HandlerTable.Entry entry, int source, long header, Throwable thrown) {
        engine.state()
                .failJob(
                        "handler %d ('%s'), running for %s, threw %s"
                                .formatted(
                                        AmFrame.handler(header), entry.spec().name(), describe(source, header), thrown),
                        thrown);
    }

    private String describe(int source, long header) {
        return "a %s %s from rank %d".formatted(AmFrame.kind(header), requests ? "request" : "reply", source);
    }
}
