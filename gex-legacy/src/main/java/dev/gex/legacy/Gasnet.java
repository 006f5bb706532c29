package dev.gex.legacy;

import dev.gex.ActiveMessages;
import dev.gex.Client;
import dev.gex.Endpoint;
import dev.gex.Event;
import dev.gex.GexException;
import dev.gex.RemoteSegment;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.WaitMode;
import dev.gex.legacy.internal.Initialisation;
import dev.gex.legacy.internal.Node;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.function.IntSupplier;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The calls and constants of the GASNet 1.8 specification, for {@code import static}. Thread-safe, as under
 * {@code GASNET_PAR}.
 *
 * <p>Nodes, handler indices and handler arguments are {@code int}; addresses, sizes and register values are
 * {@code long}; and a {@code gasnet_handle_t} is an {@link Event}. Where C takes a local pointer there are two forms: a
 * {@link dev.gex.Memory} and an offset, or an address in this node's own segment.
 *
 * <p>A call that has a return code gives {@link #GASNET_ERR_BAD_ARG} or {@link #GASNET_ERR_NOT_INIT}, and prints the
 * reason to standard error. Errors that are fatal in C throw the core API's exceptions.
 */
@SuppressWarnings("checkstyle:MethodName")
public final class Gasnet extends AmCalls {
    /** Success. */
    public static final int GASNET_OK = 0;

    /** The call came too early in start-up, or repeats a step of it. */
    public static final int GASNET_ERR_NOT_INIT = 10_001;

    /** The job could not start, or a host lacks the memory. */
    public static final int GASNET_ERR_RESOURCE = 10_002;

    /** An argument is wrong, and nothing was done. */
    public static final int GASNET_ERR_BAD_ARG = 10_003;

    /** The operation is not complete yet, or the lock is taken. */
    public static final int GASNET_ERR_NOT_READY = 10_004;

    /** The barrier is over, but its names did not match. */
    public static final int GASNET_ERR_BARRIER_MISMATCH = 10_005;

    /** This node gives the barrier no name, and so matches any. */
    public static final int GASNET_BARRIERFLAG_ANONYMOUS = 1;

    /** Forces the barrier to report a mismatch on every node. */
    public static final int GASNET_BARRIERFLAG_MISMATCH = 2;

    /** No node names the barrier. It includes {@link #GASNET_BARRIERFLAG_ANONYMOUS}, and behaves like it. */
    public static final int GASNET_BARRIERFLAG_UNNAMED = 8 | GASNET_BARRIERFLAG_ANONYMOUS;

    /** The handle of an operation that is complete already. Compare with {@code ==}. Unlike C's, it is not null. */
    public static final Event GASNET_INVALID_HANDLE = Event.done();

    /** The unit of segment sizes, in bytes. */
    public static final int GASNET_PAGESIZE = 4096;

    /** The maximum number of nodes that a node index can represent. */
    public static final int GASNET_MAXNODES = Integer.MAX_VALUE;

    /** Zero: the segments of different nodes start at different addresses. */
    public static final int GASNET_ALIGNED_SEGMENTS = 0;

    /**
     * Describes the options that a C build would fix at compile time. It omits the conduit, which is chosen at run
     * time.
     */
    public static final String GASNET_CONFIG_STRING = "LIBRARY=GEX,SPEC=1.8,THREADMODEL=PAR,SEGMENT=FAST,PTR=64bit";

    /** The specification's major version. */
    public static final int GASNET_SPEC_VERSION_MAJOR = 1;

    /** The specification's minor version. */
    public static final int GASNET_SPEC_VERSION_MINOR = 8;

    /** The older name of {@link #GASNET_SPEC_VERSION_MAJOR}. */
    public static final int GASNET_VERSION = GASNET_SPEC_VERSION_MAJOR;

    /** The year of the GASNet release whose compatibility layer this API follows. */
    public static final int GASNET_RELEASE_VERSION_MAJOR = 2025;

    /** That release's month. */
    public static final int GASNET_RELEASE_VERSION_MINOR = 8;

    /** That release's patch level. */
    public static final int GASNET_RELEASE_VERSION_PATCH = 0;

    /** A value for clients that size a table or a pool by it. Gex does not limit the number of threads. */
    public static final int GASNETI_MAX_THREADS = 65_536;

    /** The most bytes that a value put or get moves. */
    public static final int SIZEOF_GASNET_REGISTER_VALUE_T = Long.BYTES;

    /** Selects {@link WaitMode#SPIN}. */
    public static final int GASNET_WAIT_SPIN = 0;

    /** Selects {@link WaitMode#BLOCK}. */
    public static final int GASNET_WAIT_BLOCK = 1;

    /** Selects {@link WaitMode#SPIN_BLOCK}. */
    public static final int GASNET_WAIT_SPINBLOCK = 2;

    private Gasnet() {}

    /**
     * Joins the job. A process may call it only once. Until {@link #gasnet_attach}, a call that sends, polls or needs a
     * segment fails, and all others work.
     *
     * @param argv the arguments of {@code main}, which are neither read nor changed
     */
    public static int gasnet_init(String @Nullable [] argv) {
        return startUp("gasnet_init", () -> {
            Initialisation.start();
            return GASNET_OK;
        });
    }

    /**
     * Registers the handlers and makes this node's segment. It is collective, and acts as a barrier. If it fails on one
     * node it fails on all, and may be called again.
     *
     * @param table null for no handlers, whatever {@code numentries} is
     * @param segsize a multiple of {@link #GASNET_PAGESIZE}; 0 gives one page
     * @param minheapoffset ignored
     */
    public static int gasnet_attach(
            gasnet_handlerentry_t @Nullable [] table, int numentries, long segsize, long minheapoffset) {
        gasnet_handlerentry_t[] rows = table == null ? new gasnet_handlerentry_t[0] : table;
        int count = table == null ? 0 : numentries;
        return startUp(Attachment.CALL, () -> Attachment.attach(rows, count, segsize));
    }

    /** Ends the whole job, from any one node, with the low eight bits of {@code exitcode}. Does not return. */
    public static void gasnet_exit(int exitcode) {
        int status = exitcode & 0xff;
        System.out.flush();
        System.err.flush();
        Node node = Initialisation.node();
        if (node == null) {
            System.exit(status);
        } else {
            node.termination().exit(status);
        }
    }

    /**
     * Takes the place of a SIGQUIT handler: {@code listener} runs once if this node is ended by anything but its own
     * exit. Its argument is the code of another node's {@link #gasnet_exit}, 1 after a failure, or 128 plus the number
     * of a signal. It may return, or end by calling {@code gasnet_exit}.
     */
    public static void gasnet_onExit(IntConsumer listener) {
        Node.initialised("gasnet_onExit").termination().addListener(listener);
    }

    /** Returns this node's index, from 0. */
    public static int gasnet_mynode() {
        return Node.initialised("gasnet_mynode").world().rank();
    }

    /** Returns the number of nodes. */
    public static int gasnet_nodes() {
        return Node.initialised("gasnet_nodes").world().size();
    }

    /** Returns an estimate, made at init, of the largest segment that this node could attach. */
    public static long gasnet_getMaxLocalSegmentSize() {
        return Node.initialised("gasnet_getMaxLocalSegmentSize").maxLocalSegment();
    }

    /** Returns the least {@link #gasnet_getMaxLocalSegmentSize} of any node. */
    public static long gasnet_getMaxGlobalSegmentSize() {
        return Node.initialised("gasnet_getMaxGlobalSegmentSize").maxGlobalSegment();
    }

    /** Reads a variable as it was where the job was launched, or returns null. */
    public static @Nullable String gasnet_getenv(String name) {
        return Node.initialised("gasnet_getenv").client().getenv(name).orElse(null);
    }

    /** Fills in the entry of each node below {@code numentries}, and creates the entries that are null. */
    public static int gasnet_getSegmentInfo(@Nullable gasnet_seginfo_t[] table, int numentries) {
        return fill("gasnet_getSegmentInfo", Node::attached, table, numentries, (client, node) -> {
            gasnet_seginfo_t row = table[node] == null ? new gasnet_seginfo_t() : table[node];
            Optional<RemoteSegment> segment = client.world().findSegment(node);
            row.addr = segment.map(RemoteSegment::address).orElse(0L);
            row.size = segment.map(RemoteSegment::size).orElse(0L);
            table[node] = row;
        });
    }

    /** Fills in the entry of each node below {@code numentries}, and creates the entries that are null. */
    public static int gasnet_getNodeInfo(@Nullable gasnet_nodeinfo_t[] table, int numentries) {
        return fill("gasnet_getNodeInfo", Node::initialised, table, numentries, (client, node) -> {
            gasnet_nodeinfo_t row = table[node] == null ? new gasnet_nodeinfo_t() : table[node];
            row.host = client.host().indexOf(node);
            row.supernode = client.neighbourhood().indexOf(node);
            row.offset = client.world()
                    .findSegment(node)
                    .flatMap(segment -> segment.mapped().map(here -> here.address() - segment.address()))
                    .orElse(0L);
            table[node] = row;
        });
    }

    /** Returns the core's objects, which share this API's segment and handler table. */
    public static GexObjects gasnet_QueryGexObjects() {
        return new GexObjects(Node.initialised("gasnet_QueryGexObjects").client());
    }

    /** Stores each of the core's objects as the first element of its array, unless that is null. */
    public static void gasnet_QueryGexObjects(
            Client @Nullable [] client,
            Endpoint @Nullable [] endpoint,
            Team @Nullable [] tm,
            @Nullable Segment @Nullable [] segment) {
        GexObjects objects = gasnet_QueryGexObjects();
        store(client, objects.client());
        store(endpoint, objects.endpoint());
        store(tm, objects.team());
        store(segment, objects.segment());
    }

    /** Sets how this node's threads wait, with a {@code GASNET_WAIT_*} value. */
    public static int gasnet_set_waitmode(int wait_mode) {
        String call = "gasnet_set_waitmode";
        return coded(call, () -> {
            Node node = Node.initialised(call);
            node.client()
                    .setWaitMode(
                            switch (wait_mode) {
                                case GASNET_WAIT_SPIN -> WaitMode.SPIN;
                                case GASNET_WAIT_BLOCK -> WaitMode.BLOCK;
                                case GASNET_WAIT_SPINBLOCK -> WaitMode.SPIN_BLOCK;
                                default ->
                                    throw new IllegalArgumentException(
                                            node.message(call, wait_mode + " is not a GASNET_WAIT_* value"));
                            });
        });
    }

    /** Returns the most arguments that a message can have, 16. It may be called at any time. */
    public static int gasnet_AMMaxArgs() {
        return ActiveMessages.MAX_ARGS;
    }

    /** Returns the largest payload of a Medium request or reply. */
    public static int gasnet_AMMaxMedium() {
        return Node.initialised("gasnet_AMMaxMedium").am().maxMedium();
    }

    /** Returns the largest payload of a Long request. */
    public static long gasnet_AMMaxLongRequest() {
        return Node.initialised("gasnet_AMMaxLongRequest").am().maxLong();
    }

    /** Returns the largest payload of a Long reply. */
    public static long gasnet_AMMaxLongReply() {
        return Node.initialised("gasnet_AMMaxLongReply").am().maxLong();
    }

    /** Runs the handlers of the messages that have arrived. */
    public static int gasnet_AMPoll() {
        try {
            Node.communicating("gasnet_AMPoll").client().poll();
            return GASNET_OK;
        } catch (RuntimeException e) {
            return Errors.codeOf("gasnet_AMPoll", e);
        }
    }

    /** Polls until {@code cond} holds. */
    public static void GASNET_BLOCKUNTIL(BooleanSupplier cond) {
        Node.communicating("GASNET_BLOCKUNTIL").client().pollUntil(cond);
    }

    /** Stores the sender's node index in {@code srcindex[0]}. */
    public static int gasnet_AMGetMsgSource(gasnet_token_t token, int[] srcindex) {
        String call = "gasnet_AMGetMsgSource";
        try {
            int source = Dispatcher.messageOf(call, token).source();
            if (srcindex == null || srcindex.length == 0) {
                throw Errors.badArgument(call, "srcindex must be an array with room for the result");
            }
            srcindex[0] = source;
            return GASNET_OK;
        } catch (RuntimeException e) {
            return Errors.codeOf(call, e);
        }
    }

    /** Returns the name of a return code. It may be called at any time. */
    public static String gasnet_ErrorName(int errval) {
        return switch (errval) {
            case GASNET_OK -> "GASNET_OK";
            case GASNET_ERR_NOT_INIT -> "GASNET_ERR_NOT_INIT";
            case GASNET_ERR_RESOURCE -> "GASNET_ERR_RESOURCE";
            case GASNET_ERR_BAD_ARG -> "GASNET_ERR_BAD_ARG";
            case GASNET_ERR_NOT_READY -> "GASNET_ERR_NOT_READY";
            case GASNET_ERR_BARRIER_MISMATCH -> "GASNET_ERR_BARRIER_MISMATCH";
            default -> "unknown code " + errval;
        };
    }

    /** Says what a return code means. It may be called at any time. */
    public static String gasnet_ErrorDesc(int errval) {
        return switch (errval) {
            case GASNET_OK -> "the call succeeded";
            case GASNET_ERR_NOT_INIT -> "the call came too early in start-up, or repeats a step of it";
            case GASNET_ERR_RESOURCE -> "the job could not start, or a host lacks the memory";
            case GASNET_ERR_BAD_ARG -> "an argument is wrong";
            case GASNET_ERR_NOT_READY -> "the operation is not complete yet";
            case GASNET_ERR_BARRIER_MISMATCH -> "the barrier's names did not match";
            default -> "no call returns " + errval;
        };
    }

    private static int startUp(String call, IntSupplier step) {
        try {
            return step.getAsInt();
        } catch (GexException e) {
            return Errors.report(call, GASNET_ERR_RESOURCE, e.getMessage());
        } catch (RuntimeException e) {
            return Errors.codeOf(call, e);
        }
    }

    private static int coded(String call, Runnable action) {
        try {
            action.run();
            return GASNET_OK;
        } catch (RuntimeException e) {
            return Errors.codeOf(call, e);
        }
    }

    private static int fill(
            String call,
            Function<String, Node> stage,
            @Nullable Object @Nullable [] table,
            int numentries,
            ObjIntConsumer<Client> row) {
        return coded(call, () -> {
            Node node = stage.apply(call);
            Lists.checkCount(node, call, "numentries", numentries, table == null ? 0 : table.length);
            for (int index = 0; index < Math.min(numentries, node.world().size()); index++) {
                row.accept(node.client(), index);
            }
        });
    }

    private static void store(@Nullable Object @Nullable [] place, @Nullable Object value) {
        if (place != null) {
            place[0] = value;
        }
    }
}
