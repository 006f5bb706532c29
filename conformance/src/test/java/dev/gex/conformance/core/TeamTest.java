package dev.gex.conformance.core;

import static dev.gex.conformance.core.Refusals.assertBadArgument;
import static dev.gex.conformance.core.Refusals.assertBadState;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Client;
import dev.gex.ClientData;
import dev.gex.Endpoint;
import dev.gex.EndpointLocation;
import dev.gex.Event;
import dev.gex.EventCategory;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.LocalCompletion;
import dev.gex.Locality;
import dev.gex.Memory;
import dev.gex.MessageKind;
import dev.gex.Peers;
import dev.gex.PreparedMessage;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.conformance.OnEveryTransport;
import dev.gex.conformance.Transport;
import dev.gex.window.Window;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TeamTest {
    /** Runs a program at each size that teams are held to: one rank, a pair, odd sizes, and a power of two. */
    private static void atEverySize(Transport transport, Transport.Program program) {
        for (int ranks : new int[] {1, 2, 3, 5, 8}) {
            transport.run(ranks, program);
        }
    }

    @OnEveryTransport
    void splitOrdersByKeyThenRankAndTheNewTeamsCommunicate(Transport transport) {
        atEverySize(transport, client -> {
            Team world = client.world();
            int me = world.rank();
            Optional<Team> split = world.split(me == 4 ? Team.NO_COLOUR : 1000 * (me % 2), -(me / 4));
            assertThat(split.isEmpty()).isEqualTo(me == 4);
            if (split.isEmpty()) {
                return;
            }
            Team team = split.get();
            List<Integer> members = Stream.of(4, 5, 6, 7, 0, 1, 2, 3)
                    .filter(rank -> rank < world.size() && rank != 4 && rank % 2 == me % 2)
                    .toList();
            assertThat(team.size()).isEqualTo(members.size());
            assertThat(team.rank()).isEqualTo(members.indexOf(me));
            for (int rank = 0; rank < world.size(); rank++) {
                assertThat(team.rankOf(rank)).isEqualTo(members.indexOf(rank));
            }
            for (int rank = 0; rank < team.size(); rank++) {
                assertThat(team.locationOf(rank)).isEqualTo(new EndpointLocation(members.get(rank), 0));
            }
            passAround(team);

            Team reversed = team.split(0, -team.rank()).orElseThrow();
            assertThat(reversed.rank()).isEqualTo(team.size() - 1 - team.rank());
            team.destroy();
            client.endpoint().segment().orElseThrow().destroy();
            passAround(reversed);
        });
    }

    @OnEveryTransport
    void preparedMessagesAndEveryViewOfAnEventWorkAtEverySize(Transport transport) {
        atEverySize(transport, client -> {
            Team world = client.world();
            int next = (world.rank() + 1) % world.size();
            long previous = (world.rank() + world.size() - 1) % world.size();
            List<Long> heard = new ArrayList<>();
            int answer = client.endpoint().register(m -> heard.add(m.payload().getLong(0)));
            int ask = client.endpoint().register(m -> {
                PreparedMessage reply = m.prepareReply(MessageKind.MEDIUM, null, 8, 8, 0);
                reply.buffer().putLong(0, -m.payload().getLong(0));
                reply.commitMedium(answer, 8);
            });
            Memory mine = world.attach(16).memory();
            long there = world.segmentOf(next).address();

            world.am().prepare(MessageKind.MEDIUM, next, null, 8, 8, 0).cancel();
            PreparedMessage request = world.am().prepare(MessageKind.LONG, next, null, 8, 8, 0);
            request.buffer().putLong(0, 100 + world.rank());
            request.commitLong(ask, 8, there);
            long[] source = {200 + world.rank()};
            Event put = world.rma().putNb(next, there + 8, Memory.of(source), 0, 8, LocalCompletion.EVENT);
            AtomicInteger called = new AtomicInteger();
            put.onCompletion(failure -> called.addAndGet(failure == null ? 1 : -1));
            CompletableFuture<Void> future = put.toFuture();
            put.leaf(EventCategory.LOCAL).await();
            source[0] = -1;
            client.pollUntil(() -> future.isDone() && called.get() != 0 && !heard.isEmpty());
            world.barrier();

            assertThat(called).hasValue(1);
            assertThat(heard).containsExactly(-100L - world.rank());
            assertThat(new long[] {mine.getLong(0), mine.getLong(8)}).containsExactly(100 + previous, 200 + previous);
        });
    }

    /** Has each member put to and message the next, at its own endpoint and with a new segment. */
    private static void passAround(Team team) {
        int next = (team.rank() + 1) % team.size();
        int previous = (team.rank() + team.size() - 1) % team.size();
        Client client = team.endpoint().client();
        CompletableFuture<List<Object>> heard = new CompletableFuture<>();
        CompletableFuture<Endpoint> answeredAt = new CompletableFuture<>();
        int answer = team.endpoint().register(m -> answeredAt.complete(m.endpoint()));
        int ask = team.endpoint().register(m -> {
            heard.complete(List.of(m.source(), m.arg(0), m.endpoint()));
            m.replyShort(answer);
        });
        Segment mine = team.attach(8);
        team.rma().putValue(next, team.segmentOf(next).address(), 100 + team.rank(), 8);
        team.am().requestShort(next, ask, team.rank());
        client.pollUntil(() -> heard.isDone() && answeredAt.isDone());
        team.barrier();
        assertThat(heard.join()).containsExactly(team.jobRankOf(previous), previous, team.endpoint());
        assertThat(answeredAt.join()).isSameAs(team.endpoint());
        assertThat(mine.memory().getLong(0)).isEqualTo(100 + previous);
    }

    @OnEveryTransport
    void createMakesDisjointTeamsWithSeveralEndpointsOfAProcess(Transport transport) {
        atEverySize(transport, client -> {
            Team world = client.world();
            client.createEndpoint();
            client.createEndpoint();
            List<EndpointLocation> members = new ArrayList<>();
            for (int rank = world.rank() % 2; rank < world.size() && world.rank() != 7; rank += 2) {
                if (rank != 7) {
                    members.add(0, new EndpointLocation(rank, 2));
                    members.add(new EndpointLocation(rank, 1));
                }
            }
            List<Team> mine = world.create(members);
            assertThat(mine).hasSize(members.isEmpty() ? 0 : 2);
            Threads.inParallel(mine.size(), thread -> {
                Team team = mine.get(thread);
                assertThat(team.endpoint().index()).isEqualTo(2 - thread);
                assertThat(members.get(team.rank())).isEqualTo(new EndpointLocation(world.rank(), 2 - thread));
                assertThat(team.rankOf(world.rank())).isEqualTo(mine.get(0).rank());
                passAround(team);
                team.quiesce();
                team.destroy();
            });
        });
    }

    @OnEveryTransport
    void aPairReachesAnotherEndpointOfEachProcessWithoutATeam(Transport transport) {
        atEverySize(transport, client -> {
            Team world = client.world();
            Endpoint first = client.createEndpoint();
            Endpoint second = client.createEndpoint();
            for (Endpoint endpoint : List.of(first, second)) {
                endpoint.bind(client.createSegment(16L * world.size()));
            }
            Peers forth = first.pair(2);
            AtomicInteger answers = new AtomicInteger();
            int answer = first.register(m -> answers.incrementAndGet());
            int ask = second.register(m -> {
                long back = second.pair(1).segmentOf(m.source()).address() + 8L * world.rank();
                m.replyLong(answer, m.payload(), 0, 8, back);
            });
            world.publish(first, second);
            assertThat(first.pair(2)).isSameAs(forth);
            assertThat(forth.size()).isEqualTo(world.size());
            assertThat(forth.endpoint()).isSameAs(first);

            for (int rank = 0; rank < world.size(); rank++) {
                long there = forth.segmentOf(rank).address() + 16L * world.rank();
                forth.rma().putValue(rank, there + 8, 100 + world.rank(), 8);
                forth.am().requestLong(rank, ask, Noise.of(rank, 8), 0, 8, there);
            }
            world.quiesce();
            assertThat(answers).hasValue(world.size());
            for (int rank = 0; rank < world.size(); rank++) {
                Noise.check(rank, first.segment().orElseThrow().memory(), 8L * rank, 8);
                assertThat(second.segment().orElseThrow().memory().getLong(16L * rank + 8))
                        .isEqualTo(100 + rank);
            }
        });
    }

    @OnEveryTransport
    void neighbourhoodAndHostQueriesDescribeTheJob(Transport transport) {
        int sharing = transport.settings().containsKey("use.shm")
                ? 1
                : Integer.parseInt(transport.settings().getOrDefault("neighbourhood.size", "8"));
        atEverySize(transport, client -> {
            checkBlocks(client.world(), client.neighbourhood(), sharing);
            checkBlocks(client.world(), client.host(), 8);
        });
    }

    private static void checkBlocks(Team world, Locality locality, int block) {
        int index = world.rank() / block;
        assertThat(locality.ranks())
                .isEqualTo(IntStream.range(index * block, Math.min(world.size(), (index + 1) * block))
                        .boxed()
                        .toList());
        assertThat(locality.position()).isEqualTo(world.rank() % block);
        assertThat(locality.index()).isEqualTo(index);
        assertThat(locality.count()).isEqualTo((world.size() + block - 1) / block);
        assertThat(locality.indexOf(world.size() - 1)).isEqualTo(locality.count() - 1);
        assertBadArgument(() -> locality.indexOf(world.size()), world.size());
    }

    @OnEveryTransport
    void aSetUpCallThatIsWrongOnOneMemberFailsOnAll(Transport transport) {
        transport.run(3, client -> {
            Team world = client.world();
            boolean culprit = world.rank() == 1;
            EndpointLocation zero = new EndpointLocation(0, 0);
            EndpointLocation one = new EndpointLocation(1, 0);
            List<EndpointLocation> none = List.of();
            assertBadArgument(() -> world.split(culprit ? -2 : 0, 0), "split", "rank 1", -2);
            assertBadArgument(() -> world.create(culprit ? List.of(one, one) : none), "rank 1", "twice");
            assertBadArgument(() -> world.create(culprit ? List.of(new EndpointLocation(1, 9)) : none), "endpoint 9");
            assertBadArgument(() -> world.create(culprit ? List.of(new EndpointLocation(3, 0)) : none), "rank 3");
            assertBadArgument(() -> world.create(culprit ? List.of(one, zero) : List.of(zero, one)), "another list");
            passAround(world);
        });
    }

    @OnEveryTransport
    void aDestroyedTeamRefusesEveryCallAndClosesItsAttachments(Transport transport) {
        transport.run(2, client -> {
            Team team = client.world().split(0, 0).orElseThrow();
            List<String> closed = new ArrayList<>();
            AutoCloseable attached = team.attachment(AutoCloseable.class, owner -> () -> closed.add("first"));
            team.attachment(java.io.Closeable.class, owner -> () -> closed.add("second"));
            assertThat(team.attachment(AutoCloseable.class, owner -> () -> {})).isSameAs(attached);
            team.attach(8);
            long there = team.segmentOf(0).address();
            team.rma().getValue(0, there, 8);
            team.destroy();

            assertThat(closed).containsExactly("second", "first");
            assertBadState(() -> team.rma().getValue(0, there, 8), "getValue", "destroyed");
            assertBadState(() -> team.am().requestShort(0, 255), "requestShort", "destroyed");
            assertBadState(() -> team.split(0, 0), "destroyed");
            assertBadState(() -> team.segmentOf(0), "destroyed");
            assertBadState(team::barrier, "destroyed");
            assertBadState(team::destroy, "destroyed");
            assertBadState(client.world()::destroy, "world team");
            assertThat(client.world().rma().getValue(0, there, 8)).isZero();
        });
    }

    @Test
    void anAttachmentThatCannotCloseFailsTheDestroyOnAllAndNoOtherIsLeftOpen() {
        Gex.run(2, client -> {
            Team team = client.world().split(0, 0).orElseThrow();
            Window window = Window.allocate(team, 8);
            team.attachment(AutoCloseable.class, owner -> () -> {
                if (owner.rank() == 1) {
                    throw new IOException("stuck");
                }
            });
            assertThatThrownBy(team::destroy)
                    .isInstanceOf(GexException.class)
                    .hasMessageContainingAll("destroy", "rank 1", "stuck");
            assertBadState(window::local, "freed");
            team.destroy();
        });
    }

    @Test
    void aHandlerMayFetchAnAttachmentButNotMakeOne() {
        Gex.run(1, client -> {
            Team world = client.world();
            world.attachment(String.class, owner -> "made");
            CompletableFuture<String> found = new CompletableFuture<>();
            world.am().requestShort(0, client.endpoint().register(m -> {
                assertBadState(() -> world.attachment(Integer.class, owner -> 1), "attachment", "handler");
                found.complete(world.attachment(String.class, owner -> "late"));
            }));
            client.pollUntil(found::isDone);
            assertThat(found).isCompletedWithValue("made");
        });
    }

    @Test
    void aDestroyedEndpointFreesItsIndexAndEndsItsPairs() {
        Gex.run(1, client -> {
            Endpoint first = client.createEndpoint();
            assertThat(client.createEndpoint().index()).isEqualTo(2);
            Peers pair = first.pair(0);
            Team team =
                    client.world().create(List.of(new EndpointLocation(0, 1))).get(0);
            Segment segment = team.attach(8);
            assertBadState(first::destroy, "a team");
            team.destroy();
            assertBadState(first::destroy, "a segment");
            segment.destroy();
            first.destroy();

            assertBadState(() -> pair.am().requestShort(0, 255), "destroyed");
            assertBadState(() -> first.register(m -> {}), "destroyed");
            assertBadState(() -> first.pair(1), "destroyed");
            assertBadState(client.endpoint()::destroy, "a team");
            assertThat(client.createEndpoint().index()).isEqualTo(1);
        });
    }

    @Test
    void eachObjectKeepsItsOwnClientData() {
        Gex.run(1, client -> {
            List<ClientData> all = List.of(
                    client, client.world(), client.endpoint(), client.world().attach(8));
            assertThat(all).allMatch(holder -> holder.clientData() == null);
            all.forEach(holder -> holder.setClientData(holder));
            assertThat(all).allMatch(holder -> holder.clientData() == holder);
        });
    }
}
