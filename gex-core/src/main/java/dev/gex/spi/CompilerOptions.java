package dev.gex.spi;

import java.util.ArrayList;
import java.util.List;

/**
 * HotSpot options that shorten a rank's warm-up. While the optimizing compiler works, it takes a core from ranks that
 * wait for each other, so the aim is to give it less to do. The options name only Gex's own methods.
 */
public final class CompilerOptions {
    private static final String COMMAND = "-XX:CompileCommand=";

    /** Gex's root package, which a fat jar may have moved. */
    private static final String ROOT = CompilerOptions.class.getPackageName().replaceFirst("spi$", "");

    /**
     * Methods that are compiled once, and not again inside each of their callers. Each does enough to hide the cost of
     * a call, or is off the fast path.
     */
    private static final List<String> NOT_INLINED = List.of(
            "internal.progress.WaitLoop::waitLong",
            "internal.progress.WaitLoop::stay*",
            "internal.progress.WaitLoop::sleep",
            "internal.progress.WaitLoop::look",
            "internal.progress.WaitLoop::poll",
            "internal.progress.Waiters::*",
            "internal.progress.Backoff::tryYield",
            "internal.progress.ProgressLock::contend",
            "internal.progress.CompletionCounter::arrive",
            "internal.progress.ProgressEngine::dispatch",
            "internal.progress.ProgressEngine::doChores",
            "internal.shm.Inbox::answerDoorbell",
            "internal.shm.PeerReceiver::drain*",
            "internal.am.AmRequests::shortTo",
            "internal.am.AmSender::send",
            "internal.wire.FramePoller::pollShared",
            "internal.wire.LaneReader::*",
            "internal.wire.ServiceAgent::wake",
            "internal.wire.FragmentSender::send",
            "internal.wire.PendingQueue::drain",
            "internal.wire.PendingQueue::defer",
            "internal.wire.Operation::end",
            "internal.wire.Operations::start",
            "internal.wire.Operations::onAnswer",
            "internal.wire.Operations::claimAnswer",
            "internal.wire.SharedOutlet::claim",
            "internal.wire.SharedOutlet::commit",
            "internal.rma.Transfer::on*",
            "internal.wire.FrameRouter::tryClaim",
            "internal.wire.FrameRouter::commit",
            "internal.wire.FrameRouter::post",
            "internal.wire.FrameRouter::throttle",
            "internal.aggregate.Aggregation::attend",
            "internal.aggregate.Aggregation::receiveInPlace",
            "internal.aggregate.Aggregation::addBuffer",
            "internal.aggregate.Aggregation::seal",
            "internal.aggregate.Aggregation::keepPace",
            "internal.aggregate.BatchChannel::*",
            "internal.aggregate.Backlog::deliver",
            "array.*::addNarrow",
            "array.Elements::prefetch",
            "internal.rma.Batches::openBatch",
            "internal.rma.Batches::sendDue",
            "internal.collective.Arguments::reduction",
            "internal.collective.InlineCollective::run",
            "internal.collective.InlineCollective::deliver",
            "internal.collective.InlineCollective::pollFor",
            "internal.collective.TeamState::start",
            "internal.collective.TeamState::advance",
            "internal.collective.schedule.Collective::advance*",
            "internal.collective.schedule.Contribution::of",
            "internal.collective.schedule.Contribution::merge",
            "internal.collective.schedule.Schedule::*",
            "internal.collective.transport.MatchTable::*",
            "internal.collective.reduction.Combiner::*",
            "conduit.ofi.OfiConduit::claim",
            "conduit.ofi.OfiConduit::receive",
            "conduit.ofi.OfiConduit::release",
            "conduit.ofi.OfiConduit::prepareToWait",
            "conduit.ofi.OfiSender::send*",
            "conduit.ofi.OfiSender::flush",
            "conduit.ofi.OfiSender::take",
            "conduit.ofi.OfiReceiver::accept",
            "conduit.ofi.OneSided::transfer",
            "conduit.ofi.OneSided::notifyObserver",
            "conduit.udp.UdpConduit::read",
            "conduit.udp.UdpConduit::receive",
            "conduit.udp.UdpConduit::flush",
            "conduit.udp.UdpConduit::release",
            "conduit.udp.ReliableTransport::receive",
            "conduit.udp.ReliableTransport::advance",
            "conduit.udp.ReliableTransport::schedule",
            "conduit.udp.Reassembly::add",
            "conduit.udp.SendWindow::acknowledge",
            "conduit.udp.SendWindow::add",
            "conduit.udp.UdpLink::advance",
            "conduit.udp.UdpLink::probe",
            "conduit.udp.UdpLink::sendAcknowledgement",
            "conduit.udp.UdpLink::writeHeader",
            "conduit.udp.UdpLink::transmit",
            "conduit.udp.UdpLink::seal",
            "conduit.udp.UdpLink::receive",
            "conduit.udp.UdpLink::store",
            "conduit.udp.UdpLink::begin",
            "conduit.udp.UdpLink::send",
            "conduit.udp.NativeSocket::*",
            "conduit.udp.StagingBuffer::extract",
            "conduit.udp.BatchPool::take",
            "conduit.udp.DatagramHeader::check");

    private CompilerOptions() {}

    /** Returns the options for a JVM that has the user's too, or none if the user directs the compiler in any way. */
    public static List<String> beside(List<String> users) {
        List<String> options = new ArrayList<>();
        for (String option : users) {
            if (option.matches("(?s)-XX:[+-]?(Compile(Command|Only|Threshold|rDirectives)|Tier\\d|TieredStop).*")) {
                return options;
            }
        }
        // Otherwise the JVM prints each command.
        options.add(COMMAND + "quiet");
        for (String method : NOT_INLINED) {
            options.add(COMMAND + "dontinline," + ROOT + method);
        }
        return options;
    }
}
