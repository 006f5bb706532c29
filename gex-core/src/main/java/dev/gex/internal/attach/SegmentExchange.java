package dev.gex.internal.attach;

import dev.gex.internal.group.Group;
import dev.gex.internal.memory.Span;
import dev.gex.internal.segment.CmaImport;
import dev.gex.internal.segment.Mechanism;
import dev.gex.internal.segment.SegmentDirectory;
import dev.gex.internal.segment.SegmentView;
import dev.gex.internal.setup.SetupAgreement;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.internal.wire.ClientContext;
import dev.gex.spi.SharedMemory.Region;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** One collective call that makes segments known to a team. It succeeds on every member or fails on every member. */
public final class SegmentExchange {
    private final ClientContext context;
    private final Segments segments;
    private final CmaSetup exports;
    private final Group group;
    private final SetupAgreement agreement;
    private final int me;

    public SegmentExchange(ClientContext context, Segments segments, Group group, SetupAgreement agreement) {
        this.context = context;
        this.segments = segments;
        this.exports = new CmaSetup(context, segments);
        this.group = group;
        this.agreement = agreement;
        this.me = context.state().rank();
    }

    /** Allocates a segment for the member's endpoint, binds it and publishes it. */
    public LocalSegment attach(long nbytes) {
        List<SetupMessage.Reader> sizes = agreement.step(entry -> {
            segments.limits().checkSize(nbytes);
            segments.checkUnbound(group.endpoint());
            entry.add(nbytes);
        });
        // A step of its own, so that no rank reads what is free while others on its host are already allocating.
        agreement.step(entry -> segments.limits()
                .requireTogether(
                        "segments",
                        group,
                        sizes.stream().mapToLong(SetupMessage.Reader::number).toArray()));
        List<LocalSegment> made = new ArrayList<>();
        try {
            publish(() -> {
                made.add(segments.allocate("attach", nbytes, false));
                segments.bind("attach", group.endpoint(), made.get(0));
                return made;
            });
        } catch (RuntimeException e) {
            made.forEach(segments::discard);
            throw e;
        }
        return made.get(0);
    }

    /**
     * Publishes the segments that {@code source} gives, each at all of its endpoints. If that throws on any member, all
     * throw.
     */
    public void publish(Supplier<List<LocalSegment>> source) {
        Set<LocalSegment> mine = new LinkedHashSet<>();
        List<SetupMessage.Reader> offers = agreement.step(entry -> {
            mine.addAll(source.get());
            entry.add(mine, (message, segment) -> offer(segment, message));
        });
        // This is also a barrier, so that no rank sends a Long before every rank could reply with one.
        agreement.step(entry -> {
            for (int member = 0; member < offers.size(); member++) {
                int rank = group.jobRankOf(member);
                SetupMessage.Reader offer = offers.get(member);
                for (long left = offer.number(); left > 0; left--) {
                    context.engine().locked(() -> accept(rank, offer));
                }
            }
        });
        context.engine().locked(() -> {
            for (LocalSegment segment : mine) {
                for (int member = 0; member < group.size(); member++) {
                    segment.informed.set(group.jobRankOf(member));
                }
                exports.sealIfKnownToAll(segment);
            }
        });
    }

    private void offer(LocalSegment segment, SetupMessage entry) {
        context.engine().locked(() -> {
            for (int member = 0; member < group.size(); member++) {
                segment.audience.set(group.jobRankOf(member));
            }
            // A segment that another thread is destroying is offered at no endpoint, and so is ignored.
            BitSet endpoints = segment.ending ? new BitSet() : segment.endpoints;
            entry.add(endpoints.cardinality());
            endpoints.stream().forEach(entry::add);
            entry.add(segment.serial).add(segment.address()).add(segment.size()).add(segment.view.isReadOnly() ? 1 : 0);
            entry.add(segment.view.key()).add(segment.region == null ? new byte[0] : segment.region.handle());
            entry.add(exports.handleFor(segment));
        });
    }

    /** Needs the lock, or two threads could each map the segment, and the second take the first's pages away. */
    private void accept(int rank, SetupMessage.Reader offer) {
        int[] endpoints = new int[offer.smallNumber()];
        for (int i = 0; i < endpoints.length; i++) {
            endpoints[i] = offer.smallNumber();
        }
        long serial = offer.number();
        long address = offer.number();
        long size = offer.number();
        boolean readOnly = offer.number() != 0;
        byte[] key = offer.bytes();
        byte[] handle = offer.bytes();
        byte[] exportHandle = offer.bytes();
        SegmentDirectory directory = context.directory();
        // A segment that is known already cannot be opened again, since its handles may have been sealed.
        if (rank == me || endpoints.length == 0 || directory.extend(rank, endpoints, serial)) {
            return;
        }
        CmaImport imported = exports.open(rank, exportHandle);
        boolean mappable =
                segments.isDirect() && handle.length > 0 && context.router().isNeighbour(rank);
        Region mapping = mappable ? segments.memory().open(handle) : null;
        Span contents = mapping == null ? null : Span.wrap(mapping.address(), size, mapping);
        contents = contents != null && readOnly ? contents.asReadOnly() : contents;
        // The fastest mechanism that reaches the segment is chosen.
        Mechanism remote = context.router().hasNativeRmaTo(rank) ? Mechanism.NATIVE : Mechanism.MESSAGES;
        Mechanism mechanism = contents != null ? Mechanism.MAPPED : imported != null ? Mechanism.SINGLE_COPY : remote;
        SegmentView view = new SegmentView(rank, address, size, key, contents, imported, mechanism, readOnly);
        directory.add(endpoints[0], serial, view, mapping);
        directory.extend(rank, endpoints, serial);
    }
}
