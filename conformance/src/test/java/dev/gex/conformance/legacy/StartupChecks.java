package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.legacy.Gasnet;
import dev.gex.legacy.GexObjects;
import dev.gex.legacy.gasnet_handlerentry_t;
import dev.gex.legacy.gasnet_hsl_t;
import dev.gex.legacy.gasnet_nodeinfo_t;
import dev.gex.legacy.gasnet_seginfo_t;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** From before {@code gasnet_init} to the queries after {@code gasnet_attach}. */
final class StartupChecks {
    /** The calls that send, poll or need a segment. */
    private static final String AFTER_ATTACH =
            "GASNET_BLOCKUNTIL|gasnet_(AM(Re|Poll|Get).*|(put|get)[vis]?(_.*)?|memset.*"
                    + "|getSegmentInfo|barrier(_notify|_wait|_try)?|try_(?!.*nopoll).*)";

    /** The node that asks for a segment of no bytes. */
    private static final int EMPTY_NODE = 1;

    private StartupChecks() {}

    @Check(step = 1)
    static void callsBeforeInitFail() {
        assertThatIllegalStateException()
                .isThrownBy(() -> gasnet_mynode())
                .withMessage("gasnet_mynode: call gasnet_init first");
        assertRefused(
                GASNET_ERR_NOT_INIT, () -> gasnet_attach(null, 0, 0, 0), "gasnet_attach", "call gasnet_init first");
    }

    @Check(step = 2)
    static void aProcessInitialisesOnce() {
        assertThat(gasnet_init(new String[0])).isEqualTo(GASNET_OK);
        assertRefused(GASNET_ERR_NOT_INIT, () -> gasnet_init(new String[0]), "initialises once");
        assertThatIllegalStateException().isThrownBy(() -> Gex.init("AGAIN")).withMessageContaining("initialises once");
        assertThatIllegalStateException()
                .isThrownBy(() -> Gex.builder().usesGasnet1().init("AGAIN"));
    }

    @Check(step = 3)
    static void theJobsQueriesWorkBeforeAttach() {
        assertThat(gasnet_mynode()).isBetween(0, gasnet_nodes() - 1);
        assertThat(gasnet_getMaxGlobalSegmentSize()).isBetween((long) SEGMENT, gasnet_getMaxLocalSegmentSize());
        assertThat(gasnet_getMaxLocalSegmentSize() % GASNET_PAGESIZE).isZero();
        assertThat(gasnet_getenv("PATH")).isNotEmpty().isEqualTo(System.getenv("PATH"));
        assertThat(gasnet_getenv("NO_SUCH_VARIABLE_AT_THE_CONSOLE")).isNull();
    }

    @Check(step = 3)
    static void whateverNeedsNoSegmentAndNoCommunicationWorksBeforeAttach() {
        GexObjects objects = gasnet_QueryGexObjects();
        assertThat(objects.segment()).isNull();
        assertThat(gasnet_AMMaxArgs()).isEqualTo(16);
        assertThat(gasnet_AMMaxMedium()).isEqualTo(objects.team().am().maxMedium());
        assertThat(new long[] {gasnet_AMMaxLongRequest(), gasnet_AMMaxLongReply()})
                .containsOnly(objects.team().am().maxLong());
        gasnet_nodeinfo_t[] nodes = new gasnet_nodeinfo_t[gasnet_nodes()];
        assertThat(gasnet_getNodeInfo(nodes, nodes.length)).isEqualTo(GASNET_OK);
        int mine = nodes[gasnet_mynode()].supernode;
        assertThat(Stream.of(nodes).filter(node -> node.supernode == mine))
                .hasSameSizeAs(objects.client().neighbourhood().ranks());
        assertThat(gasnet_set_waitmode(GASNET_WAIT_SPINBLOCK)).isEqualTo(GASNET_OK);
        gasnet_hsl_t lock = new gasnet_hsl_t();
        gasnet_hsl_init(lock);
        gasnet_hsl_lock(lock);
        gasnet_hsl_unlock(lock);
        assertThat(gasnet_hsl_trylock(lock)).isEqualTo(GASNET_OK);
        gasnet_hsl_unlock(lock);
        gasnet_hsl_destroy(lock);
        gasnet_begin_nbi_accessregion();
        gasnet_wait_syncnb(gasnet_end_nbi_accessregion());
        gasnet_wait_syncnbi_all();
        assertThat(gasnet_barrier_result(new int[1])).isNotZero();
    }

