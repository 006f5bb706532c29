package dev.gex.conduit.udp;

import dev.gex.internal.memory.Raw;
import dev.gex.spi.Conduit;
import dev.gex.spi.FrameBatch;
import dev.gex.spi.Lane;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The conversation with one peer: what goes into each datagram, when it goes, and when to give up. */
final class UdpLink {
    static final long NEVER = Long.MAX_VALUE;

    /** Held frames get a buffer for about this many of their size, and of no less than {@link #MIN_HELD_CAPACITY}. */
    private static final int FRAMES_PER_BATCH = 16;

    private static final int MIN_HELD_CAPACITY = 16 << 10;

    /** A datagram whose body is at most this long fits every MTU, together with its own, UDP's and IPv6's headers. */
    private static final int SHORT_BODY = PeerAddress.MIN_MTU - DatagramHeader.SIZE - 48;

    final int rank;

    /** Whether the transport has this link on its list of those with a deadline. */
    boolean scheduled;

    private final ReliableTransport transport;
    private final UdpConfig config;
    private final DatagramOutput output;
    private final RttEstimator roundTrip = new RttEstimator();
    private final SendWindow outbound;
    private final ReceiveWindow inbound;
    private final Reassembly reassembly;
    private final Flow requests;
    private final Flow replies;
    private final Flow oneSided;

    private long ackAt = NEVER;
    private long probeAt = NEVER;
    private long waitingSince;
    private long waited;
    private boolean wantsAnswer;

    /**
     * Whether the last batch was a full part of a put, which others will follow, and has not been acknowledged. The answers
     * then wait for that acknowledgement, and do not take a datagram each.
     */
    private boolean streaming;

    /**
     * Whether the last batch was a lone request that followed one of the peer's. The peer is then likely to be
     * waiting for the next one, which is sent at once. That takes an all-reduce of 1 KiB from 7.4 to 6.6 µs.
     */
    private boolean exchanging;

    private int pings;
    private boolean heardSinceSweep;

    // What the peer has sent in the second half of the present wait: anything, and an answer to a short datagram.
    private boolean heardRecently;
    private boolean answeredRecently;

    /** One lane of the link. */
    private static final class Flow {
        final Lane lane;
        final Credit credit;
        final FrameBatch.Pacer pacer = new FrameBatch.Pacer();

        @Nullable
        Batch open;

        boolean stalled;

        Flow(Lane lane, UdpConfig config) {
            this.lane = lane;
            credit = new Credit(config.origin(), config.window());
        }
    }

    UdpLink(ReliableTransport transport, int rank, PathLimits path) {
        this.transport = transport;
        this.rank = rank;
        config = transport.config;
        output = transport.output;
        outbound = new SendWindow(config.origin(), path, transport.buffers, roundTrip);
        inbound = new ReceiveWindow(config.origin());
        reassembly = new Reassembly(transport.buffers, transport.arrivals, config.counters());
        requests = new Flow(Lane.REQUEST, config);
        replies = new Flow(Lane.REPLY, config);
        oneSided = new Flow(Lane.ONE_SIDED, config);
    }

    boolean hasCredit(Lane lane) {
        return flow(lane).credit.isAvailable();
    }

    /** Notes that a frame waits for credit. The datagram that returns it may be lost, so the link asks until one comes. */
    void stall(Lane lane, long now) {
        Flow flow = flow(lane);
        if (!flow.stalled) {
            flow.stalled = true;
            config.counters().stalls.increment();
        }
        seal(flow, now);
        startProbeTimer(now);
    }

    /** Adds a frame to the open batch, if there is one and it fits. */
    boolean tryAppend(Lane lane, long frame, int length) {
        Batch open = flow(lane).open;
        if (open == null || open.length + FrameBatch.spaceFor(length) > Math.min(open.capacity, FrameBatch.LONGEST)) {
            return false;
        }
        Raw.copy(null, frame, null, FrameBatch.next(open.start, open.length), length);
        open.length = FrameBatch.add(open.start, open.length, length);
        return true;
    }

