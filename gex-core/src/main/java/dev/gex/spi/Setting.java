package dev.gex.spi;

import dev.gex.WaitMode;
import dev.gex.plugin.ConduitPlugin;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** The one list of settings. Each is a builder option, a system property and an environment variable. */
public final class Setting<T> {
    private static final List<Setting<?>> ALL = new ArrayList<>();

    public static final Setting<String> CONDUIT =
            jobWide("conduit", "auto", Syntax.word(), "The transport: smp, udp, ofi, or auto for the best that fits.");
    public static final Setting<UseShm> USE_SHM = jobWide(
            "use.shm", "yes", Syntax.choice(UseShm.class), "Whether ranks on one host talk through shared memory.");
    public static final Setting<Long> NEIGHBOURHOOD_SIZE = jobWide(
                    "neighbourhood.size",
                    "0",
                    Syntax.number(0, Integer.MAX_VALUE),
                    "The most ranks that share memory with each other; 0 for no limit.")
            .alsoFrom("GASNET_SUPERNODE_MAXSIZE");
    public static final Setting<Boolean> RMA_MAPPED = jobWide(
            "rma.mapped", "yes", Syntax.flag(), "Whether a neighbour's segment is reached directly or by messages.");
    public static final Setting<Boolean> RMA_EMULATED = jobWide(
            "rma.emulated",
            "no",
            Syntax.flag(),
            "Whether small transfers and atomics use a provider's own even where software emulates them.");
    public static final Setting<Long> RMA_SINGLE_COPY = local(
            "rma.single.copy",
            "64k",
            Syntax.size(0, Long.MAX_VALUE),
            "The size from which the kernel copies a transfer on a neighbour's user memory; 0 for never.");
    public static final Setting<Long> QUEUE_SIZE = jobWide(
            "queue.size",
            "0",
            Syntax.size(0, 16 << 20),
            "Bytes queued for one peer on one lane, rounded to what the conduit allows; 0 lets it choose.");
    public static final Setting<Long> SEND_BUDGET = jobWide(
            "send.budget",
            "64m",
            Syntax.size(1, Long.MAX_VALUE / 2),
            "Bytes that a rank holds for peers that have not taken them yet, up to an eighth of its heap.");
    public static final Setting<MemoryLimit> MAX_SEGMENT_SIZE = local(
                    "max.segment.size",
                    "0",
                    Syntax.memoryLimit(),
                    "The largest segment that a rank may allocate; 0 for whatever the host can back.")
            .alsoFrom("GASNET_MAX_SEGSIZE");
    public static final Setting<WaitMode> WAIT_MODE =
            local("wait.mode", "spin-block", Syntax.choice(WaitMode.class), "How a thread with nothing to do waits.");
    public static final Setting<Duration> PEER_TIMEOUT = local(
            "peer.timeout",
            "30s",
            Syntax.duration(),
            "How long a peer may be stopped, or leave network traffic unanswered, before it counts as failed.");
    public static final Setting<Boolean> PROGRESS_THREAD =
            local("progress.thread", "no", Syntax.flag(), "Whether a thread of Gex's polls while yours compute.");
    public static final Setting<Duration> STALL_REPORT = local(
            "stall.report",
            "60s",
            Syntax.duration(),
            "How long a wait goes without progress before it is logged; 0 for never.");
    public static final Setting<Duration> COLLECTIVE_TIMEOUT = local(
            "collective.timeout",
            "0",
            Syntax.duration(),
            "How long any collective waits before it throws; 0 for ever.");
    public static final Setting<Duration> CLOSE_TIMEOUT = local(
            "close.timeout",
            "0",
            Syntax.duration(),
            "How long close waits for working ranks before it returns and goes on in the background; 0 for ever.");
    public static final Setting<Duration> EXIT_TIMEOUT = local(
                    "exit.timeout",
                    "10s",
                    Syntax.duration(),
                    "How long a GASNet-1 node whose main has returned waits for the others before it ends the job.")
            .alsoFrom("GASNET_EXITTIMEOUT");
    public static final Setting<Jmx> JMX = local(
            "jmx",
            "auto",
            Syntax.choice(Jmx.class),
            "Whether to publish an MXBean; auto does with no launcher, or if JMX is in use.");
    public static final Setting<Boolean> STATS = local(
            "stats", "no", Syntax.flag(), "Whether to count puts and gets on mapped segments too, which slows them.");
    public static final Setting<Boolean> VERBOSE = local(
                    "verbose", "no", Syntax.flag(), "Whether rank 0 prints every setting and its origin at start-up.")
            .alsoFrom("GASNET_VERBOSEENV");

    public static final Setting<Encrypt> ENCRYPT = jobWide(
            "encrypt",
            "auto",
            Syntax.choice(Encrypt.class),
            "Whether network traffic is encrypted; auto does so for udp between hosts.");

    public static final Setting<InetSocketAddress> JOIN_ADDRESS =
            local("join.address", "", Syntax.address(), "Where rank 0 listens, for a job that no launcher starts.");

    public static final Setting<Long> JOIN_RANK =
            local("join.rank", "", Syntax.number(0, 4095).orElse(-1L), "This rank's number in such a job.");

