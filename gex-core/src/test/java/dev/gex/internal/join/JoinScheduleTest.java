package dev.gex.internal.join;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.internal.join.SimulatedProcess.State;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs {@code joins.count} seeded schedules of each kind on the join channel, from the seed {@code joins.first} on. They take
 * one thread and no real time, so a seed always gives the same run.
 */
@Tag("ci")
class JoinScheduleTest {
    @Test
    void aJobOutlivesACoordinatorThatDiesWhileItSendsTheRoster() {
        forEachSeed(job -> {
            boolean oneHost = job.random.nextBoolean();
            job.found(job.random.nextInt(oneHost ? 2 : 3, 7), oneHost ? 1 : 100);
            job.beginRegrouping();
            job.runUntil(() -> job.network.rosterSender != null);
            job.network.rosterSender.kill();
            job.finish();
            job.requireServing(process -> process.state != State.DEAD);
        });
    }

    @Test
    void aJobOutlivesAnyOneDeathIfTheRestAreAMajorityOrOnItsHost() {
        forEachSeed(job -> {
            boolean oneHost = job.random.nextBoolean();
            job.found(job.random.nextInt(oneHost ? 2 : 3, 7), oneHost ? 1 : 100);
            job.beginRegrouping();
            job.runAWhile();
            job.any().kill();
            job.finish();
            job.requireServing(process -> process.state != State.DEAD);
        });
    }

    @Test
    void afterASplitOfAnyKindTheMajorityGoesOnAlone() {
        forEachSeed(job -> {
            int size = job.random.nextInt(2, 8);
            job.found(size, job.random.nextInt(1, 4));
            int side = job.random.nextInt(1, (1 << size) - 1);
            int lead = 2 * Integer.bitCount(side) - size;
            int winners = lead > 0 || (lead == 0 && side % 2 == 1) ? side : ~side;
            Predicate<SimulatedProcess> wins = process -> process.id >= size || (winners >> process.id & 1) == 1;
            job.beginRegrouping();
            job.runAWhile();
            job.network.split(wins);
            job.finish();
            job.requireServing(wins);
        });
    }

    @Test
    void ranksThatLeaveCountOnNeitherSide() {
        forEachSeed(job -> {
            job.found(job.random.nextInt(2, 7), 100);
            List<SimulatedProcess> leavers = job.founders.stream()
                    .filter(process -> job.random.nextInt(4) > 0)
                    .toList();
            for (SimulatedProcess leaver : leavers) {
                leaver.leave();
                job.run(job.random.nextInt(10));
            }
            job.finish();
            job.requireServing(process -> !leavers.contains(process));
            leavers.forEach(leaver -> assertThat(leaver.session.ending()).isNull());
        });
    }

    @Test
    void noRunOfFaultsLeavesTwoJobsOrARankThatWaitsForEver() {
        forEachSeed(job -> {
            job.found(job.random.nextInt(2, 8), job.random.nextInt(1, 4));
            job.beginRegrouping();
            for (int left = job.random.nextInt(2, 7); left > 0; left--) {
                job.runAWhile();
                SimulatedProcess victim = job.any();
                int side = job.random.nextInt();
                switch (job.random.nextInt(6)) {
                    case 0 -> victim.kill();
                    case 1 -> job.network.split(process -> (side >> process.id & 1) == 1);
                    case 2 -> job.network.split(process -> true);
                    case 3 -> job.network.resetOne();
                    case 4 -> job.ifServing(victim, victim::leave);
                    default -> job.ifServing(victim, victim::regroup);
                }
            }
            job.finish();
        });
    }

    /** The rank finds that all the members that it knows of have died, which on one host needs no majority. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRankThatIsDroppedUnawaresDoesNotGoOnBesideTheOthersSuccessors(boolean stopped) {
        forEachSeed(job -> {
            int size = job.random.nextInt(2, 5);
            job.found(size, 1);
            SimulatedProcess lost = job.founders.get(job.random.nextInt(size == 2 ? 1 : 0, size));
            lost.isStopped = stopped;
            job.network.loseUnnoticed(lost, stopped ? new SocketTimeoutException() : new SocketException("reset"));
            job.run(100_000);
            job.arrive(2);
            for (SimulatedProcess founder : job.founders) {
                job.run(100_000);
                if (founder != lost) {
                    founder.kill();
                }
            }
            lost.wasStopped = stopped;
            lost.isStopped = false;
            job.requireOneJob();
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"dies", "comes again", "times out"})
    void newcomersWaitOnlyWhileARankMayBeUnawareOfItsReset(String fate) {
        forEachSeed(job -> {
            job.found(3, 1);
            SimulatedProcess lost = job.founders.get(job.random.nextInt(3));
            job.network.loseUnnoticed(lost, new SocketException("reset"));
            job.run(100_000);
            job.arrive(1);
            job.run(100_000);
            assertThat(job.all.get(3).state).isEqualTo(State.OUTSIDE);
            switch (fate) {
                case "dies" -> lost.kill();
                case "comes again" -> {
                    job.network.split(process -> true);
                    lost.comeAgain();
                }
                default -> job.settle();
            }
            job.tick();
            assertThat(job.all.get(3).state).isEqualTo(State.SERVING);
        });
    }

    /** The running job's invitation may be slow, and the process could not be part of the new rank 0's job anyway. */
    @Test
    void aNewRankZeroRefusesARankBeyondItsSizeOnlyAfterThePeerTimeout() {
        forEachSeed(job -> {
            new SimulatedProcess(job.network, 0, 3, 0);
            job.tick();
            job.tick();
            SimulatedProcess early = new SimulatedProcess(job.network, 5, 6, 0);
            job.run(100_000);
            assertThatNoException().isThrownBy(() -> early.member.pause(0));
            job.settle();
            SimulatedProcess late = new SimulatedProcess(job.network, 5, 6, 0);
            job.run(100_000);
            assertThatThrownBy(() -> late.member.pause(0)).hasMessageContaining("its GEX_JOIN_SIZE is 6");
        });
    }