    /** Starts a new batch with the frame in {@code claims}, and sends it unless more frames are likely to follow. */
    void begin(Lane lane, StagingBuffer claims, int length, long now) {
        Flow flow = flow(lane);
        seal(flow, now);
        int space = FrameBatch.add(claims.address(), 0, length);
        boolean lone = (outbound.isEmpty() || exchanging || flow.pacer.isLone(now)) && !(streaming && flow == replies);
        if (lone || space > FrameBatch.LONGEST / 2) {
            flow.open = claims.extract(claims.address(), space);
            seal(flow, now);
        } else {
            flow.open = transport.buffers.take(
                    Math.max(MIN_HELD_CAPACITY, Math.min(Batch.MAX_CAPACITY, FRAMES_PER_BATCH * space)));
            flow.pacer.opened(now);
            tryAppend(lane, FrameBatch.next(claims.address(), 0), length);
        }
    }

    /** Sends a whole batch, after any that is open. */
    void send(Lane lane, Batch batch, long now) {
        Flow flow = flow(lane);
        seal(flow, now);
        flow.open = batch;
        seal(flow, now);
    }

    /** Says whether none of a sound datagram's fragments has arrived before. */
    boolean isNew(long header) {
        int sequence = Raw.getInt(header + DatagramHeader.SEQUENCE);
        int count = DatagramHeader.fragments(header);
        return inbound.isCurrent(sequence, count) && inbound.countFresh(sequence, count) == count;
    }

    boolean isHolding() {
        return requests.open != null || replies.open != null || oneSided.open != null;
    }

    boolean isFlushed() {
        return outbound.isEmpty() && !isHolding();
    }

    /** Takes in a sound datagram, and says whether it held any news. */
    boolean receive(long header, long now) {
        int requestCredit = Raw.getInt(header + DatagramHeader.CREDIT);
        int replyCredit = Raw.getInt(header + DatagramHeader.CREDIT + Integer.BYTES);
        int oneSidedCredit = Raw.getInt(header + DatagramHeader.ONE_SIDED_CREDIT);
        boolean data = DatagramHeader.has(header, DatagramHeader.DATA);
        if (data
                && !inbound.isCurrent(Raw.getInt(header + DatagramHeader.SEQUENCE), DatagramHeader.fragments(header))) {
            config.counters().stale.increment();
            return false;
        }
        if (!outbound.isPlausible(header)
                || !requests.credit.isPlausible(requestCredit)
                || !replies.credit.isPlausible(replyCredit)
                || !oneSided.credit.isPlausible(oneSidedCredit)) {
            config.counters().malformed.increment();
            return false;
        }
        heardSinceSweep = true;
        heardRecently = true;
        // A peer that hears nothing only repeats itself and asks for answers.
        answeredRecently |= !DatagramHeader.has(header, DatagramHeader.URGENT);
        wantsAnswer = false;
        boolean news = outbound.acknowledge(header, now);
        // While fragments are out, only their arrival counts: a path may pass short datagrams and drop long ones.
        if (news || outbound.isEmpty()) {
            waited = 0;
            probeAt = NEVER;
        }
        news |= refund(requests, requestCredit);
        news |= refund(replies, replyCredit);
        news |= refund(oneSided, oneSidedCredit);
        news |= data && store(header, now);
        if (DatagramHeader.has(header, DatagramHeader.URGENT)) {
            ackAt = now;
        }
        transmit(now);
        return news;
    }

    /** Gives back the credit for a batch that has been handled. */
    void free(Batch batch) {
        if (flow(batch.lane).credit.free(batch.sentLength)) {
            ackAt = 0;
        }
    }

    /** Returns when {@link #advance} next has something to do. */
    long deadline() {
        return isHolding() ? 0 : Math.min(ackAt, probeAt);
    }

    /** Sends whatever is due, or with {@code all} every held frame too. */
    void advance(long now, boolean all) {
        if (all || !streaming || now >= ackAt) {
            seal(replies, now);
        }
        sealIfDue(requests, all, now);
        sealIfDue(oneSided, all, now);
        if (now >= probeAt) {
            probe(now);
        }
        if (now >= ackAt) {
            sendAcknowledgement(0);
        }
    }

    /** Asks for a sign of life, if there has been none since the last call and none is awaited. */
    void checkAlive(long now) {
        if (!heardSinceSweep && probeAt == NEVER) {
            wantsAnswer = true;
            pings = 0;
            sendAcknowledgement(DatagramHeader.URGENT);
            startProbeTimer(now);
        }
        heardSinceSweep = false;
    }

