package dev.gex.internal.startup;

import dev.gex.Client;
import dev.gex.internal.client.Lineage;
import dev.gex.internal.client.LocalClient;
import dev.gex.internal.group.Topology;
import dev.gex.internal.limits.CpuLimits;
import dev.gex.internal.limits.DescriptorCheck;
import dev.gex.internal.limits.SegmentLimits;
import dev.gex.internal.progress.BackgroundThreads;
import dev.gex.internal.progress.ClientState;
import dev.gex.internal.progress.CpuShare;
import dev.gex.internal.progress.NeighbourWatch;
import dev.gex.internal.progress.ProgressEngine;
import dev.gex.internal.segment.SegmentDirectory;
import dev.gex.internal.setup.SetupAgreement;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.internal.shm.JvmMemory;
import dev.gex.internal.status.ClientMonitor;
import dev.gex.internal.wire.ClientContext;
import dev.gex.internal.wire.FramePoller;
import dev.gex.internal.wire.FrameRouter;
import dev.gex.internal.wire.Operations;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.Counters;
import dev.gex.spi.NetworkConduit;
import dev.gex.spi.Regrouping;
import dev.gex.spi.Setting;
import dev.gex.spi.Settings;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Brings one rank into its job. Every exchange goes through the launcher and nothing polls, so no message is handled
 * before the user has had the chance to register its handler.
 */
public final class Startup {
    private final Bootstrap bootstrap;
    private final @Nullable JvmMemory jvmMemory;
    private final boolean quiet;
    private final SetupAgreement agreement;
    private final ClientState clientState;
    private final Counters counters = new Counters();
    private final Deque<Runnable> undo = new ArrayDeque<>();
    private @Nullable NetworkConduit network;

    private Startup(Bootstrap bootstrap, @Nullable JvmMemory jvmMemory, boolean quiet) {
        this.quiet = quiet;
        this.bootstrap = bootstrap;
        this.jvmMemory = jvmMemory;
        this.agreement = new SetupAgreement("Gex.init", bootstrap::allGather);
        this.clientState = new ClientState(bootstrap);
    }

    /**
     * Starts this rank's first client. Those of later generations get the same name and options.
     *
     * @param jvmMemory the job's memory if all of its ranks are in this JVM
     */
    public static Client run(Bootstrap bootstrap, @Nullable JvmMemory jvmMemory, String name, ClientOptions options) {
        return new Lineage((next, lineage) -> new Startup(next, jvmMemory, false).run(name, options, lineage))
                .begin(bootstrap);
    }

    /** Starts the client of a {@link Rehearsal}, which does not report on the settings. */
    static Client runQuietly(Bootstrap bootstrap, JvmMemory jvmMemory, ClientOptions options) {
        return new Lineage((next, lineage) -> new Startup(next, jvmMemory, true).run("rehearsal", options, lineage))
                .begin(bootstrap);
    }

    private LocalClient run(String name, ClientOptions options, Lineage lineage) {
        bootstrap.reportTo(clientState);
        undo.push(bootstrap::close);
        try {
            return start(name, options, lineage);
        } catch (RuntimeException | Error e) {
            undo.forEach(Runnable::run);
            throw e;
        }
    }

    private LocalClient start(String name, ClientOptions options, Lineage lineage) {
        List<SetupMessage.Reader> entries = agreement.step(entry -> {
            if (jvmMemory == null) {
                DescriptorCheck.requireEnough();
            }
            ConfigExchange.describe(entry, name, Settings.ofProcess(options.settings()));
        });
        Settings settings = Settings.ofProcess(options.settings());
        if (bootstrap.rank() == 0 && !quiet) {
            report(settings);
        }
        List<ConfigExchange.Entry> ranks = ConfigExchange.read(entries);
        List<String> namespaces =
                ranks.stream().map(ConfigExchange.Entry::namespaces).toList();
        List<String> hosts = ConfigExchange.hosts(ranks);
        List<CpuLimits> cpus = ConfigExchange.cpusOnHost(ranks, hosts, bootstrap.rank());
        ConfigExchange.requireSameTerms(agreement, ranks, name, settings);
        Neighbourhood neighbourhood =
                Neighbourhood.form(bootstrap, settings, hosts, CpuLimits.coresOf(cpus), jvmMemory);
        undo.push(neighbourhood.shm()::close);
        Topology topology = neighbourhood.topology();
        String conduit = neighbourhood.memory() instanceof JvmMemory ? "threads" : "smp";
        if (topology.neighbourhoodCount() > 1) {
            SharedNetwork hostNetwork = new SharedNetwork(agreement, bootstrap, namespaces, options);
            NetworkSetup setup = new NetworkSetup(agreement, settings, topology, bootstrap.rank(), hostNetwork);
            network = setup.connect(counters, clientState);
            conduit = setup.chosen();
            undo.push(network::close);
        } else if (!List.of("auto", "smp").contains(settings.get(Setting.CONDUIT))) {
            // Not needed by this job, but a misspelled name should not wait for a larger one to be noticed.
            agreement.step(entry -> NetworkSetup.requireNamed(settings));
        }

        bootstrap.regrouping().ifPresent(Regrouping::admitNewcomers);

        SegmentLimits limits = new SegmentLimits(entries, hosts, bootstrap.rank(), settings, neighbourhood.memory());
        CpuShare share = ranks.get(bootstrap.rank()).cpus().shareAmong(cpus);
        ProgressEngine engine = new ProgressEngine(clientState, share, network != null);
        engine.setWaitMode(settings.get(Setting.WAIT_MODE));
        engine.setStallReport(settings.get(Setting.STALL_REPORT));
        BackgroundThreads threads = new BackgroundThreads(clientState, options.threadFactory());
        FrameRouter router = new FrameRouter(engine, topology, neighbourhood.shm(), network);
        FramePoller poller = new FramePoller(engine, router, network, threads);
        ClientContext context = new ClientContext(
                engine,
                router,
                poller,
                new Operations(engine, router, poller),
                new SegmentDirectory(clientState, topology.size()),
                topology,
                settings,
                counters,
                threads);
        context.budget().resize(settings.get(Setting.SEND_BUDGET));
        ClientMonitor monitor =
                new ClientMonitor(context, conduit, network != null && network.isEncrypted(), bootstrap.isSupervised());
        LocalClient client =
                new LocalClient(name, bootstrap, context, neighbourhood.memory(), limits, lineage, monitor);
        undo.push(() -> engine.locked(engine::stop));
        undo.push(poller::stop);
        poller.start();
        List<NeighbourWatch.Neighbour> ring =
                ConfigExchange.neighbourProcesses(ranks, bootstrap.rank(), topology.neighbours(bootstrap.rank()));
        NeighbourWatch.start(engine, threads, ring, settings.get(Setting.PEER_TIMEOUT));
        neighbourhood
                .memory()
                .processes()
                .ifPresent(processes -> clientState.setEndedProcesses(NeighbourWatch.endedAmong(ring, processes)));
        if (client.hasProgressThread()) {
            threads.run("progress", () -> {
                // Only the end of the client ends this thread, and not an interrupt that was meant for its whole group.
                while (!clientState.isClosing() && !clientState.hasJobFailed()) {
                    Thread.interrupted();
                    engine.waits().runProgress();
                }
            });
        }
        monitor.start(name);
        return client;
    }

    private static void report(Settings settings) {
        // A logger is fetched only when there is something to say, because without a backend SLF4J complains.
        settings.warnings()
                .forEach(warning -> LoggerFactory.getLogger(Startup.class).warn(warning));
        if (settings.get(Setting.VERBOSE)) {
            System.err.print(settings);
        }
    }
}