    private static void forEachSeed(Consumer<Job> schedule) {
        long first = Long.getLong("joins.first", 0);
        for (long seed = first; seed < first + Long.getLong("joins.count", 300); seed++) {
            Job job = new Job(seed);
            try {
                schedule.accept(job);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError(
                        job.all.stream()
                                .map(Object::toString)
                                .collect(Collectors.joining("\n", "-Djoins.first=" + seed + " ends with\n", "")),
                        e);
            }
        }
    }

    private static final class Job {
        final SplittableRandom random;
        final SimulatedNetwork network;
        final List<SimulatedProcess> all;
        List<SimulatedProcess> founders;
        private int hosts;

        Job(long seed) {
            random = new SplittableRandom(seed);
            network = new SimulatedNetwork(random);
            all = network.processes;
        }

        void found(int size, int hostCount) {
            hosts = hostCount;
            founders = IntStream.range(0, size)
                    .mapToObj(rank -> new SimulatedProcess(network, rank, size, rank % hosts))
                    .toList();
            settle();
            requireServing(process -> true);
        }

        void beginRegrouping() {
            arrive(random.nextInt(4));
            founders.get(random.nextInt(founders.size())).regroup();
        }

        void arrive(int newcomers) {
            for (int left = newcomers; left > 0; left--) {
                new SimulatedProcess(network, all.size(), founders.size(), all.size() % hosts);
            }
        }

        SimulatedProcess any() {
            return all.get(random.nextInt(all.size()));
        }

        void ifServing(SimulatedProcess process, Runnable action) {
            if (process.state == State.SERVING && process.session.ending() == null) {
                action.run();
            }
        }

        void runAWhile() {
            run(random.nextInt(1 + all.size() * random.nextInt(20)));
        }

        void run(int steps) {
            int left = steps;
            while (left > 0 && step()) {
                left--;
            }
        }

        void runUntil(BooleanSupplier condition) {
            while (!condition.getAsBoolean()) {
                assertThat(step()).isTrue();
            }
        }

        void finish() {
            requireOneJob();
            for (SimulatedProcess one : all) {
                assertThat(one.dropped)
                        .as("those without which %d has gone on", one.id)
                        .noneMatch(other ->
                                other != one.id && all.get(other).dropped.contains(one.id));
            }
        }

        /** Lets the job come to rest, has what is left of it regroup, and checks that this is one job. */
        void requireOneJob() {
            settle();
            all.forEach(process -> ifServing(process, process::regroup));
            settle();
            assertThat(all)
                    .extracting(process -> process.state)
                    .isSubsetOf(State.SERVING, State.OUTSIDE, State.OUT, State.DEAD);
            List<Long> serving = all.stream()
                    .filter(process -> process.state == State.SERVING)
                    .map(process -> (long) process.id)
                    .toList();
            for (long id : serving) {
                assertThat(all.get((int) id).session.roster.seats())
                        .extracting(Roster.Seat::process)
                        .isEqualTo(serving);
            }
        }

        void requireServing(Predicate<SimulatedProcess> expected) {
            assertThat(founders.stream().filter(process -> process.state == State.SERVING))
                    .isEqualTo(founders.stream().filter(expected).toList());
        }

        /** Time passes only while nothing else can happen. */
        void settle() {
            for (int tick = 0; tick < 8; tick++) {
                tick();
            }
        }

        void tick() {
            run(100_000);
            for (SimulatedProcess process : all) {
                if (process.state != State.DEAD) {
                    synchronized (process) {
                        process.member.coordinator.onTick(SimulatedProcess.TIMEOUT.toNanos() / 3);
                    }
                }
            }
            run(100_000);
        }

        private boolean step() {
            List<Runnable> choices = new ArrayList<>(network.deliveries());
            all.forEach(process -> process.step().ifPresent(choices::add));
            if (!choices.isEmpty()) {
                choices.get(random.nextInt(choices.size())).run();
            }
            return !choices.isEmpty();
        }
    }
}