    private boolean isStalled() {
        return requests.stalled || replies.stalled || oneSided.stalled;
    }

    private Flow flow(Lane lane) {
        return lane == Lane.REQUEST ? requests : lane == Lane.REPLY ? replies : oneSided;
    }

    private boolean refund(Flow flow, int total) {
        if (!flow.credit.refund(total)) {
            return false;
        }
        flow.stalled = false;
        pings = 0;
        return true;
    }

    private boolean store(long header, long now) {
        int sequence = Raw.getInt(header + DatagramHeader.SEQUENCE);
        int count = DatagramHeader.fragments(header);
        int fresh = inbound.countFresh(sequence, count);
        boolean duplicate = fresh == 0;
        if (duplicate) {
            config.counters().duplicate.increment();
        } else {
            Flow flow = flow(DatagramHeader.lane(header));
            Batch batch = reassembly.add(header, fresh, flow.lane, flow.credit);
            if (batch == null) {
                return false;
            }
            if (batch.outstanding == 0) {
                complete(batch);
            }
        }
        inbound.add(sequence, count, Raw.getInt(header + DatagramHeader.SERIAL));
        ackAt = Math.min(ackAt, duplicate || inbound.hasGap() ? now : now + RttEstimator.ACK_DELAY);
        return !duplicate;
    }

    private void complete(Batch batch) {
        if (batch.stride < batch.length && !FrameBatch.isWellFormed(batch.start, batch.length)) {
            // Its other fragments have been acknowledged, so to drop it quietly would lose frames.
            config.counters().malformed.increment();
            transport.fail(rank, "sent UDP fragments that do not add up to frames");
            return;
        }
        batch.source = rank;
        streaming = batch.lane == Lane.ONE_SIDED && batch.sentLength > Conduit.FULL_PART;
        transport.ready(batch);
    }

    private void sealIfDue(Flow flow, boolean forced, long now) {
        Batch open = flow.open;
        if (open != null && (forced || flow.pacer.isDue(open.length, now))) {
            seal(flow, now);
        }
    }

    private void seal(Flow flow, long now) {
        Batch batch = flow.open;
        if (batch == null) {
            return;
        }
        flow.open = null;
        if (batch.capacity > Batch.capacityFor(batch.length)) {
            // Credit then bounds this rank's memory as well as the peer's.
            Batch roomy = batch;
            batch = transport.buffers.take(roomy.length);
            batch.length = roomy.length;
            Raw.copy(null, roomy.start, null, batch.start, roomy.length);
            transport.buffers.release(roomy);
        }
        batch.lane = flow.lane;
        flow.credit.spend(batch.length);
        flow.pacer.sent(now);
        exchanging = flow == requests && outbound.isEmpty() && ackAt != NEVER;
        if (outbound.isEmpty()) {
            // A wait that is in progress can only be for credit, and may have grown far longer than a round trip.
            probeAt = NEVER;
        }
        outbound.add(batch);
        transmit(now);
    }

    private void transmit(long now) {
        for (SendWindow.Fragment fragment = outbound.next(now); fragment != null; fragment = outbound.next(now)) {
            if (fragment.repeated) {
                config.counters().retransmits.increment();
            }
            send(fragment, outbound.extend(fragment, now));
        }
        output.flush();
        startProbeTimer(now);
    }

    /** Starts the wait for an answer, if one is needed and none is in progress. */
    private void startProbeTimer(long now) {
        if (probeAt == NEVER && (!outbound.isEmpty() || wantsAnswer || isStalled())) {
            waitingSince = now;
            probeAt = now + (outbound.isEmpty() ? roundTrip.timeout(pings) : outbound.timeout());
        }
    }

    private void probe(long now) {
        // Time in which this process was itself stopped is not held against the peer.
        long lateness = Math.min(now - probeAt, Math.min(RttEstimator.MAX_TIMEOUT, config.timeoutNanos() / 8));
        boolean early = waited < config.timeoutNanos() / 2;
        waited += probeAt - waitingSince + lateness;
        if (waited >= config.timeoutNanos()) {
            transport.fail(rank, diagnosis());
            return;
        }
        if (early) {
            heardRecently = false;
            answeredRecently = false;
        }
        config.counters().probes.increment();
        if (outbound.isEmpty()) {
            pings++;
            sendAcknowledgement(DatagramHeader.URGENT);
        } else {
            config.counters().retransmits.increment();
            SendWindow.Fragment oldest = outbound.probe(now);
            send(oldest, oldest);
            if (waited >= config.timeoutNanos() / 2) {
                // An answer to this short datagram alone shows that the fragment is too long for the path.
                sendAcknowledgement(DatagramHeader.URGENT);
            }
            output.flush();
        }
        probeAt = NEVER;
        startProbeTimer(now);
    }