    public static final Setting<Long> JOIN_SIZE =
            local("join.size", "", Syntax.number(1, 4096).orElse(-1L), "The number of ranks in such a job.");

    public static final Setting<String> JOIN_SECRET = local(
            "join.secret",
            "",
            Syntax.text(),
            "What the ranks of such a job must all know. It is never sent or printed.");

    public static final Setting<String> JOIN_SECRET_FILE = local(
            "join.secret.file", "", Syntax.text(), "A file that holds that secret, which is the safer way to give it.");

    public static final Setting<Duration> JOIN_TIMEOUT = local(
            "join.timeout", "5min", Syntax.duration(), "How long a rank waits for the others to join; 0 for ever.");

    public static final Setting<String> SMP_DIRECTORY = local(
            "smp.directory", "", Syntax.text(), "A directory for the files behind shared memory; empty for no files.");

    public static final Setting<String> NET_INTERFACE = local(
            "net.interface", "", Syntax.text(), "The network interface, by name or by subnet; empty to pick one.");
    public static final Setting<Long> UDP_MTU =
            local("udp.mtu", "0", Syntax.size(0, 65_536), "The path's MTU; 0 for the interface's.");
    public static final Setting<PortRange> UDP_PORTS =
            local("udp.ports", "0", Syntax.ports(), "The ports that udp and the join channel may take; 0 for any.");

    public static final Setting<Double> UDP_LOSS =
            local("udp.loss", "0", Syntax.fraction(), "The share of datagrams to drop on purpose, for tests.");

    public static final Setting<Boolean> UDP_NATIVE = local(
            "udp.native",
            "yes",
            Syntax.flag(),
            "Whether to batch datagrams with native calls, where that is possible.");

    public static final Setting<String> OFI_PROVIDER = local(
                    "ofi.provider", "", Syntax.text(), "The libfabric provider; empty for the best.")
            .alsoFrom("FI_PROVIDER");
    public static final Setting<String> OFI_LIBRARY =
            local("ofi.library", "", Syntax.text(), "The path of libfabric; empty for the system's.");
    public static final Setting<String> OFI_FORCE = jobWide(
            "ofi.force", "", Syntax.text(), "Modes to obey although the provider does not ask for them, for tests.");

    private final String name;
    private final String defaultText;
    private final Syntax<T> syntax;
    private final boolean jobWide;
    private final String description;
    private final List<String> variables = new ArrayList<>();

    private Setting(String name, String defaultText, Syntax<T> syntax, boolean jobWide, String description) {
        this.name = name;
        this.defaultText = defaultText;
        this.syntax = syntax;
        this.jobWide = jobWide;
        this.description = description;
        variables.add("GEX_" + name.toUpperCase(Locale.ROOT).replace('.', '_'));
    }

    /** The values of {@link #USE_SHM}. */
    public enum UseShm {
        YES,
        ONLY,
        NO
    }

    /** The values of {@link #ENCRYPT}. */
    public enum Encrypt {
        AUTO,
        YES,
        NO
    }

    /** The values of {@link #JMX}. */
    public enum Jmx {
        AUTO,
        YES,
        NO
    }

    /** Returns Gex's own settings. */
    public static List<Setting<?>> all() {
        return Collections.unmodifiableList(ALL);
    }

    /** Returns those, and the ones that conduit plug-ins declare. */
    static List<Setting<?>> withPlugins() {
        List<Setting<?>> settings = new ArrayList<>(ALL);
        for (ConduitPlugin plugin : Providers.of(ConduitPlugin.class)) {
            plugin.settings()
                    .forEach((name, value) ->
                            settings.add(new Setting<>(plugin.name() + "." + name, value, Syntax.text(), false, "")));
        }
        return settings;
    }

    private static <T> Setting<T> jobWide(String name, String defaultText, Syntax<T> syntax, String description) {
        return listed(new Setting<>(name, defaultText, syntax, true, description));
    }

    private static <T> Setting<T> local(String name, String defaultText, Syntax<T> syntax, String description) {
        return listed(new Setting<>(name, defaultText, syntax, false, description));
    }

    private static <T> Setting<T> listed(Setting<T> setting) {
        ALL.add(setting);
        return setting;
    }

    private Setting<T> alsoFrom(String variable) {
        variables.add(variable);
        return this;
    }

    public String name() {
        return name;
    }

    public String property() {
        return "gex." + name;
    }

    /** Returns the {@code GEX_} variable, and then any foreign one that is honoured in its absence. */
    public List<String> variables() {
        return Collections.unmodifiableList(variables);
    }

    public String defaultText() {
        return defaultText;
    }

    public String description() {
        return description;
    }

    /** Says whether every rank must have the same value. */
    public boolean isJobWide() {
        return jobWide;
    }

    /** Describes the values that are allowed. */
    public String allowed() {
        return syntax.allowed();
    }

    /** Reads a value, or throws an {@link IllegalArgumentException} that names {@code origin}. */
    public T parse(String text, String origin) {
        return syntax.parser()
                .apply(text.strip())
                .orElseThrow(() -> new IllegalArgumentException(
                        "%s is '%s', but must be %s".formatted(origin, text, syntax.allowed())));
    }
}
