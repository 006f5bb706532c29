package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.conformance.legacy.LockChecks.misuse;
import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Client;
import dev.gex.Endpoint;
import dev.gex.Event;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.legacy.GexObjects;
import dev.gex.legacy.gasnet_token_t;
import java.util.concurrent.atomic.AtomicInteger;

/** Both APIs in one client, whichever of them initialised it. */
final class MixedChecks {
    private MixedChecks() {}

    @Check
    static void queryGexObjectsGivesTheClientEndpointTeamAndSegment() {
        GexObjects objects = gasnet_QueryGexObjects();
        assertThat(objects.endpoint()).isSameAs(objects.client().endpoint());
        assertThat(objects.team()).isSameAs(objects.client().world());
        assertThat(objects.team().rank()).isEqualTo(gasnet_mynode());
        assertThat(objects.segment().address()).isEqualTo(here());
        Client[] client = new Client[1];
        Endpoint[] endpoint = new Endpoint[1];
        Team[] team = new Team[1];
        Segment[] segment = new Segment[1];
        gasnet_QueryGexObjects(client, null, team, null);
        gasnet_QueryGexObjects(null, endpoint, null, segment);
        assertThat(new Object[] {client[0], endpoint[0], team[0], segment[0]})
                .containsExactly(objects.client(), objects.endpoint(), objects.team(), objects.segment());
    }

    @Check
    static void bothApisShareOneSegmentAndOneSetOfImplicitOperations() {
        GexObjects objects = gasnet_QueryGexObjects();
        objects.team().rma().putNbi(next(), there(), Memory.of(new long[] {gasnet_mynode() + 1}), 0, 8);
        gasnet_wait_syncnbi_puts();
        gasnet_get_nbi(here() + 8, next(), there(), 8);
        objects.client().awaitNbi();
        assertThat(objects.segment().memory().getLong(8)).isEqualTo(gasnet_mynode() + 1);
    }

    @Check
    static void bothApisShareOneHandlerTable() {
        Endpoint endpoint = gasnet_QueryGexObjects().endpoint();
        AtomicInteger answer = new AtomicInteger();
        int pong = endpoint.register(message -> answer.set(message.arg(0)));
        int ping = endpoint.register(
                message -> gasnet_AMReplyShort1(new gasnet_token_t(message), pong, message.arg(0) + 1));
        barrier();
        gasnet_AMRequestShort1(next(), ping, 41);
        GASNET_BLOCKUNTIL(() -> answer.get() != 0);
        assertThat(answer).hasValue(42);
    }

    @Check
    static void aBarrierAndAWorldCollectiveMayNotOverlap() {
        Team world = gasnet_QueryGexObjects().team();
        Team copy = world.split(0, world.rank()).orElseThrow();
        gasnet_barrier_notify(1, 0);
        misuse(world::barrierNb, "a GASNet-1 barrier");
        misuse(() -> world.collectives().allReduce(1L, ReduceOp.MAX), "a GASNet-1 barrier");
        copy.barrier();
        assertThat(gasnet_barrier_wait(1, 0)).isEqualTo(GASNET_OK);
        copy.destroy();

        // The other nodes stay out of the core's barrier until node 0 has tried, so that it is pending for certain.
        if (world.rank() == 0 && world.size() > 1) {
            Event pending = world.barrierNb();
            misuse(() -> gasnet_barrier_notify(2, 0), "pending");
            misuse(() -> gasnet_barrier(2, 0), "pending");
            for (int node = 1; node < world.size(); node++) {
                world.rma().putValue(node, segmentOf(node).addr, 1, 8);
            }
            pending.await();
        } else {
            GASNET_BLOCKUNTIL(() -> world.size() == 1 || memory().getLongVolatile(0) == 1);
            world.barrier();
        }
    }
}