    private String diagnosis() {
        long millis = Duration.ofNanos(config.timeoutNanos()).toMillis();
        String refusal = output.lastSendError().isEmpty() ? "" : "; a send here failed with: " + output.lastSendError();
        if (answeredRecently && !outbound.isEmpty() && outbound.oldestLength() > SHORT_BODY) {
            return ("answers, but a UDP datagram of %d bytes has not reached it in %d ms; if the path's MTU is"
                            + " smaller, set GEX_UDP_MTU%s")
                    .formatted(DatagramHeader.SIZE + outbound.oldestLength(), millis, refusal);
        }
        if (heardRecently) {
            return ("can be heard, but no UDP datagram has reached it in %d ms (GEX_PEER_TIMEOUT); check for a firewall or"
                            + " a route that works one way only%s")
                    .formatted(millis, refusal);
        }
        return ("has not answered over UDP for %d ms (GEX_PEER_TIMEOUT); check the network, any firewall and"
                        + " GEX_NET_INTERFACE%s")
                .formatted(millis, refusal);
    }

    /** Sends a run of fragments of one batch as one datagram. */
    private void send(SendWindow.Fragment fragment, SendWindow.Fragment last) {
        Batch batch = fragment.batch();
        int length = (last.index - fragment.index) * batch.stride + last.length;
        boolean partial = inbound.extraWords() > 0;
        int flags = DatagramHeader.DATA
                | DatagramHeader.flagOf(batch.lane)
                | (last.urgent ? DatagramHeader.URGENT : 0)
                | (partial ? DatagramHeader.PARTIAL : 0);
        long header = writeHeader(flags, length);
        Raw.putInt(header + DatagramHeader.SEQUENCE, fragment.sequence);
        Raw.putInt(header + DatagramHeader.SERIAL, last.serial);
        Raw.putShort(header + DatagramHeader.BATCH_LENGTH, (short) batch.length);
        Raw.putShort(header + DatagramHeader.STRIDE, (short) batch.stride);
        Raw.putShort(header + DatagramHeader.INDEX, (short) fragment.index);
        int from = fragment.index * batch.stride;
        if (from + length <= batch.lentFrom) {
            output.send(rank, 0, 0, null, batch.start + from, length);
        } else {
            int own = Math.max(0, batch.lentFrom - from);
            long lent = batch.loanOffset + from + own - batch.lentFrom;
            output.send(rank, batch.start + from, own, batch.loanBase, lent, length - own);
        }
        if (!partial) {
            ackAt = NEVER;
        }
    }

    private void sendAcknowledgement(int flags) {
        long body = transport.scratch.base;
        int length = inbound.writeExtraWords(body);
        writeHeader(flags, length);
        output.send(rank, 0, 0, null, body, length);
        output.flush();
        ackAt = NEVER;
    }

    private long writeHeader(int flags, int length) {
        long header = output.header();
        Raw.putLong(header + DatagramHeader.KEY, config.key());
        Raw.putByte(header + DatagramHeader.VERSION, DatagramHeader.CURRENT_VERSION);
        Raw.putByte(header + DatagramHeader.FLAGS, (byte) flags);
        Raw.putShort(header + DatagramHeader.LENGTH, (short) length);
        Raw.putInt(header + DatagramHeader.SOURCE, config.rank());
        inbound.writeHeader(header);
        Raw.putInt(header + DatagramHeader.CREDIT, requests.credit.announce());
        Raw.putInt(header + DatagramHeader.CREDIT + Integer.BYTES, replies.credit.announce());
        Raw.putInt(header + DatagramHeader.ONE_SIDED_CREDIT, oneSided.credit.announce());
        config.counters().sent.increment();
        streaming = false;
        return header;
    }
}