    @Check(step = 4)
    static void everyOtherCallBeforeAttachFailsAndNamesItself() {
        List<Method> others = Stream.of(Gasnet.class.getMethods())
                .filter(method -> method.getName().matches(AFTER_ATTACH))
                .toList();
        assertThat(others).hasSizeGreaterThan(250);
        for (Method method : others) {
            String name = method.getName();
            Object[] arguments = Stream.of(method.getParameterTypes())
                    .map(StartupChecks::blank)
                    .toArray();
            if (name.matches("gasnet_(AM(Re|Poll|Get).*|getSegmentInfo)")) {
                assertRefused(
                        GASNET_ERR_NOT_INIT,
                        () -> (int) Calls.invoke(method, arguments),
                        name + ": not allowed between");
            } else {
                assertThatIllegalStateException()
                        .as(name)
                        .isThrownBy(() -> Calls.invoke(method, arguments))
                        .withMessageContaining(name + ": not allowed between gasnet_init and gasnet_attach");
            }
        }
    }

    @Check(step = 5)
    static void aBadAttachOnOneNodeFailsOnAll() {
        boolean culprit = gasnet_mynode() == gasnet_nodes() - 1;
        assertRefused(
                GASNET_ERR_BAD_ARG,
                () -> gasnet_attach(null, 0, culprit ? 100 : 0, 0),
                culprit ? "segsize 100 is not a whole number of pages" : "node " + (gasnet_nodes() - 1));
        gasnet_handlerentry_t[] table = handlers();
        assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_attach(table, 3, 0, 0), "numentries is 3");
        table[1].index = 127;
        assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_attach(table, 2, 0, 0), "table[1] has index 127");
        table[1].index = table[0].index;
        assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_attach(table, 2, 0, 0), "as an earlier row does");
        assertRefused(GASNET_ERR_RESOURCE, () -> gasnet_attach(handlers(), 2, 1L << 50, 0), "gasnet_attach");
        // A null table is no fault, whatever its count, so the size is all that is wrong here.
        assertRefused(GASNET_ERR_RESOURCE, () -> gasnet_attach(null, 3, 1L << 50, 0), "bytes are needed");
    }

    @Check(step = 6)
    static void difference06MinheapoffsetIsIgnored() {
        // The rows that do not care come first, and must still leave the fixed indices alone.
        List<gasnet_handlerentry_t> table = new ArrayList<>(MessageChecks.ECHOES);
        table.addAll(PipelineChecks.HANDLERS);
        table.addAll(List.of(handlers()));
        long size = gasnet_mynode() == EMPTY_NODE ? 0 : sizeOf(gasnet_mynode());
        long impossible = Long.MAX_VALUE - gasnet_mynode();
        assertThat(gasnet_attach(table.toArray(gasnet_handlerentry_t[]::new), table.size(), size, impossible))
                .isEqualTo(GASNET_OK);
        assertThat(memory().size()).isEqualTo(Math.max(size, GASNET_PAGESIZE));
    }

    @Check(step = 7, minNodes = EMPTY_NODE + 1)
    static void difference09AZeroLengthSegmentIsOnePage() {
        GexObjects objects = gasnet_QueryGexObjects();
        assertThatIllegalArgumentException().isThrownBy(() -> objects.client().createSegment(0));
        gasnet_seginfo_t page = segmentOf(EMPTY_NODE);
        assertThat(page.size).isEqualTo(4096);
        if (gasnet_mynode() == 0) {
            gasnet_put_val(EMPTY_NODE, page.addr + GASNET_PAGESIZE - 1, 9, 1);
        }
        barrier();
        if (gasnet_mynode() == EMPTY_NODE) {
            gasnet_get(page.addr, EMPTY_NODE, page.addr + GASNET_PAGESIZE - 1, 1);
            assertThat(memory().getByte(0)).isEqualTo((byte) 9);
            // The other checks need more room, and so they also show that local addresses follow a new segment.
            objects.segment().destroy();
            objects.endpoint().bind(objects.client().createSegment(sizeOf(EMPTY_NODE)));
        }
        objects.team().publish(objects.endpoint());
    }

    @Check
    static void attachStoresTheSameFreeIndicesOnEveryNode() {
        int[] indices =
                MessageChecks.ECHOES.stream().mapToInt(entry -> entry.index).toArray();
        assertThat(indices).doesNotHaveDuplicates().doesNotContain(0, SCRIPTED, NOTING);
        int[] ofNodeZero = indices.clone();
        gasnet_QueryGexObjects().team().collectives().broadcast(0, ofNodeZero);
        assertThat(indices).isEqualTo(ofNodeZero);
    }

    @Check
    static void aSecondAttachFails() {
        assertRefused(GASNET_ERR_NOT_INIT, () -> gasnet_attach(null, 0, 0, 0), "only once");
    }

    @Check
    static void theGlobalSegmentLimitIsTheLeastLocalOne() {
        long[] limits = gasnet_QueryGexObjects().team().collectives().allGather(gasnet_getMaxLocalSegmentSize());
        assertThat(gasnet_getMaxGlobalSegmentSize())
                .isEqualTo(Arrays.stream(limits).min().orElseThrow());
    }

    @Check
    static void segmentInfoFillsOnlyTheRowsOfNodes() {
        gasnet_seginfo_t[] table = new gasnet_seginfo_t[gasnet_nodes() + 1];
        assertThat(gasnet_getSegmentInfo(table, 1)).isEqualTo(GASNET_OK);
        assertThat(table[1]).isNull();
        assertThat(gasnet_getSegmentInfo(table, table.length)).isEqualTo(GASNET_OK);
        for (int node = 0; node < gasnet_nodes(); node++) {
            assertThat(table[node].size).isEqualTo(sizeOf(node));
            assertThat(table[node].addr % GASNET_PAGESIZE).isZero();
        }
        assertThat(table[gasnet_nodes()]).isNull();
        assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_getSegmentInfo(table, table.length + 1), "numentries");
        assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_getSegmentInfo(null, 1), "numentries");
        assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_getNodeInfo(null, 1), "numentries");
    }

    @Check
    static void nodeInfoSaysWhereEachSegmentIsMapped() {
        gasnet_nodeinfo_t[] table = new gasnet_nodeinfo_t[gasnet_nodes()];
        assertThat(gasnet_getNodeInfo(table, table.length)).isEqualTo(GASNET_OK);
        memory().putLong(0, 70 + gasnet_mynode());
        barrier();
        Team world = gasnet_QueryGexObjects().team();
        for (int node = 0; node < table.length; node++) {
            assertThat(table[node].host).isZero();
            boolean near =
                    gasnet_QueryGexObjects().client().neighbourhood().ranks().contains(node);
            assertThat(table[node].supernode == table[gasnet_mynode()].supernode)
                    .isEqualTo(near);
            if (world.segmentOf(node).mapped().isPresent()) {
                assertThat(Memory.unsafeWrap(segmentOf(node).addr + table[node].offset, 8)
                                .getLong(0))
                        .isEqualTo(70 + node);
            } else {
                assertThat(table[node].offset).isZero();
            }
        }
    }

    @Check
    static void barriersPassInEveryWaitMode() {
        for (int mode : new int[] {GASNET_WAIT_SPIN, GASNET_WAIT_BLOCK, GASNET_WAIT_SPINBLOCK}) {
            assertThat(gasnet_set_waitmode(mode)).isEqualTo(GASNET_OK);
            barrier();
        }
        assertRefused(GASNET_ERR_BAD_ARG, () -> gasnet_set_waitmode(9), "9 is not a GASNET_WAIT_* value");
    }

    private static long sizeOf(int node) {
        return SEGMENT + (long) node * GASNET_PAGESIZE;
    }

    private static Object blank(Class<?> type) {
        if (type == Memory.class) {
            return Memory.of(new byte[0]);
        }
        return type.isArray()
                ? Array.newInstance(type.getComponentType(), 0)
                : Array.get(Array.newInstance(type, 1), 0);
    }
}
