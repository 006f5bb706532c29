package dev.gex.internal.client;

import dev.gex.EndpointLocation;
import dev.gex.PeerFailedException;
import dev.gex.Team;
import dev.gex.internal.group.Group;
import dev.gex.internal.setup.SetupAgreement;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.internal.wire.ClientContext;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * One collective call that makes teams from a parent. Every caller proposes an id that is unique in the job, and a new
 * team takes that of its first caller.
 */
final class TeamFormation {
    private final LocalTeam parent;
    private final ClientContext context;
    private final Group group;
    private final SetupAgreement agreement;

    private record Applicant(int parentRank, int key, long id) {}

    TeamFormation(LocalTeam parent, SetupAgreement agreement) {
        this.parent = parent;
        this.context = parent.context;
        this.group = parent.group;
        this.agreement = agreement;
    }

    Optional<Team> split(int colour, int key) {
        List<SetupMessage.Reader> entries = agreement.step(entry -> {
            if (colour < 0 && colour != Team.NO_COLOUR) {
                throw new IllegalArgumentException("the colour " + colour + " is negative, and not Team.NO_COLOUR");
            }
            entry.add(colour).add(key).add(proposeId());
        });
        List<Applicant> applicants = new ArrayList<>();
        for (int rank = 0; rank < entries.size(); rank++) {
            SetupMessage.Reader entry = entries.get(rank);
            if (entry.number() == colour && colour != Team.NO_COLOUR) {
                applicants.add(new Applicant(rank, entry.smallNumber(), entry.number()));
            }
        }
        applicants.sort(Comparator.comparingInt(Applicant::key));
        List<EndpointLocation> members = applicants.stream()
                .map(applicant -> parent.locationOf(applicant.parentRank()))
                .toList();
        int mine = members.indexOf(parent.locationOf(group.rank()));
        confirm(() -> {}, applicants, mine < 0 ? List.of() : List.of(mine));
        return mine < 0 ? Optional.empty() : Optional.of(join(applicants.get(0).id(), mine, members));
    }

    List<Team> create(List<EndpointLocation> wanted) {
        List<EndpointLocation> members = new ArrayList<>();
        List<SetupMessage.Reader> entries = agreement.step(entry -> {
            members.addAll(List.copyOf(wanted));
            check(members);
            entry.add(fingerprint(members)).add(proposeId());
        });
        long fingerprint = fingerprint(members);
        List<Applicant> applicants = new ArrayList<>();
        for (int rank = 0; rank < entries.size(); rank++) {
            if (entries.get(rank).number() == fingerprint) {
                applicants.add(new Applicant(rank, 0, entries.get(rank).number()));
            }
        }
        List<Integer> callers = applicants.stream()
                .map(applicant -> group.jobRankOf(applicant.parentRank()))
                .toList();
        List<Integer> mine = IntStream.range(0, members.size())
                .filter(rank -> members.get(rank).jobRank() == context.state().rank())
                .boxed()
                .toList();
        confirm(() -> checkCallers(members, callers), applicants, mine);
        return mine.stream()
                .map(rank -> join(applicants.get(0).id(), rank, members))
                .toList();
    }

    /**
     * Takes the last step. A failure may let some members through and not others, but by then all know the new team's
     * id. So those that throw can tell the rest not to wait for their {@code ranks} in it.
     */
    private void confirm(Runnable check, List<Applicant> applicants, List<Integer> ranks) {
        try {
            agreement.step(entry -> check.run());
        } catch (PeerFailedException e) {
            ranks.forEach(rank ->
                    parent.services.collectives().abortJoining(applicants.get(0).id(), rank, e.rank()));
            throw e;
        }
    }

    private void check(List<EndpointLocation> members) {
        HashSet<EndpointLocation> seen = new HashSet<>();
        for (EndpointLocation member : members) {
            if (!seen.add(member)) {
                throw new IllegalArgumentException(member + " is listed twice");
            }
            if (member.jobRank() >= context.topology().size() || group.rankOf(member.jobRank()) < 0) {
                throw new IllegalArgumentException(member + " is in no process of the parent team");
            }
            if (member.jobRank() == context.state().rank()
                    && localEndpoint(member.index()).isEmpty()) {
                throw new IllegalArgumentException(member + " does not exist");
            }
        }
    }

    /** Each process in the list must have passed that very list, and through one member of the parent. */
    private static void checkCallers(List<EndpointLocation> members, List<Integer> callers) {
        HashSet<Integer> once = new HashSet<>();
        HashSet<Integer> twice = new HashSet<>();
        callers.forEach(caller -> (once.contains(caller) ? twice : once).add(caller));
        for (EndpointLocation member : members) {
            if (!once.contains(member.jobRank()) || twice.contains(member.jobRank())) {
                throw new IllegalArgumentException("its list names %s, but that process %s"
                        .formatted(
                                member,
                                once.contains(member.jobRank()) ? "passed it more than once" : "passed another list"));
            }
        }
    }

    private Team join(long id, int rank, List<EndpointLocation> members) {
        int[] jobRanks = members.stream().mapToInt(EndpointLocation::jobRank).toArray();
        int[] endpoints = members.stream().mapToInt(EndpointLocation::index).toArray();
        return new LocalTeam(localEndpoint(endpoints[rank]).orElseThrow(), new Group(id, rank, jobRanks, endpoints));
    }

    private Optional<LocalEndpoint> localEndpoint(int index) {
        return context.engine()
                .lockedGet(() -> Optional.ofNullable(parent.services.handlers().find(index)))
                .map(table -> (LocalEndpoint) table.endpoint());
    }

    private long proposeId() {
        return context.engine().lockedGet(context::newTeamId);
    }

    /** Stands for the list in the exchange, which would otherwise grow with the square of the team's size. */
    private static long fingerprint(List<EndpointLocation> members) {
        long hash = members.size();
        for (EndpointLocation member : members) {
            hash = (hash ^ (((long) member.jobRank() << Integer.SIZE) | member.index())) * 0x9e3779b97f4a7c15L;
            hash ^= hash >>> 29;
        }
        return hash;
    }
}
